// What the entry points for graphs, builders and named ops share.
#pragma once

#include "blas/entry.h"
#include "formats/graph_file.h"
#include "graph/runtime/engine.h"

struct opnumGraph {
  explicit opnumGraph(opnum::GraphFile parts)
      : engine(std::make_shared<opnum::Engine>(std::move(parts.graph))),
        file(std::move(parts.image)),
        outputs(engine->graph().outputOrder) {
    if (!outputs.empty()) return;
    for (int32_t i = 0; i < std::ssize(engine->graph().variables); ++i) {
      if (engine->graph().variables[i].isOutput) outputs.push_back(i);
    }
  }

  std::shared_ptr<const opnum::Engine> engine;
  opnum::FileImage file;
  std::vector<int32_t> outputs;
};

namespace opnum {

Arguments readArguments(const opnumArguments& raw);

// By its name, or else by its hash.
const NamedOp& requireNamedOp(const char* name, int64_t hash);

}  // namespace opnum
