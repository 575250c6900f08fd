// From a graph's ordinary nodes to a program's steps.
#pragma once

#include "graph/ir/graph.h"

namespace opnum {

// The values of the node's outputs, in their declared dtypes where the file decides those. There
// may be fewer than it lists. A refusal names the node, its op and its inputs' shapes.
Refs lowerNode(ProgramBuilder& program, const Graph& graph, int32_t index,
               std::span<const Ref> inputs, bool isNeededAtOnce);

// The value that the file stores for it.
Ref lowerStored(ProgramBuilder& program, const Variable& variable);

// Whether lowering the node reads the elements of that input.
bool needsValueOf(const Graph& graph, const Node& node, size_t input);

}  // namespace opnum
