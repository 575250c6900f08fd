// The steps that are one call of a planner: reductions, ops along an axis and random ops.

#include <algorithm>
#include <cmath>
#include <cstring>

#include "ops/catalogue/call_types.h"
#include "ops/planners/along_axis.h"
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
  CatalogueStep action(op, {}, valuesOf(op, how.parameters));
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
  emit({CatalogueStep(op, {along - x.rank()}, valuesOf(op, parameters)), {x}, {z}});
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

Ref ProgramBuilder::random(CatalogueStep draw, std::vector<Ref> operands, DType dtype,
                           Sizes shape) {
  checkOperandCount(*draw.op, std::ssize(operands));
  if (!contains(draw.op->types.accepted, dtype)) refuseDType(*draw.op, "the result has", dtype);
  for (Ref& operand : operands) operand = rowMajor(cast(operand, dtype));
  draw.stream = static_cast<uint64_t>(origin_.node);
  draw.parameters.resize(std::min<size_t>(draw.parameters.size(), kMaxParameters));
  Ref z = blank(dtype, shape);
  emit({std::move(draw), std::move(operands), {z}}, true);
  return z;
}

std::string CatalogueStep::summary(const Step& /*step*/) const { return op->name; }

void CatalogueStep::run(const Backend& backend, BoundOperands operands, uint64_t seed) const {
  alignas(8) std::array<std::byte, kMaxParameters * sizeof(Complex128)> packed;
  ParameterList list{packed.data(), OPNUM_FLOAT64, 0};
  for (const Value& value : parameters) {
    const int64_t size = sizeOf(value.type());
    std::memcpy(packed.data() + (list.count++ * size), value.data(), size);
    list.dtypeCode = codeOf(value.type());
  }
  // ND4J's generator needs words that are not 0.
  const uint64_t root = mixSeeds(seed, stream) | 1;
  opnumRandomState state = fixedSeed != 0 ? opnumRandomState{fixedSeed, fixedSeed ^ 0xDEADBEEF}
                                          : opnumRandomState{root, mixSeeds(root, 0) | 1};
  std::array<ArrayView, kMaxInputs> inputs;
  const std::span used = std::span(inputs).first(operands.views.size() - 1);
  for (size_t i = 0; i < used.size(); ++i) used[i] = operands[i];
  execute(backend,
          {.op = *op,
           .inputs = used,
           .dims = dims,
           .parameters = list,
           .promotes = true,
           .state = &state},
          operands.last());
}

std::optional<int64_t> CatalogueStep::productSize(const Step& step) const {
  if (op->family != Family::MATRIX) return {};
  return times(step.outputs[0].length(), step.inputs[0].size(-1));
}

std::optional<int> CatalogueStep::coupledAxes(const Step& /*step*/) const {
  if (!isReduction(op->family) && op->family != Family::ALONG_AXIS) return {};
  return dims.empty() ? 0 : -dims[0];
}

std::optional<InputAxes> CatalogueStep::inputAxesFor(const Step& step, int axis) const {
  const int fromEnd = axis - step.outputs[0].rank();
  if (isRandom() || std::ranges::count(dims, fromEnd) > 0) return {};
  if (op->family != Family::MATRIX) return InputAxes(step.inputs.size(), axis);
  const Ref& x = step.inputs[0];
  const Ref& y = step.inputs[1];
  // As if a vector were a matrix, whose axis of size 1 the product has too.
  const int place = fromEnd - (y.rank() == 1 || (x.rank() == 1 && fromEnd < -1) ? 1 : 0);
  const auto axisOf = [&](const Ref& factor, int innerAxis) {
    const int own = factor.rank() + place;
    return place != innerAxis && own >= 0 && factor.shape[own] > 1 ? own : kWholeInput;
  };
  return InputAxes{axisOf(x, -1), axisOf(y, -2)};
}

}  // namespace opnum
