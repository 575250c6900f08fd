#pragma once

#include <vector>

#include "graph/ir/graph.h"

namespace opnum {

// A FlatGraph file of a graph of ordinary nodes, whose stored arrays are row-major.
std::vector<std::byte> writeGraph(const Graph& graph);

}  // namespace opnum
