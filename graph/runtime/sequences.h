#pragma once

#include "graph/ir/graph.h"
#include "graph/runtime/token.h"

namespace opnum {

// The result of a node that works on ONNX's sequences or optional values.
Token runSequenceNode(RunContext& context, const Node& node, std::span<const Token* const> inputs);

}  // namespace opnum
