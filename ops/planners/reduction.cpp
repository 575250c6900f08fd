#include "ops/planners/reduction.h"

#include <algorithm>
#include <cmath>

#include "helpers/error.h"
#include "ops/catalogue/call_types.h"
#include "ops/planners/elementwise.h"

namespace opnum {
namespace {

// z in the operands' rank, with stride 0 along the reduced axes. Sizes of 1 do not matter.
Layout spreadOutput(const Call& call, const ReducedOperands& operands, const ArrayView& z) {
  const Layout kept = operands.sizesWhere(false);
  const auto isNotOne = [](int64_t size) { return size != 1; };
  const auto squeezed = [&](Sizes shape) {
    Layout sizes(z.dtype);
    for (const int64_t size : shape) {
      if (isNotOne(size)) sizes.addAxis(size, 0);
    }
    return sizes;
  };
  // For all pairs, ND4J numbers the sub-arrays of each operand along one axis.
  const bool fits =
      call.pairsAll && z.rank() == 2 && kept.rank() != 2
          ? z.length == kept.view(nullptr).length
          : std::ranges::equal(squeezed(z.shape).shape(), squeezed(kept.shape()).shape());
  const auto shaped = fits ? reshapedView(z, kept.shape()) : std::nullopt;
  if (!shaped)
    fail(OPNUM_WRONG_SHAPE, "the output z has shape ", z.shape, ", but the result has shape ",
         kept.shape());
  Layout spread(z.dtype);
  for (int axis = 0, next = 0; axis < operands.x.rank(); ++axis) {
    spread.addAxis(operands.x.shape()[axis],
                   operands.reduced[axis] ? 0 : shaped->strides()[next++]);
  }
  return spread;
}

// Numbers the elements of a sub-array row-major. See ReductionTask.
Layout positionsIn(const ReducedOperands& operands) {
  Layout positions(DType::INT8, operands.x.shape());
  int64_t stride = 1;
  for (int axis = positions.rank() - 1; axis >= 0; --axis) {
    positions.setStride(axis, operands.reduced[axis] ? stride : 0);
    if (operands.reduced[axis]) stride *= positions.shape()[axis];
  }
  return positions;
}

double resultOfEmptyReduction(const OpInfo& op) {
  const auto isAmong = [&](std::initializer_list<std::string_view> functors) {
    return std::ranges::find(functors, op.functor) != functors.end();
  };
  if (isAmong({"Max", "Min", "AMax", "AMin", "IndexMax", "IndexMin", "IndexAbsoluteMax",
               "IndexAbsoluteMin"})) {
    fail(OPNUM_WRONG_SHAPE,
         "the array is empty along the reduced axes, and this reduction has no identity");
  }
  if (isAmong({"Prod", "WideningProd", "All", "IsFinite"})) return 1;
  if (isAmong({"FirstIndex", "LastIndex"})) return -1;
  if (isAmong({"LogEntropy", "LogSumExp"})) return -HUGE_VAL;
  const bool isRatio =
      isAmong({"Mean", "AMean", "ReduceFloatBenchmarkOp", "CosineSimilarity", "CosineDistance",
               "JaccardDistance", "SimpleHammingDistance", "Variance", "StandardDeviation"});
  return isRatio ? std::nan("") : 0;
}

ParameterValues parametersOf(const Call& call, const CallTypes& types) {
  // Conditions compare in x's dtype. Other parameters keep their precision.
  const bool compares = call.op.parameters.modeIndex >= 0;
  return compares ? readParameters(call, types.operand, types.compute)
                  : readParameters(call, DType::FLOAT64, DType::FLOAT64);
}

}  // namespace

ReducedOperands::ReducedOperands(const Call& call) : x(call.inputs.front()), y(call.inputs.back()) {
  const ArrayView& first = call.inputs.front();
  const ArrayView& second = call.inputs.back();
  if (call.pairsAll) {
    pairAll(call);
    return;
  }
  if (call.inputs.size() == 2 && !std::ranges::equal(first.shape, second.shape)) matchShapes(call);
  reduced = resolveAxes(call.dims, x.rank());
}

Layout ReducedOperands::sizesWhere(bool isReduced) const {
  Layout sizes(x.dtype());
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (reduced[axis] == isReduced) sizes.addAxis(x.shape()[axis], 0);
  }
  return sizes;
}

void ReducedOperands::matchShapes(const Call& call) {
  std::array views = {call.inputs[0], call.inputs[1]};
  const size_t shorter = views[1].rank() < views[0].rank() ? 1 : 0;
  const ArrayView& longer = call.inputs[1 - shorter];
  const AxisSet axes = resolveAxes(call.dims, longer.rank());
  const bool isOneSubArray =
      views[shorter].shape.size() == axes.count() && views[shorter].rank() < longer.rank();
  const Layout placed =
      isOneSubArray ? viewAlongAxes(views[shorter], axes, longer.shape) : Layout(views[shorter]);
  views[shorter] = placed.view(nullptr);
  const Layout common = broadcastTogether(views, x.dtype());
  x = broadcastView(views[0], common.shape());
  y = broadcastView(views[1], common.shape());
}

// The common shape is x's kept axes, then y's, then the reduced ones.
void ReducedOperands::pairAll(const Call& call) {
  if (call.inputs.size() != 2) fail(OPNUM_INVALID_ARGUMENT, "only reduce3 ops run on all pairs");
  const ArrayView& a = call.inputs[0];
  const ArrayView& b = call.inputs[1];
  const AxisSet ofA = resolveAxes(call.dims, a.rank());
  const AxisSet ofB = resolveAxes(call.dims, b.rank());
  x = Layout(a.dtype);
  y = Layout(b.dtype);
  for (const bool isReduced : {false, true}) {
    for (int axis = 0; axis < a.rank(); ++axis) {
      if (ofA[axis] != isReduced) continue;
      x.addAxis(a.shape[axis], a.strides[axis]);
      reduced[x.rank() - 1] = isReduced;
      if (!isReduced) y.addAxis(a.shape[axis], 0);
    }
    for (int axis = 0; axis < b.rank(); ++axis) {
      if (ofB[axis] != isReduced) continue;
      y.addAxis(b.shape[axis], b.strides[axis]);
      if (!isReduced) x.addAxis(b.shape[axis], 0);
    }
  }
  if (!std::ranges::equal(x.shape(), y.shape())) {
    fail(OPNUM_WRONG_SHAPE, "the sub-arrays of shapes ", a.shape, " and ", b.shape,
         " differ along dims");
  }
}

Layout reductionLayout(const Call& call) {
  const DType dtype = resolveTypes(call).result;
  const ReducedOperands operands(call);
  Layout sizes(dtype);
  for (int axis = 0; axis < operands.x.rank(); ++axis) {
    const bool isKept = !operands.reduced[axis];
    if (isKept || call.keepsDims) sizes.addAxis(isKept ? operands.x.shape()[axis] : 1, 0);
  }
  return {dtype, sizes.shape()};
}

void executeReduction(const Backend& backend, const Call& call, const ArrayView& z) {
  const CallTypes types = resolveTypes(call, z.dtype);
  const ParameterValues parameters = parametersOf(call, types);
  const ReducedOperands operands(call);
  const Layout spread = spreadOutput(call, operands, z);
  checkOutputLayout(z);
  const Layout reducedSizes = operands.sizesWhere(true);
  const int64_t reducedLength = reducedSizes.view(nullptr).length;
  if (reducedLength == 0) {
    fill(backend, z, Value(resultOfEmptyReduction(call.op)));
    return;
  }
  const bool isIndexed = call.op.family == Family::INDEX_REDUCE;
  if (isIndexed) checkIndexType(z.dtype, reducedLength);
  if (z.length == 0) return;

  const ArrayView x = operands.x.view(call.inputs.front().data);
  const ArrayView y = operands.y.view(call.inputs.back().data);
  if (mayOverlap(z, x) || mayOverlap(z, y)) {
    const Tensor apart(backend, Layout(z.dtype, z.shape));
    executeReduction(backend, call, apart.view());
    assign(backend, apart.view(), z);
    return;
  }
  const Layout positions = isIndexed ? positionsIn(operands) : Layout(DType::INT8);
  const std::array others = {y, spread.view(z.data), positions.view(x.data)};
  backend.reduce({call.op, types.compute, parameters, {x, others}, x.data});
}

}  // namespace opnum
