// Adds the nodes and variables of a model to a graph.
#pragma once

#include "formats/onnx/fields.h"
#include "ops/library/onnx/call.h"

namespace opnum::onnx {

// Indexes of variables. One that is left out is -1.
using Values = std::vector<int32_t>;

// Where nodes are being added.
struct Place {
  std::string name;  // of the model's node that they come from
  int32_t scope = 0;
  int32_t pivot = -1;  // a variable that is live whenever the scope is
};

class Assembly {
 public:
  Assembly(const Backend& backend, Budget& budget) : backend_(backend), budget_(budget) {}

  // It gets a suffix if that name is taken.
  int32_t addVariable(std::string name);

  int32_t addConstant(const Place& place, const Value& value);
  [[nodiscard]] Tensor emptyArray(DType dtype, Sizes shape) const {
    return {backend_, Layout(dtype, shape)};
  }
  void store(int32_t variable, const Tensor& value);

  // The reference lasts until the next node is added.
  Node& addNode(const Place& place, NodeKind kind, std::string_view opName, const Values& inputs,
                const Values& outputs);

  // One of the op library's, or one that works on sequences. Any other is kept as unsupported.
  void addOp(const Place& place, std::string_view name, NodeDescription description,
             const Values& inputs, const Values& outputs);

  // Both give the one new result.
  int32_t add(const Place& place, NodeKind kind, std::string_view opName, const Values& inputs);
  using Integers = std::initializer_list<std::pair<const char*, int64_t>>;
  int32_t add(const Place& place, std::string_view op, const Values& inputs,
              Integers attributes = {});

  int32_t newScope() { return ++lastScope_; }

  Graph graph;

 private:
  const Backend& backend_;
  Budget& budget_;
  int32_t lastScope_ = 0;
};

}  // namespace opnum::onnx
