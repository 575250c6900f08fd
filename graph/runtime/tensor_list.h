// The nodes that work on ND4J's lists, which TensorFlow calls TensorArrays.
#pragma once

#include "graph/ir/graph.h"
#include "graph/runtime/token.h"

namespace opnum {

// The node's results. Lists change in place.
std::vector<Token> runListNode(RunContext& context, const Node& node, std::optional<DType> declared,
                               std::span<const Token* const> inputs);

}  // namespace opnum
