#pragma once

#include "graph/runtime/tensor_list.h"

namespace opnum {

// The result of a node that works on ONNX's sequences or optional values.
Token runSequenceNode(RunContext& context, const Node& node, std::span<const Token* const> inputs);

}  // namespace opnum
