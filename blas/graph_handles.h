// What the entry points for graphs, builders and named ops share.
#pragma once

#include "blas/entry.h"
#include "formats/nd4j/reader.h"
#include "graph/runtime/engine.h"

struct opnumGraph {
  explicit opnumGraph(opnum::GraphFile parts)
      : engine(std::make_shared<opnum::Engine>(std::move(parts.graph))),
        file(std::move(parts.image)) {}

  std::shared_ptr<const opnum::Engine> engine;
  opnum::FileImage file;
};

namespace opnum {

Arguments readArguments(const opnumArguments& raw);

// By its name, or else by its hash.
const NamedOp& requireNamedOp(const char* name, int64_t hash);

}  // namespace opnum
