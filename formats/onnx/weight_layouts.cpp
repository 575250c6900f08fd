#include "formats/onnx/weight_layouts.h"

#include "ops/backend/layer_task.h"
#include "ops/library/onnx/call.h"
#include "ops/program/formulas.h"

namespace opnum::onnx {
namespace {

struct MatrixUse {
  std::vector<int32_t> order;  // of the axes: those that are summed over, and then the columns
  bool isOneMatrix = false;    // and not one for each group

  bool operator==(const MatrixUse&) const = default;
};

bool hasValue(const NodeDescription& description, std::string_view name, int64_t value,
              bool isDefault) {
  const auto found = description.attributes.find(name);
  return found == description.attributes.end() ? isDefault
                                               : found->second.integers == std::vector{value};
}

// It has no order unless the node multiplies by those weights.
MatrixUse useOf(const Read& read, int rank) {
  const Node& node = *read.first;
  if (node.namedOp == nullptr) return {};
  const NodeDescription& description = node.attributes.onnx();
  if (description.inputPlaces[read.second] != 1) return {};
  if (rank == 2 &&
      hasWord("MatMul Gemm com.microsoft.FusedGemm com.microsoft.Attention", description.op->name))
    return {hasValue(description, "transB", 0, true) ? std::vector{0, 1} : std::vector{1, 0}, true};
  if (rank < 3 || !hasWord("Conv com.microsoft.FusedConv", description.op->name)) return {};
  MatrixUse use{axesFromOn(2, rank), hasValue(description, "group", 1, true)};
  use.order.insert(use.order.end(), {1, 0});
  return use;
}

}  // namespace

WeightLayout chooseWeightLayout(DType dtype, Sizes shape, std::span<const Read> reads,
                                int64_t panelColumns) {
  const int rank = static_cast<int>(shape.size());
  const MatrixUse use = reads.empty() ? MatrixUse() : useOf(reads[0], rank);
  const auto agrees = [&](const Read& read) { return useOf(read, rank) == use; };
  if (use.order.empty() || rank == kMaxRank || !std::ranges::all_of(reads, agrees) ||
      !contains(kHalves | setOf(DType::FLOAT32), dtype))
    return {Layout(dtype, shape), -1};
  // The same weights qualify on every instruction set, since a product of one row has other bits in
  // panels than transposed.
  const int columns = use.order.back();
  const bool isInPanels = use.isOneMatrix && shape[columns] % kWidestPanel == 0;
  if (!isInPanels && rank == 2) return {Layout(dtype, shape), -1};
  Shape strides(shape.size());
  int64_t stride = isInPanels ? panelColumns : shape[columns];
  for (int i = rank - 1; i-- > 0; stride *= shape[use.order[i]]) strides[use.order[i]] = stride;
  Layout layout(dtype);
  for (int axis = 0; axis < rank; ++axis) {
    if (axis == columns && isInPanels) layout.addAxis(shape[axis] / panelColumns, stride);
    layout.addAxis(axis == columns && isInPanels ? panelColumns : shape[axis],
                   axis == columns ? 1 : strides[axis]);
  }
  return {layout, isInPanels ? columns : -1};
}

}  // namespace opnum::onnx
