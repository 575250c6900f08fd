#pragma once

#include "bindings/python/src/array.h"

namespace opnum::python {

struct LoadedGraph {
  explicit LoadedGraph(opnumGraph* owned) : graph(owned, opnumGraphDestroy) {}

  std::shared_ptr<opnumGraph> graph;
};

// Valid while the string lives.
const char* toName(nb::handle text);
const char* toPath(const nb::bytes& path);

void defineGraph(nb::module_& module);

}  // namespace opnum::python
