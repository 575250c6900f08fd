// The builder's buffers, copies and element-wise steps.

#include "ops/program/builder.h"

#include <algorithm>

#include "ops/catalogue/call_types.h"
#include "ops/planners/elementwise.h"
#include "ops/planners/joining.h"
#include "ops/program/step_runner.h"

namespace opnum {
namespace {

void checkWork(const Limits& limits, const Program& program, const Step& step) {
  int64_t elements = 0;
  int64_t bytes = 0;
  for (const auto* refs : {&step.inputs, &step.outputs}) {
    for (const Ref& ref : *refs) {
      const ArrayView view = ref.view();
      elements = std::max(elements, view.length);
      // Other buffers may be fused away, and so never need their memory.
      if (program.is(ref, Buffer::Kind::kInput) || program.is(ref, Buffer::Kind::kConstant))
        bytes = std::max(bytes, view.endByte - view.firstByte);
    }
  }
  const auto* call = step.as<CatalogueStep>();
  const bool isMatmul = call != nullptr && call->op->family == Family::MATRIX;
  if (isMatmul) elements = times(step.outputs[0].length(), step.inputs[0].size(-1));
  limits.checkWork(elements, bytes, isMatmul || step.as<ContractionStep>() != nullptr);
}

FusedCode::Instruction assignment(DType from, DType to) { return {&assignOp(), from, to, {0}, {}}; }

}  // namespace

void ProgramBuilder::emit(Step step, bool mayFail) {
  const bool isIdle = !mayFail && step.outputs[0].length() == 0;
  if (isIdle) return;
  limits_.checkRoom(std::ssize(program_.steps) * kBytesPerStep);
  limits_.checkCancelled();
  checkWork(limits_, program_, step);
  const auto isKnown = [&](const Ref& input) { return isConstant(input); };
  if (origin_.isNeededAtOnce && !step.isRandom() && std::ranges::all_of(step.inputs, isKnown)) {
    foldStep(backend_, limits_, program_, step);
    return;
  }
  if (origin_.node >= 0) step.nodes = {origin_.node};
  if (mayFail) step.subject = origin_.describe ? origin_.describe() : "a step";
  program_.steps.push_back(std::move(step));
}

Ref ProgramBuilder::input(int32_t slot, const ArrayView& layout) {
  program_.buffers.push_back({.kind = Buffer::Kind::kInput, .slot = slot, .constant = {}});
  return {static_cast<int32_t>(program_.buffers.size() - 1), Layout(layout)};
}

void ProgramBuilder::output(int32_t slot, const Ref& value, const Layout& layout) {
  program_.buffers.push_back({.kind = Buffer::Kind::kOutput,
                              .slot = slot,
                              .bytes = layout.view(nullptr).endByte,
                              .constant = {}});
  assign(value, {static_cast<int32_t>(program_.buffers.size() - 1), layout});
}

Ref ProgramBuilder::constant(const Tensor& value) {
  program_.buffers.push_back({.kind = Buffer::Kind::kConstant, .constant = value});
  return {static_cast<int32_t>(program_.buffers.size() - 1), Layout(value.view())};
}

Ref ProgramBuilder::constant(const Value& value, DType dtype) {
  const Value narrow = value.castTo(dtype);
  return constant(copyOf(backend_, scalarView(narrow.data(), dtype), dtype));
}

Tensor ProgramBuilder::converted(const Tensor& values, DType dtype) const {
  const ArrayView view = values.view();
  if (view.dtype == dtype && view.isRowMajor()) return values;
  const Tensor result = limits_.allocate(backend_, Layout(dtype, view.shape));
  opnum::assign(backend_, view, result.view());
  return result;
}

Tensor ProgramBuilder::contents(const Ref& ref, DType dtype) const {
  if (ref.length() == 0) return {backend_, Layout(dtype, ref.shape)};
  ArrayView view = ref.view();
  view.data = program_.constantData(ref);
  if (view.data == nullptr) {
    fail(OPNUM_UNSUPPORTED, "the result's shape depends on the values in ", ref,
         ", which are not known yet");
  }
  return converted(Tensor(view), dtype);
}

void ProgramBuilder::emitElementwise(FusedCode::Instruction instruction,
                                     std::span<const Ref> operands, const Ref& z) {
  Step step{ElementwiseStep{}, {}, {z.squeezed()}};
  for (const Ref& operand : operands) {
    const Ref spread = operand.broadcastTo(z.shape).squeezed();
    const auto same = std::ranges::find(step.inputs, spread);
    instruction.operands[&operand - operands.data()] =
        static_cast<int32_t>(same - step.inputs.begin());
    if (same == step.inputs.end()) step.inputs.push_back(spread);
  }
  step.action = ElementwiseStep{{{instruction}, {static_cast<int32_t>(step.inputs.size())}}};
  emit(std::move(step));
}

void ProgramBuilder::assign(const Ref& from, const Ref& to) {
  emitElementwise(assignment(from.dtype, to.dtype), {&from, 1}, to);
}

void ProgramBuilder::overwrite(const Ref& from, const Ref& to) {
  program_.buffers[to.buffer].isOverwritten = true;
  assign(from, to);
}

Ref ProgramBuilder::cast(const Ref& x, DType dtype) {
  if (x.dtype == dtype) return x;
  // Each element once, however often broadcasting repeats it.
  Ref distinct = x;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.strides[axis] == 0 && x.shape[axis] > 1 && x.length() > 0) distinct.shape[axis] = 1;
  }
  const Ref result = program_.addTemporary(denseLike(distinct.view(), dtype));
  assign(distinct, result);
  return result.broadcastTo(x.shape);
}

Ref ProgramBuilder::copy(const Ref& x) {
  Ref result = blank(x.dtype, x.shape);
  assign(x, result);
  return result;
}

Ref ProgramBuilder::reshape(const Ref& x, Sizes shape) {
  const Layout dense = resolveReshape(x.view(), shape);
  const std::optional<Layout> view = reshapedView(x.view(), dense.shape());
  return view ? x.viewedAs(*view) : copy(x).viewedAs(dense);
}

Ref ProgramBuilder::join(std::span<const Ref> parts, int64_t axis) {
  std::vector<ArrayView> views;
  for (const Ref& part : parts) {
    // A file's empty array of rank 0 is read as a vector.
    views.push_back(part.view());
    views.back().isShapeless = part.shape == Shape{0};
  }
  const Layout sizes =
      concatLayout(views, static_cast<int32_t>(std::clamp<int64_t>(axis, INT32_MIN, INT32_MAX)));
  const auto first = std::ranges::find_if(parts, [](const Ref& part) { return part.length() > 0; });
  const Ref& model = first != parts.end() ? *first : parts[0];
  // In the order in which a convolution has left its axes, if one has.
  Ref ordered = model;
  ordered.shape.assign(sizes.shape().begin(), sizes.shape().end());
  const bool keepsOrder = model.length() > 0 && !model.view().isRowMajor() && model.size(axis) > 1;
  Ref whole = keepsOrder ? program_.addTemporary(denseLike(ordered.view(), model.dtype))
                         : blank(model.dtype, sizes.shape());
  int64_t start = 0;
  for (const Ref& part : parts) {
    if (part.length() == 0) continue;
    assign(part, whole.sliced(axis, start, part.size(axis)));
    start += part.size(axis);
  }
  return whole;
}

Ref ProgramBuilder::apply(const OpInfo& op, std::vector<Ref> operands, Numbers parameters,
                          Axes dims) {
  checkOperandCount(op, std::ssize(operands));
  if (isWhere(op)) operands[0] = cast(operands[0], DType::BOOL);
  const size_t first = isWhere(op) ? 1 : 0;
  for (size_t i = first; i < operands.size(); ++i)
    operands[i] = cast(operands[i], operands[first].dtype);

  if (isScalarFamily(op.family) && operands[1].length() == 1) operands[1] = operands[1].squeezed();
  if (!dims.empty()) {
    const AxisSet axes = resolveAxes(dims, operands[0].rank());
    operands[1] = operands[1].viewedAs(viewAlongAxes(operands[1].view(), axes, operands[0].shape));
  }
  std::vector<ArrayView> views;
  views.reserve(operands.size());
  for (const Ref& operand : operands) views.push_back(operand.view());
  const Call call{.op = op, .inputs = views, .parameters = parametersFrom(parameters)};
  const CallTypes types = resolveTypes(call);
  Ref z = program_.addTemporary(elementwiseLayout(call));
  emitElementwise(
      {&op, types.compute, types.result, {}, readParameters(call, types.operand, types.compute)},
      operands, z);
  return z;
}

Ref ProgramBuilder::asIndexes(const Ref& indexes) {
  if (kindOf(indexes.dtype) != Kind::kInteger && indexes.length() > 0) {
    fail(OPNUM_WRONG_DTYPE, "indices must be integers, not ", indexes.dtype);
  }
  // A huge unsigned index must not wrap to a negative one, which would count from the end.
  return cast(indexes.dtype == DType::UINT64 ? apply("minimum", indexes, 0x1p62) : indexes,
              DType::INT64);
}

Ref ProgramBuilder::indexRows(const Ref& indexes, const Ref& indexed) {
  const Ref places = asIndexes(indexes);
  if (indexes.rank() == 0 || indexes.shape.back() > indexed.rank()) {
    fail(OPNUM_WRONG_SHAPE, "indices of shape ", indexes.shape,
         " do not address the axes of shape ", indexed.shape);
  }

  const int64_t count = productOf(Sizes(indexes.shape).first(indexes.rank() - 1));
  return reshape(places, std::array{count, indexes.shape.back()});
}

Ref ProgramBuilder::gather(const Ref& x, const Ref& indexes) {
  const Ref rows = indexRows(indexes, x);
  Shape listed(x.shape.begin() + rows.shape[1], x.shape.end());
  Shape shape = listed;
  listed.insert(listed.begin(), rows.shape[0]);
  shape.insert(shape.begin(), indexes.shape.begin(), indexes.shape.end() - 1);
  const Ref z = blank(x.dtype, listed);
  emit({IndexedStep{false}, {x, rows}, {z}}, true);
  return reshape(z, shape);
}

Ref ProgramBuilder::take(const Ref& x, const Ref& indexes, int64_t axis) {
  const int along = resolveAxis(axis, x.rank());
  const Ref rows = indexRows(reshape(indexes, std::array{indexes.length(), int64_t{1}}), x);
  Shape shape = x.shape;
  shape[along] = rows.shape[0];
  const Ref z = blank(x.dtype, shape);
  emit({IndexedStep{false}, {x.movedAxis(along, 0), rows}, {z.movedAxis(along, 0)}}, true);
  shape.insert(shape.erase(shape.begin() + along), indexes.shape.begin(), indexes.shape.end());
  return reshape(z, shape);
}

void ProgramBuilder::scatter(const Ref& updates, const Ref& indexes, const Ref& target) {
  const Ref rows = indexRows(indexes, target);
  Shape listed(target.shape.begin() + rows.shape[1], target.shape.end());
  listed.insert(listed.begin(), rows.shape[0]);
  if (updates.length() != productOf(listed)) {
    fail(OPNUM_WRONG_SHAPE, "the updates have shape ", updates.shape,
         ", but the indices pick slices of shape ", listed);
  }
  program_.buffers[target.buffer].isOverwritten = true;
  emit({IndexedStep{true}, {reshape(cast(updates, target.dtype), listed), rows}, {target}}, true);
}

void ProgramBuilder::check(const Ref& condition, opnumStatus status, const char* message) {
  const Ref holds =
      condition.length() == 1 ? cast(condition, DType::BOOL) : reduce("all", condition, {});
  emit({CheckStep{status, message}, {holds}, {}}, true);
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

}  // namespace opnum
