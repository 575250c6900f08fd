// The builder's steps that combine elements: reductions, ops along an axis, and products.

#include <algorithm>
#include <cmath>

#include "ops/catalogue/call_types.h"
#include "ops/planners/along_axis.h"
#include "ops/planners/matmul.h"
#include "ops/planners/reduction.h"
#include "ops/program/builder.h"

namespace opnum {
namespace {

std::vector<Value> valuesOf(const OpInfo& op, Numbers parameters) {
  const size_t count = std::min<size_t>(parameters.size(), op.parameters.count);
  return {parameters.begin(), parameters.begin() + static_cast<std::ptrdiff_t>(count)};
}

}  // namespace

Ref ProgramBuilder::reduce(const OpInfo& op, std::vector<Ref> operands, const Reduction& how) {
  checkOperandCount(op, std::ssize(operands));
  operands.back() = cast(operands.back(), operands[0].dtype);
  const std::array views = {operands.front().view(), operands.back().view()};
  const Call call{.op = op,
                  .inputs = std::span(views).first(operands.size()),
                  .dims = how.axes,
                  .parameters = parametersFrom(how.parameters),
                  .keepsDims = how.keepsDims};
  readParameters(call, DType::FLOAT64, DType::FLOAT64);
  Ref z = program_.addTemporary(reductionLayout(call));

  const bool isExtreme = op.family == Family::REDUCE_SAME &&
                         (op.number == opnumReduceSameMax || op.number == opnumReduceSameMin);
  if (how.startsFromLimit && isExtreme && operands[0].length() == 0) {
    // Casts saturate, so an infinity finds the ends of the integers.
    const double lowest = z.dtype == DType::BOOL ? 0 : -HUGE_VAL;
    return full(op.number == opnumReduceSameMax ? lowest : HUGE_VAL, z.dtype, z.shape);
  }

  const ReducedOperands matched(call);
  operands.back() = operands.back().viewedAs(matched.y);
  operands.front() = operands.front().viewedAs(matched.x);
  CatalogueStep action{&op, {}, valuesOf(op, how.parameters)};
  Shape kept = operands[0].shape;
  for (int axis = 0; axis < matched.x.rank(); ++axis) {
    if (!matched.reduced[axis]) continue;
    action.dims.push_back(axis - matched.x.rank());
    kept[axis] = 1;
  }
  // Some reductions have no identity.
  const bool mayFail = operands[0].length() == 0;
  emit({std::move(action), std::move(operands), {z.viewedAs(Layout(z.dtype, kept))}}, mayFail);
  return z;
}

Ref ProgramBuilder::alongAxis(const OpInfo& op, const Ref& x, int64_t axis, Numbers parameters) {
  if (x.rank() == 0) return alongAxis(op, x.withAxis(0), axis, parameters).at(0, 0);
  const int32_t along = resolveAxis(axis, x.rank());
  const ArrayView view = x.view();
  const Call call{.op = op, .inputs = {&view, 1}, .dims = {&along, 1}};
  Ref z = program_.addTemporary(alongAxisLayout(call));
  if (needsSoftmaxInPasses(op, view, along)) {
    const Ref wide = cast(x, resolveTypes(call).compute);
    return cast(softmaxInPasses(op.number == opnumAlongAxisLogSoftmax, wide, along), z.dtype);
  }
  emit({CatalogueStep{&op, {along - x.rank()}, valuesOf(op, parameters)}, {x}, {z}});
  return z;
}

Ref ProgramBuilder::softmaxInPasses(bool isLog, const Ref& x, int32_t axis) {
  const Reduction along{{axis}, true};
  const Ref shifted = apply("subtract", {x, reduce("reduce_max", x, along)});
  const Ref weights = apply("exp", {shifted});
  const Ref total = reduce("reduce_sum", weights, along);
  return isLog ? apply("subtract", {shifted, apply("log", {total})})
               : apply("divide", {weights, total});
}

Ref ProgramBuilder::matmul(const Ref& x, const Ref& y) {
  const OpInfo& op = findOp(Family::MATRIX, opnumMatrixMatmul);
  const DType compute = x.dtype == DType::BOOL ? DType::FLOAT32 : op.types.computeType(x.dtype);
  const Ref left = cast(x, compute);
  const Ref right = cast(cast(y, x.dtype), compute);
  const Layout product = matmulLayout({op, std::array{left.view(), right.view()}});
  if (x.length() == 0 || y.length() == 0) return full(0, x.dtype, product.shape());
  if (kindOf(compute) != Kind::kFloat) {
    Ref z = program_.addTemporary(product);
    emit({CatalogueStep{&op, {}, {}}, {left, right}, {z}});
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
  shape.insert(shape.end(), y.shape.begin(), y.shape.end());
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
  emit({ContractionStep{depthRank}, {x, y}, {z}});
  return z;
}

}  // namespace opnum
