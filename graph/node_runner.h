#pragma once

#include "graph/graph.h"

namespace opnum {

// Runs a supported node. A refusal names the node, its op and its inputs' shapes.
Tensor runNode(const Backend& backend, const Node& node, std::span<const Tensor> inputs);

}  // namespace opnum
