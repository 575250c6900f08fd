#pragma once

#include "formats/file_image.h"
#include "graph/ir/graph.h"

namespace opnum {

// The FlatGraph file of a graph of ordinary nodes, whose stored arrays are row-major. It has the
// lowest version that can hold the graph.
FileImage writeGraph(const Graph& graph);

}  // namespace opnum
