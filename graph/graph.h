// A loaded graph. Nodes and variables refer to each other by index.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "opnum/graph.h"
#include "ops/catalogue.h"
#include "ops/named_ops.h"
#include "ops/tensor.h"

namespace opnum {

struct Variable {
  std::string name;
  opnumVariableKind kind = OPNUM_VARIABLE_COMPUTED;
  std::optional<DType> dtype;
  std::optional<std::vector<int64_t>> shape;  // -1 is a free size
  Tensor value;  // absent if the file has none, or none that is numbers
  int32_t producer = -1;
  bool isRead = false;
  bool hasControlDependencies = false;

  [[nodiscard]] bool isOutput() const { return kind == OPNUM_VARIABLE_COMPUTED && !isRead; }
};

struct Node {
  std::string name;
  std::string opName;
  const OpInfo* legacyOp = nullptr;  // if both are null, the op is unsupported
  const NamedOp* namedOp = nullptr;
  std::vector<int32_t> inputs;
  std::vector<int32_t> outputs;
  Arguments arguments;
  std::vector<int32_t> dimensions;
  Tensor scalar;
  bool keepsDims = false;
  bool isBiasCorrected = true;
  bool hasControlDependencies = false;

  [[nodiscard]] bool isSupported() const {
    return (legacyOp != nullptr || namedOp != nullptr) && outputs.size() <= 1 &&
           !hasControlDependencies;
  }
};

struct Graph {
  std::vector<Variable> variables;
  std::vector<Node> nodes;
  std::unordered_map<std::string, int32_t> variableByName;
};

}  // namespace opnum
