// An element-wise step whose result is only summed along the last axis writes partial sums instead:
// kRunLanes of them for each run of kRunLength terms. The sum then adds up those.
#include <algorithm>

#include "compiler/passes/passes.h"

namespace opnum {
namespace {

// In a shorter row, the sums would hardly be fewer than the terms.
constexpr int64_t kShortestRow = 8 * kRunLanes;

bool sumsLastAxis(const Step& step) {
  const auto* call = step.as<CatalogueStep>();
  if (call == nullptr || call->dims.empty() || call->dims.back() != -1) return false;
  const std::string_view name = call->op->name;
  const DType dtype = step.inputs[0].dtype;
  return (name == "reduce_sum" || name == "sum" || name == "mean") &&
         (dtype == DType::FLOAT32 || dtype == DType::FLOAT64);
}

// Joins the last two axes of every ref, if their strides allow.
bool mergeLastAxes(std::span<Ref> refs) {
  const auto isEven = [](const Ref& ref) { return ref.canMergeAxes(ref.rank() - 2); };
  if (!std::ranges::all_of(refs, isEven)) return false;
  for (Ref& ref : refs) ref.mergeAxes(ref.rank() - 2);
  return true;
}

void tryToJoin(Program& program, Step& producer, Step& sum) {
  FusedCode& code = std::get<ElementwiseStep>(producer.action).code;
  const Ref& terms = sum.inputs[0];
  const auto output =
      std::ranges::find(producer.outputs, terms.buffer, &Ref::buffer) - producer.outputs.begin();
  if (code.runScale != 0 || !coversBuffer(program, terms) ||
      !coversBuffer(program, producer.outputs[output]))
    return;
  std::vector<Ref> operands = producer.inputs;
  operands.insert(operands.end(), producer.outputs.begin(), producer.outputs.end());
  std::optional<std::vector<Ref>> refs = seenAs(operands, producer.outputs[output], terms);
  if (!refs) return;

  // The sum's result rides along, to keep the same axes.
  refs->push_back(sum.outputs[0]);
  std::vector<int32_t> dims = sum.as<CatalogueStep>()->dims;
  while (dims.size() > 1 && dims[dims.size() - 2] == -2 && mergeLastAxes(*refs)) {
    dims.pop_back();
    for (int32_t& axis : dims) ++axis;
  }
  const Ref z = refs->back();
  refs->pop_back();
  Shape shape = refs->front().shape;
  const int64_t length = shape.back();
  const auto isFarStriding = [](const Ref& ref) { return std::abs(ref.strides.back()) > 4; };
  if (length < kShortestRow || std::ranges::any_of(*refs, isFarStriding)) return;

  shape.back() = (((length - 1) / kRunLength) + 1) * kRunLanes;
  const Ref sums = program.addTemporary(Layout(terms.dtype, shape));
  const auto firstOutput = refs->begin() + std::ssize(producer.inputs);
  producer.inputs.assign(refs->begin(), firstOutput);
  producer.outputs.assign(firstOutput, refs->end());
  producer.outputs[output] = sums;
  std::swap(producer.outputs[0], producer.outputs[output]);
  std::swap(code.results[0], code.results[output]);

  auto& call = std::get<CatalogueStep>(sum.action);
  // The mean of the sums must come out as that of the terms.
  code.runScale = std::string_view(call.op->name) == "mean"
                      ? static_cast<double>(shape.back()) / static_cast<double>(length)
                      : 1;
  call.dims = std::move(dims);
  sum.inputs = {sums};
  sum.outputs = {z};
}

}  // namespace

void sumWhileComputing(Program& program) {
  const BufferUses uses(program);
  std::vector<Step*> producers(program.buffers.size());
  for (Step& step : program.steps) {
    for (const Ref& output : step.outputs)
      producers[output.buffer] = step.as<ElementwiseStep>() != nullptr ? &step : nullptr;
    if (!sumsLastAxis(step)) continue;
    const int32_t buffer = step.inputs[0].buffer;
    if (producers[buffer] != nullptr && uses.hasOneWriter(buffer) &&
        uses.readersOf(buffer).size() == 1)
      tryToJoin(program, *producers[buffer], step);
  }
}

}  // namespace opnum
