#include "ops/program/step_runner.h"

#include <cstring>

#include "ops/backend/transfer.h"
#include "ops/catalogue/call.h"

namespace opnum {
namespace {

void runCatalogue(const Backend& backend, const CatalogueStep& action,
                  std::span<const ArrayView> inputs, const ArrayView& z, uint64_t seed) {
  alignas(8) std::array<std::byte, kMaxParameters * sizeof(Complex128)> packed;
  ParameterList parameters{packed.data(), OPNUM_FLOAT64, 0};
  for (const Value& value : action.parameters) {
    const int64_t size = sizeOf(value.type());
    std::memcpy(packed.data() + (parameters.count++ * size), value.data(), size);
    parameters.dtypeCode = codeOf(value.type());
  }
  // ND4J's generator needs words that are not 0.
  const uint64_t root = mixSeeds(seed, action.stream) | 1;
  opnumRandomState state = action.fixedSeed != 0
                               ? opnumRandomState{action.fixedSeed, action.fixedSeed ^ 0xDEADBEEF}
                               : opnumRandomState{root, mixSeeds(root, 0) | 1};
  execute(backend,
          {.op = *action.op,
           .inputs = inputs,
           .dims = action.dims,
           .parameters = parameters,
           .promotes = true,
           .state = &state},
          z);
}

}  // namespace

StepRunner::StepRunner(const Backend& backend, const Program& program, Step step,
                       std::vector<Repetition> repetitions)
    : step_(std::move(step)) {
  step_.forEachRef([&](const Ref& ref) { views_.push_back(ref.view()); });
  const size_t inputCount = step_.inputs.size();
  repetitions.resize(views_.size());
  // An operand that moves from block to block is no one constant.
  const auto fixedData = [&](size_t i) {
    return repetitions[i].count == 1 ? program.constantData(step_.inputs[i]) : nullptr;
  };
  if (const auto* elementwise = step_.as<ElementwiseStep>()) {
    if (elementwise->code.instructions.size() == 1 && step_.outputs.size() == 1 &&
        elementwise->code.runScale == 0)
      return;
    std::vector<const std::byte*> constants(inputCount);
    for (size_t i = 0; i < inputCount; ++i) constants[i] = fixedData(i);
    routine_ =
        backend.compile(FusedTask{elementwise->code, std::span(views_).first(inputCount),
                                  std::span(views_).subspan(inputCount), constants, repetitions});
  } else if (const auto* contraction = step_.as<ContractionStep>()) {
    ArrayView y = views_[1];
    y.data = fixedData(1);
    const Tensor* owner =
        y.data != nullptr ? &program.buffers[step_.inputs[1].buffer].constant : nullptr;
    routine_ =
        backend.compile(ContractionTask{views_[0], y, views_[2], contraction->depthRank, owner});
  }
}

void StepRunner::run(const Backend& backend, std::byte* const* data, uint64_t seed) const {
  if (routine_) {
    routine_->run(backend, data);
  } else if (step_.mayFail()) {
    withSubject([&] { return step_.subject; }, [&] { runAction(backend, data, seed); });
  } else {
    runAction(backend, data, seed);
  }
}

void StepRunner::runAction(const Backend& backend, std::byte* const* data, uint64_t seed) const {
  const auto operand = [&](size_t i) {
    ArrayView view = views_[i];
    view.data = data[i];
    return view;
  };
  if (const auto* check = step_.as<CheckStep>()) {
    if (!isTrue(backend, operand(0))) fail(check->status, check->message);
    return;
  }
  const ArrayView z = operand(step_.inputs.size());
  std::array<ArrayView, kMaxInputs> inputs;
  if (const auto* elementwise = step_.as<ElementwiseStep>()) {
    const FusedCode::Instruction& only = elementwise->code.instructions[0];
    const std::span used = std::span(inputs).first(only.op->operandCount);
    for (size_t i = 0; i < used.size(); ++i) used[i] = operand(only.operands[i]);
    backend.transform({*only.op, only.computeType, only.parameters, {z, used}});
    return;
  }
  const std::span used = std::span(inputs).first(step_.inputs.size());
  for (size_t i = 0; i < used.size(); ++i) used[i] = operand(i);
  if (const auto* indexed = step_.as<IndexedStep>()) {
    backend.moveSlices({used[0], used[1], z, indexed->scatters});
  } else {
    runCatalogue(backend, std::get<CatalogueStep>(step_.action), used, z, seed);
  }
}

void foldStep(const Backend& backend, Limits& limits, Program& program, const Step& step) {
  std::vector<std::byte*> data;
  data.reserve(step.inputs.size() + step.outputs.size());
  for (const Ref& input : step.inputs) data.push_back(program.constantData(input));
  for (const Ref& output : step.outputs) {
    Buffer& buffer = program.buffers[output.buffer];
    if (buffer.kind != Buffer::Kind::kConstant) {
      buffer.constant = limits.allocate(backend, Layout(DType::UINT8, {&buffer.bytes, 1}));
      buffer.kind = Buffer::Kind::kConstant;
    }
    data.push_back(program.constantData(output));
  }
  StepRunner(backend, program, step).run(backend, data.data(), 0);
}

// SplitMix64's finaliser.
uint64_t mixSeeds(uint64_t first, uint64_t second) {
  uint64_t bits = first + ((second + 1) * 0x9E3779B97F4A7C15);
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

}  // namespace opnum
