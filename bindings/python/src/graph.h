#pragma once

#include "bindings/python/src/array.h"

namespace opnum::python {

struct LoadedGraph {
  explicit LoadedGraph(opnumGraph* owned) : graph(owned, opnumGraphDestroy) {}

  std::shared_ptr<opnumGraph> graph;
};

void defineGraph(nb::module_& module);

}  // namespace opnum::python
