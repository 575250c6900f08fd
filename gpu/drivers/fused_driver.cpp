#include <algorithm>
#include <vector>

#include "gpu/drivers/drivers.h"
#include "gpu/drivers/fused_kernel.h"
#include "ops/backend/fused_axes.h"

namespace opnum::gpu {
namespace {

// Whether all of the program can run in packs of that float type.
bool isUniformIn(DType type, const FusedTask& task) {
  const DTypeSet results = kBool | kHalves | setOf(type);
  const DTypeSet inputs =
      results | setOf(DType::INT8, DType::INT16, DType::UINT8, DType::UINT16, DType::FLOAT32);
  const auto fits = [&](const FusedCode::Instruction& each) {
    return contains(results, each.resultType) &&
           (each.computeType == type || each.op->family == Family::TRANSFORM_ANY);
  };
  return std::ranges::all_of(task.code.instructions, fits) &&
         std::ranges::all_of(task.inputs,
                             [&](const ArrayView& input) { return contains(inputs, input.dtype); });
}

// The slot of each value. One is used again once its value has had its last read.
std::vector<uint8_t> assignSlots(const FusedCode& code, size_t inputCount) {
  std::vector<size_t> lastRead(inputCount + code.instructions.size());
  for (size_t i = 0; i < code.instructions.size(); ++i) {
    for (int k = 0; k < code.instructions[i].op->operandCount; ++k)
      lastRead[code.instructions[i].operands[k]] = inputCount + i;
  }
  for (const int32_t result : code.results) lastRead[result] = lastRead.size();
  std::vector<uint8_t> slots;
  std::vector<size_t> busyUntil;
  for (size_t value = 0; value < lastRead.size(); ++value) {
    const auto free = std::ranges::find_if(busyUntil, [&](size_t until) { return until <= value; });
    slots.push_back(static_cast<uint8_t>(free - busyUntil.begin()));
    busyUntil.resize(std::max<size_t>(busyUntil.size(), slots.back() + 1));
    busyUntil[slots.back()] = lastRead[value];
  }
  return slots;
}

class Fused final : public Routine {
 public:
  Fused(const GpuBackend& device, const FusedTask& task) {
    const DType type = isUniformIn(DType::FLOAT32, task) ? DType::FLOAT32 : DType::FLOAT64;
    const bool isUniform = isUniformIn(type, task);
    kernel_ = isUniform ? uniformInterpreter(type) : generalInterpreter();
    slots_ = assignSlots(task.code, task.inputs.size());
    for (const ArrayView& input : task.inputs) types_.push_back(input.dtype);
    for (const FusedCode::Instruction& each : task.code.instructions)
      types_.push_back(each.resultType);

    const std::vector<FusedInstruction> instructions = encodeInstructions(task);
    const std::vector<FusedOperand> operands =
        encodeOperands(task, isUniform ? kPackBytes / sizeOf(type) : 1);
    for (const FusedOperand& operand : operands) branches_.add(operand.dtype);
    for (const FusedInstruction& instruction : instructions) {
      branches_.add(instruction.computeType);
      branches_.add(instruction.resultType);
      branches_.addFunctor(instruction.functor);
    }
    branches_.shareIfFew(task.outputs[0].length);
    const auto first = std::as_bytes(std::span(instructions));
    const auto second = std::as_bytes(std::span(operands));
    std::vector<std::byte> program(first.begin(), first.end());
    program.insert(program.end(), second.begin(), second.end());
    program_ = device.copyOf(program);
    arguments_.instructions = program_.get();
    arguments_.operands = program_.get() + first.size();
    arguments_.inputCount = static_cast<int32_t>(task.inputs.size());
    arguments_.operandCount = static_cast<int32_t>(operands.size());
    arguments_.instructionCount = static_cast<int32_t>(instructions.size());

    // No program keeps enough values alive to fill the shared memory with fewer threads than a
    // warp.
    const int64_t threadBytes = (std::ranges::max(slots_) + 1) * int64_t{kPackBytes};
    const int64_t threads = std::min<int64_t>(
        device.limits().sharedBytes / threadBytes / kWarpSize * kWarpSize, kMostFusedThreads);
    grid_ = {divideUp(static_cast<int64_t>(arguments_.packCount), threads), threads,
             threads * threadBytes};
  }

  void run(const Backend& backend, std::byte* const* data) const override {
    FusedArguments arguments = arguments_;
    for (int i = 0; i < arguments.operandCount; ++i) {
      arguments.data[i] = data[i];
      if (packBytes_[i] != 0 && reinterpret_cast<uintptr_t>(data[i]) % packBytes_[i] == 0)
        arguments.packed |= 1U << i;
    }
    GpuBackend::of(backend).launch(kernel_, grid_, arguments, branches_);
  }

 private:
  [[nodiscard]] std::vector<FusedInstruction> encodeInstructions(const FusedTask& task) const {
    std::vector<FusedInstruction> encoded;
    for (const FusedCode::Instruction& each : task.code.instructions) {
      FusedInstruction instruction{KernelParameters::of(each.parameters),
                                   functorNumber(*each.op, each.computeType),
                                   static_cast<uint8_t>(each.op->operandCount),
                                   {},
                                   {},
                                   each.computeType,
                                   each.resultType,
                                   slots_[task.inputs.size() + encoded.size()]};
      std::ranges::fill(instruction.operandTypes, each.computeType);
      for (int k = 0; k < each.op->operandCount; ++k) {
        instruction.operandSlots[k] = slots_[each.operands[k]];
        instruction.operandTypes[k] = types_[each.operands[k]];
      }
      encoded.push_back(instruction);
    }
    return encoded;
  }

  std::vector<FusedOperand> encodeOperands(const FusedTask& task, int64_t packLength) {
    std::vector<ArrayView> views(task.inputs.begin(), task.inputs.end());
    views.insert(views.end(), task.outputs.begin(), task.outputs.end());
    std::vector<FusedAxis> axes = fusedAxesOf(views, task.inputs.size());
    if (axes.empty()) axes.emplace_back();
    arguments_.rowLength = axes[0].size;
    arguments_.rowPacks = Divisor(divideUp(axes[0].size, packLength));

    std::vector<FusedOperand> encoded;
    for (size_t i = 0; i < views.size(); ++i) {
      const size_t value = i < task.inputs.size() ? i : task.code.results[i - task.inputs.size()];
      FusedOperand operand{{}, axes[0].steps[i], slots_[value], views[i].dtype, types_[value]};
      operand.packs.addAxis(static_cast<int64_t>(arguments_.rowPacks.value()),
                            std::array{operand.step * packLength});
      int64_t bytes = operand.step == sizeOf(operand.dtype) ? operand.step * packLength : 0;
      for (const FusedAxis& axis : std::span(axes).subspan(1)) {
        operand.packs.addAxis(axis.size, std::array{axis.steps[i]});
        if (bytes != 0 && axis.steps[i] % bytes != 0) bytes = 0;
      }
      packBytes_.push_back(bytes);
      encoded.push_back(operand);
    }
    arguments_.packCount = encoded[0].packs.length();
    return encoded;
  }

  Kernel<FusedArguments> kernel_;
  Grid grid_{};
  Branches branches_;
  FusedArguments arguments_{};
  std::vector<uint8_t> slots_;
  std::vector<DType> types_;
  std::vector<int64_t> packBytes_;  // 0 if the operand's packs are never whole and aligned
  Memory program_;
};

}  // namespace

std::unique_ptr<Routine> compileFused(const GpuBackend& device, const FusedTask& task) {
  return std::make_unique<Fused>(device, task);
}

}  // namespace opnum::gpu
