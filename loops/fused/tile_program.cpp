#include "loops/fused/tile_program.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

namespace opnum {
namespace {

using Code = Link::Code;

std::optional<Code> linkFor(const FusedCode::Instruction& instruction) {
  if (instruction.computeType != DType::FLOAT32 && instruction.computeType != DType::FLOAT64)
    return {};
  const std::string_view functor = instruction.op->functor;
  if (functor == "TrueDivide") return Code::kDivide;
#define OPNUM_ROW(name) \
  if (functor == #name) return Code::k##name;
  OPNUM_BINARY_LINKS(OPNUM_ROW)
  OPNUM_UNARY_LINKS(OPNUM_ROW)
#undef OPNUM_ROW
  return {};
}

// The link that gives the same result with its operands swapped.
std::optional<Code> mirrorOf(Code code) {
  switch (code) {
    case Code::kAdd:
    case Code::kMultiply:
    case Code::kSquaredSubtract:
      return code;
    case Code::kSubtract:
      return Code::kReverseSubtract;
    case Code::kReverseSubtract:
      return Code::kSubtract;
    case Code::kDivide:
      return Code::kReverseDivide;
    case Code::kReverseDivide:
      return Code::kDivide;
    default:
      return {};
  }
}

bool readsSlot(Code code) { return code != Code::kStore && code < Code::kNeg; }

}  // namespace

TileProgram::TileProgram(const FusedCode& code, std::vector<Slot> inputs,
                         std::span<const ArrayView> outputs, bool generatesCode)
    : slots(std::move(inputs)) {
  const auto inputCount = static_cast<int32_t>(slots.size());
  std::vector<int32_t> slotOfValue(inputCount);
  std::iota(slotOfValue.begin(), slotOfValue.end(), 0);
  for (const FusedCode::Instruction& instruction : code.instructions) {
    slotOfValue.push_back(addInstruction(instruction, slotOfValue));
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    int32_t slot = converted(slotOfValue[code.results[i]], outputs[i].dtype);
    // An input's own elements might be overwritten before they were copied.
    if (slot < inputCount)
      slot = addKernel(nullptr, castKernel(outputs[i].dtype, outputs[i].dtype), {&slot, 1}, {});
    outputSlots.push_back(slot);
  }
  lastWritten = passes_.back().operations.back().output;
  dropDeadStores();
  formSweeps(generatesCode);
  assignRegisters();
  for (const Slot& slot : slots) widestElement = std::max(widestElement, sizeOf(slot.dtype));
}

void TileProgram::prefetchDuringKernels(std::span<int32_t> lookAheads) {
  for (size_t turn = 0; turn < kMaxOperands; ++turn) {
    for (const Sweep& sweep : sweeps_) {
      Pass& pass = passes_[sweep.firstPass];
      if (sweep.dtype != DType::BOOL || !pass.kernel.fetchesAhead || turn > pass.kernel.inputCount)
        continue;
      for (int32_t slot = 0; slot < std::ssize(slots) && pass.fetches.size() == turn; ++slot) {
        if (lookAheads[slot] != 0 && sizeOf(slots[slot].dtype) == sizeOf(pass.kernel.inputType))
          pass.fetches.push_back({slot, std::exchange(lookAheads[slot], 0)});
      }
    }
  }
}

bool TileProgram::hasSlowKernel() const {
  return std::ranges::any_of(passes_, [](const Pass& pass) { return pass.kernel.fetchesAhead; });
}

void TileProgram::finish(std::span<int32_t> lookAheads) {
  prefetchDuringKernels(lookAheads);
  for (Sweep& sweep : sweeps_) {
    if (sweep.dtype != DType::BOOL) generate(sweep, lookAheads);
  }
}

void TileProgram::interpret(const Sweep& sweep, std::byte* const* data, int64_t first,
                            int64_t end) const {
  const auto at = [&](int32_t slot) {
    if (first == 0) return data[slot];
    return data[slot] + ((first & slots[slot].positionMask) * sizeOf(slots[slot].dtype));
  };
  for (size_t index = sweep.firstPass; index < sweep.endPass; ++index) {
    const Pass& pass = passes_[index];
    if (pass.chain != nullptr) {
      pass.chain(pass.links, data, first, end);
      continue;
    }
    const Operation& only = pass.operations[0];
    KernelArguments arguments{at(only.output), {}, {}, &pass.parameters};
    for (int i = 0; i < pass.kernel.inputCount; ++i) {
      arguments.inputs[i] = at(only.inputs[i]);
      arguments.positionMasks[i] = slots[only.inputs[i]].positionMask;
    }
    for (size_t i = 0; i < pass.fetches.size(); ++i)
      arguments.upcoming[i] = addressAhead(data[pass.fetches[i].slot], pass.fetches[i].lookAhead);
    pass.kernel.run(arguments, end - first);
  }
}

int32_t TileProgram::addSlot(DType dtype) {
  slots.push_back({dtype});
  return static_cast<int32_t>(slots.size() - 1);
}

int32_t TileProgram::addKernel(const OpInfo* op, const Kernel& kernel,
                               std::span<const int32_t> inputs, const ParameterValues& parameters) {
  Pass& pass = passes_.emplace_back();
  pass.kernel = kernel;
  pass.parameters = parameters;
  pass.operations = {{op, {}, addSlot(kernel.outputType)}};
  std::ranges::copy(inputs, pass.operations[0].inputs.begin());
  picoseconds += kernel.picoseconds + (10 * sizeOf(kernel.outputType));
  return pass.operations[0].output;
}

// Every result is stored for now, so the running value is that of the last link's slot.
int32_t TileProgram::addLink(const OpInfo& op, Code code, std::span<const int32_t> inputs) {
  const DType dtype = slots[inputs[0]].dtype;
  if (passes_.empty() || passes_.back().chain != chainKernel(dtype))
    passes_.emplace_back().chain = chainKernel(dtype);
  std::vector<Link>& links = passes_.back().links;
  const auto add = [&](Code each, int32_t slot) {
    links.push_back({each, slot, slots[slot].positionMask});
  };
  const int32_t running = links.empty() ? -1 : links.back().slot;
  int32_t first = inputs.front();
  int32_t second = inputs.back();
  if (code == Code::kMultiply && first == second) code = Code::kSquare;
  if (const auto mirror = mirrorOf(code); mirror && second == running && first != running) {
    std::swap(first, second);
    code = *mirror;
  }
  if (first != running) add(Code::kLoad, first);
  add(code, second);
  const bool isSlow = code == Code::kDivide || code == Code::kReverseDivide || code == Code::kSqrt;
  picoseconds += (isSlow ? 50 : 8) * sizeOf(dtype);
  add(Code::kStore, addSlot(dtype));
  passes_.back().operations.push_back({&op, {inputs.front(), inputs.back()}, links.back().slot});
  return links.back().slot;
}

int32_t TileProgram::addInstruction(const FusedCode::Instruction& instruction,
                                    std::span<const int32_t> slotOfValue) {
  const OpInfo& op = *instruction.op;
  if (op.family == Family::TRANSFORM_ANY)
    return converted(slotOfValue[instruction.operands[0]], instruction.resultType);
  const Kernel kernel = functorKernel(op, instruction.computeType);
  std::array<int32_t, kMaxInputs> all{};
  const std::span operands = std::span(all).first(op.operandCount);
  for (size_t i = 0; i < operands.size(); ++i)
    operands[i] = converted(slotOfValue[instruction.operands[i]], kernel.inputType);
  const std::optional<Code> link = linkFor(instruction);
  return converted(link ? addLink(op, *link, operands)
                        : addKernel(&op, kernel, operands, instruction.parameters),
                   instruction.resultType);
}

int32_t TileProgram::converted(int32_t slot, DType dtype) {
  if (slots[slot].dtype == dtype) return slot;
  for (const auto& [from, to] : conversions_) {
    if (from == slot && slots[to].dtype == dtype) return to;
  }
  conversions_.push_back(
      {slot, addKernel(nullptr, castKernel(slots[slot].dtype, dtype), {&slot, 1}, {})});
  return conversions_.back()[1];
}

void TileProgram::dropDeadStores() {
  std::vector<bool> isRead(slots.size());
  for (const int32_t slot : outputSlots) isRead[slot] = true;
  for (const Pass& pass : passes_) {
    for (int i = 0; i < pass.kernel.inputCount; ++i) isRead[pass.operations[0].inputs[i]] = true;
    for (const Link& link : pass.links) {
      if (readsSlot(link.code)) isRead[link.slot] = true;
    }
  }
  for (Pass& pass : passes_) {
    std::erase_if(pass.links, [&](const Link& link) {
      return link.code == Code::kStore && !isRead[link.slot];
    });
    // A link without an operand still forms an address.
    for (Link& link : pass.links) {
      if (link.code != Code::kStore && !readsSlot(link.code)) link = {link.code, 0, 0};
    }
  }
}

std::vector<TileProgram::LiveRange> TileProgram::liveRanges() const {
  std::vector<LiveRange> all(slots.size());
  for (size_t index = 0; index < passes_.size(); ++index) {
    for (const Operation& operation : passes_[index].operations) {
      for (const int32_t input : operation.usedInputs()) all[input].last = index;
      all[operation.output] = {index, index};
    }
  }
  for (const int32_t slot : outputSlots) all[slot].last = passes_.size();
  return all;
}

void TileProgram::assignRegisters() {
  std::vector<LiveRange> spans = liveRanges();
  // The interpreter may take over in the middle of a tile. So no pass of a sweep may overwrite what
  // the sweep reads or gives.
  for (const Sweep& sweep : sweeps_) {
    for (LiveRange& range : spans) {
      const bool startsWithin = range.first >= sweep.firstPass && range.first < sweep.endPass;
      const bool endsWithin = range.last >= sweep.firstPass && range.last < sweep.endPass;
      if (startsWithin && !endsWithin) range.first = sweep.firstPass;
      if (endsWithin && !startsWithin) range.last = sweep.endPass - 1;
    }
  }
  std::vector<int32_t> written;
  for (const Pass& pass : passes_) {
    if (pass.chain == nullptr) written.push_back(pass.operations[0].output);
    for (const Link& link : pass.links) {
      if (link.code == Code::kStore) written.push_back(link.slot);
    }
  }
  std::ranges::stable_sort(written, {}, [&](int32_t slot) { return spans[slot].first; });
  std::vector<size_t> busyUntil;
  for (const int32_t slot : written) {
    const auto isFree = [&](size_t end) { return end < spans[slot].first; };
    const auto home = std::ranges::find_if(busyUntil, isFree) - busyUntil.begin();
    if (home == std::ssize(busyUntil)) busyUntil.push_back(0);
    busyUntil[home] = spans[slot].last;
    slots[slot].home = static_cast<int32_t>(home);
  }
  registerCount = static_cast<int32_t>(busyUntil.size());
}

}  // namespace opnum
