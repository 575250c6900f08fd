#pragma once

#include "graph/ir/graph.h"

namespace opnum {

// Gathers nodes, and lowers each at once to check it and to learn its results' shapes. A value is
// the index of its variable.
class GraphBuilder {
 public:
  explicit GraphBuilder(const Backend& backend) : backend_(backend), program_(backend, limits_) {}

  int32_t input(std::string_view name, const ArrayView& example, uint32_t freeAxes);
  int32_t constant(const ArrayView& array, DType dtype);

  // The first result; the others follow it. The node's outputs and name are filled in.
  // `needsOpnum` is for a node that ND4J cannot load, or would compute wrongly.
  int32_t add(Node node, bool needsOpnum = false);

  [[nodiscard]] int32_t valueCount() const { return static_cast<int32_t>(refs_.size()); }

  // Its dtype and shape. It refuses a value that does not exist.
  [[nodiscard]] Ref describe(int32_t value) const;

  // Whether that size follows those of the inputs' free axes.
  [[nodiscard]] bool isFree(int32_t value, int64_t axis) const;

  // Null unless the value is a constant.
  [[nodiscard]] const Tensor* stored(int32_t value) const;

  // The inputs, and what the outputs need.
  [[nodiscard]] Graph finish(std::span<const std::string_view> names,
                             std::span<const int32_t> outputs) const;

 private:
  int32_t addVariable(Variable variable, Ref ref);
  void enlargeResults(int32_t node);
  [[nodiscard]] Graph keepNeeded(std::vector<int32_t>& roots) const;

  const Backend& backend_;
  Limits limits_;
  ProgramBuilder program_;
  Graph graph_;
  Refs refs_;
  Refs enlarged_;                 // what they would be if the free axes were longer
  std::vector<bool> needsOpnum_;  // each node
  std::vector<int32_t> assertions_;
};

// A node of the op of that name, without outputs.
Node namedNode(std::string_view op, std::vector<int32_t> inputs, Arguments arguments = {});

}  // namespace opnum
