#pragma once

#include <map>

#include "graph/ir/graph.h"

namespace opnum::onnx {

// Of a variable whose type is none of our dtypes.
struct ForeignType {
  std::string name;
  bool isWidened = false;  // it has a value, which only an op that dequantises or casts may read
};

// Refuses a cycle. Makes a node unsupported if it reads a foreign type, and lets the interpreter
// run each Identity of what is no array.
void followValueTypes(Graph& graph, const std::map<int32_t, ForeignType>& foreignTypes);

}  // namespace opnum::onnx
