// Matrix products and convolutions.

#include <algorithm>

#include "ops/planners/matmul.h"
#include "ops/program/builder.h"

namespace opnum {
namespace {

// y, or else the weights of which its one matrix is a copy.
Ref asStored(const ProgramBuilder& program, const Ref& y) {
  // A small copy costs nothing to keep, and is quicker to read.
  constexpr int64_t kLeastElements = 4096;
  if (!program.allowsLayers() || times(y.size(-2), y.size(-1)) < kLeastElements) return y;
  Ref matrix = y;
  while (matrix.rank() > 2 && matrix.strides[0] == 0 && matrix.shape[0] > 0)
    matrix = matrix.at(0, 0);
  const Ref stored = matrix.rank() == 2 ? program.storedFormOf(matrix) : Ref();
  if (!stored.exists()) return y;
  Shape shape(y.shape.begin(), y.shape.end() - 2);
  shape.insert(shape.end(), stored.shape.begin(), stored.shape.end());
  return shape.size() <= kMaxRank ? stored.broadcastTo(shape) : y;
}

}  // namespace

Ref ProgramBuilder::matmul(const Ref& x, const Ref& y) {
  const OpInfo& op = findOp(Family::MATRIX, opnumMatrixMatmul);
  DType compute = x.dtype == DType::BOOL ? DType::FLOAT32 : op.types.computeType(x.dtype);
  if (keepsHalves_ && !isWatching_ && contains(kHalves, x.dtype)) compute = x.dtype;
  const Ref left = cast(x, compute);
  const Ref right = cast(cast(y, x.dtype), compute);
  const Layout product = matmulLayout({op, std::array{left.view(), right.view()}});
  if (x.length() == 0 || y.length() == 0) return full(0, x.dtype, product.shape());
  if (compute != DType::FLOAT32 && compute != DType::FLOAT64) {
    Ref z = program_.addTemporary(product);
    emit({CatalogueStep(op), {left, right}, {z}});
    return z;
  }
  // x becomes [batch..., rows, k], and y [batch..., rows, k, n].
  const Ref rows = left.rank() == 1 ? left.withAxis(0) : left;
  const Ref columns = (right.rank() == 1 ? right.withAxis(1) : right).withAxis(-3);
  const int batchRank = std::max(rows.rank() - 2, columns.rank() - 3);
  Shape shape(product.shape().begin(), product.shape().begin() + batchRank);
  shape.insert(shape.end(), {rows.size(-2), rows.size(-1)});
  const Ref spread = rows.broadcastTo(shape);
  shape.push_back(columns.size(-1));
  return cast(reshape(contractBatches(spread, 1, columns.broadcastTo(shape)), product.shape()),
              x.dtype);
}

Ref ProgramBuilder::contract(const Ref& x, int depthRank, const Ref& y) {
  Shape shape(x.shape.begin(), x.shape.end() - depthRank);
  shape.insert(shape.end(), y.shape.end() - 2, y.shape.end());
  return contractBatches(x, depthRank, y.broadcastTo(shape));
}

Ref ProgramBuilder::contractBatches(const Ref& x, int depthRank, const Ref& y) {
  Shape shape = y.shape;
  shape.erase(shape.end() - 2);
  if (x.length() == 0) return full(0, x.dtype, shape);
  // A product fills its lanes with columns. With only one, a reduction does better.
  constexpr int64_t kLongDot = 96;
  if (depthRank == 1 && y.size(-1) == 1 && x.size(-1) >= kLongDot) {
    return reduce(findOpByName("dot"), {x, y.at(-1, 0)}, {{-1}, true});
  }
  Ref z = blank(x.dtype, shape);
  emit({ContractionStep(depthRank), {x, asStored(*this, y)}, {z}});
  return z;
}

std::string summaryWithEnding(std::string_view name, const ProductEnding& ending) {
  constexpr std::array kNames = {"add",        "subtract", "multiply", "relu", "maximum", "minimum",
                                 "hard_swish", "divide",   "round",    "cast", "cast"};
  if (ending.isEmpty()) return std::string(name);
  std::string text =
      concat("(", name, ending.alpha != 1 ? " multiply" : "", ending.hasAddend ? " add" : "");
  for (const ProductEnding::Stage& stage : ending.usedStages())
    text += concat(" ", kNames[static_cast<size_t>(stage.op)]);
  return text + ")";
}

std::string ContractionStep::summary(const Step& /*step*/) const {
  return summaryWithEnding(depthRank > 1 ? "convolution" : "matmul", ending);
}

std::unique_ptr<Routine> ContractionStep::compile(const Backend& backend,
                                                  const PlannedOperands& operands) const {
  ArrayView y = operands.views[1];
  y.data = const_cast<std::byte*>(operands.constants[1]);
  const Tensor* owner = y.data != nullptr ? operands.packable : nullptr;
  return backend.compile(ContractionTask{operands.views[0], y, operands.views.back(), depthRank,
                                         owner, ending, operands.views[2]});
}

// y is broadcast over the rows.
std::optional<int64_t> ContractionStep::productSize(const Step& step) {
  return step.inputs[1].length();
}

std::optional<int> ContractionStep::coupledAxes(const Step& /*step*/) { return 1; }

std::optional<InputAxes> ContractionStep::inputAxesFor(const Step& step, int axis) {
  InputAxes axes(step.inputs.size(), axis);
  if (axis == step.outputs[0].rank() - 1) {
    axes[0] = kWholeInput;
    axes[1] = step.inputs[1].rank() - 1;
  }
  return axes;
}

}  // namespace opnum
