// Element-wise ops, copies and casts, alone or fused.

#include <algorithm>

#include "ops/catalogue/call_types.h"
#include "ops/planners/elementwise.h"
#include "ops/program/builder.h"

namespace opnum {

void ProgramBuilder::emitElementwise(FusedCode::Instruction instruction,
                                     std::span<const Ref> operands, const Ref& z) {
  Step step{ElementwiseStep(), {}, {z.squeezed()}};
  step.inputs.reserve(operands.size());
  for (const Ref& operand : operands) {
    const Ref spread = operand.broadcastTo(z.shape).squeezed();
    const auto same = std::ranges::find(step.inputs, spread);
    instruction.operands[&operand - operands.data()] =
        static_cast<int32_t>(same - step.inputs.begin());
    if (same == step.inputs.end()) step.inputs.push_back(spread);
  }
  step.action = ElementwiseStep({{instruction}, {static_cast<int32_t>(step.inputs.size())}});
  emit(std::move(step));
}

void ProgramBuilder::assign(const Ref& from, const Ref& to) {
  emitElementwise({&assignOp(), from.dtype, to.dtype, {0}, {}}, {&from, 1}, to);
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
  std::array<ArrayView, kMaxInputs> views;
  std::ranges::transform(operands, views.begin(), &Ref::view);
  const Call call{.op = op,
                  .inputs = std::span(views).first(operands.size()),
                  .parameters = parametersFrom(parameters)};
  const CallTypes types = resolveTypes(call);
  Ref z = program_.addTemporary(elementwiseLayout(call));
  emitElementwise(
      {&op, types.compute, types.result, {}, readParameters(call, types.operand, types.compute)},
      operands, z);
  return z;
}

std::string ElementwiseStep::summary(const Step& /*step*/) const {
  std::string text;
  int count = 0;
  for (const FusedCode::Instruction& each : code.instructions) {
    const bool isAssignment = each.op->family == Family::TRANSFORM_ANY;
    if (isAssignment && each.computeType == each.resultType) continue;
    text += concat(count++ == 0 ? "" : " ", isAssignment ? "cast" : each.op->name);
  }
  if (code.runScale != 0) return concat("(", text, count > 0 ? " " : "", "sum)");
  return count > 1 ? "(" + text + ")" : (count == 1 ? text : "copy");
}

std::unique_ptr<Routine> ElementwiseStep::compile(const Backend& backend,
                                                  const PlannedOperands& operands) const {
  const std::span inputs = operands.views.first(operands.constants.size());
  const std::span outputs = operands.views.subspan(inputs.size());
  if (code.instructions.size() == 1 && outputs.size() == 1 && code.runScale == 0) return nullptr;
  return backend.compile(
      FusedTask{code, inputs, outputs, operands.constants, operands.repetitions});
}

void ElementwiseStep::run(const Backend& backend, BoundOperands operands, uint64_t /*seed*/) const {
  const FusedCode::Instruction& only = code.instructions[0];
  std::array<ArrayView, kMaxInputs> inputs;
  const std::span used = std::span(inputs).first(only.op->operandCount);
  for (size_t i = 0; i < used.size(); ++i) used[i] = operands[only.operands[i]];
  backend.transform({*only.op, only.computeType, only.parameters, {operands.last(), used}});
}

std::optional<int> ElementwiseStep::coupledAxes(const Step& /*step*/) const {
  return code.runScale != 0 ? 1 : 0;
}

std::optional<InputAxes> ElementwiseStep::inputAxesFor(const Step& step, int axis) {
  return InputAxes(step.inputs.size(), axis);
}

}  // namespace opnum
