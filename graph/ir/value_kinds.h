// Which of a graph's values are strings or lists. Files say so only of those that they store.
#pragma once

#include "graph/ir/graph.h"

namespace opnum {

// Follows strings through the nodes that move them, and marks each node that would mistake their
// codes for numbers, or numbers for codes.
void followStrings(Graph& graph);

// Makes each identity of a list a kPassOn, since a region computes only on arrays.
void followLists(Graph& graph);

}  // namespace opnum
