// What the entry points for graphs, builders and named ops share.
#pragma once

#include "blas/entry.h"
#include "graph/runtime/engine.h"

struct opnumGraph {
  explicit opnumGraph(opnum::GraphFile file)
      : engine(std::make_shared<opnum::Engine>(std::move(file))) {}

  std::shared_ptr<const opnum::Engine> engine;
};

namespace opnum {

Arguments readArguments(const opnumArguments& raw);

// By its name, or else by its hash.
const NamedOp& requireNamedOp(const char* name, int64_t hash);

}  // namespace opnum
