// Finds the passes of a tile program that can run as one piece of generated code, and records them.

#include <algorithm>
#include <cstring>
#include <utility>

#include "loops/fused/tile_program.h"
#include "loops/runtime/instruction_set.h"
#include "ops/program/fingerprint.h"

namespace opnum {

// Its one float dtype, or bool if it has only bools. Nothing if it cannot be recorded.
std::optional<DType> TileProgram::recordableType(const Pass& pass) const {
  // AVX2 has too few registers to hide the latency of a long formula. A kernel's short loop does.
  if (pass.kernel.fetchesAhead && currentInstructionSet() < InstructionSet::kAvx512) return {};
  const Operation& first = pass.operations[0];
  const DType from = slots[first.inputs[0]].dtype;
  const DType to = slots[first.output].dtype;
  const DType dtype = from == DType::BOOL ? to : from;
  const bool suits = (dtype == DType::FLOAT32 || dtype == DType::FLOAT64 || dtype == DType::BOOL) &&
                     (to == dtype || to == DType::BOOL) &&
                     (first.op == nullptr || canRecord(*first.op, from));
  return suits ? std::optional(dtype) : std::nullopt;
}

// Generated code holds a bool only as a mask. So a pass that reads one from memory, or must leave
// one there, is left to its kernel. That may part others from their bools in turn.
void TileProgram::formSweeps(bool generatesCode) {
  std::vector<std::optional<DType>> types;
  types.reserve(passes_.size());
  for (const Pass& pass : passes_)
    types.push_back(generatesCode ? recordableType(pass) : std::nullopt);
  const std::vector<LiveRange> spans = liveRanges();
  for (bool hasChanged = true; std::exchange(hasChanged, false);) {
    sweeps_.clear();
    for (size_t index = 0; index < passes_.size(); ++index) {
      const DType dtype = types[index].value_or(DType::BOOL);
      const bool joins = index > 0 && types[index] && sweeps_.back().dtype != DType::BOOL &&
                         (dtype == DType::BOOL || dtype == sweeps_.back().dtype);
      if (!joins) sweeps_.push_back({index, index, dtype});
      ++sweeps_.back().endPass;
    }
    for (const Sweep& sweep : sweeps_) {
      std::vector<int32_t> masks;
      for (size_t index = sweep.firstPass; index < sweep.endPass && types[index]; ++index) {
        const Operation& first = passes_[index].operations[0];
        const auto isInMemory = [&](int32_t slot) {
          return slots[slot].dtype == DType::BOOL &&
                 (slot == first.output ? spans[slot].last >= sweep.endPass
                                       : std::ranges::count(masks, slot) == 0);
        };
        masks.push_back(first.output);
        if (!isInMemory(first.output) && std::ranges::none_of(first.usedInputs(), isInMemory))
          continue;
        types[index].reset();
        hasChanged = true;
      }
    }
  }
  // A kernel by itself is as good already.
  for (Sweep& sweep : sweeps_) {
    if (sweep.endPass == sweep.firstPass + 1 && passes_[sweep.firstPass].chain == nullptr)
      sweep.dtype = DType::BOOL;
  }
}

void TileProgram::generate(Sweep& sweep, std::span<int32_t> lookAheads) {
  const std::vector<LiveRange> spans = liveRanges();
  Fingerprint key;
  std::vector<int32_t> used;
  for (const Pass& pass : std::span(passes_).first(sweep.endPass).subspan(sweep.firstPass)) {
    key.addAll(pass.parameters.values, pass.parameters.condition, pass.parameters.dtype,
               pass.operations.size());
    for (const Operation& operation : pass.operations) {
      key.addAll(operation.op, spans[operation.output].last >= sweep.endPass);
      std::ranges::copy(operation.usedInputs(), std::back_inserter(used));
      used.push_back(operation.output);
    }
  }
  for (const int32_t index : used) {
    const Slot& slot = slots[index];
    key.addAll(index, slot.dtype, slot.positionMask != 0, lookAheads[index],
               slot.constant != nullptr);
    if (slot.constant != nullptr) key.add(Value(slot.constant, slot.dtype));
  }
  sweep.code = GeneratedCode(
      key.text, sweep.dtype, [&](Formula& formula) { fillFormula(sweep, formula); }, lookAheads);
  if (!sweep.code) return;
  for (const int32_t index : used) lookAheads[index] = 0;
}

void TileProgram::fillFormula(const Sweep& sweep, Formula& formula) const {
  using Code = Formula::Code;
  std::vector<Formula::Id> ids(slots.size(), -1);
  const auto idOf = [&](int32_t index) {
    const Slot& slot = slots[index];
    if (ids[index] >= 0) return ids[index];
    Formula::Term term{.code = slot.positionMask == 0 ? Code::kUniform : Code::kLoad,
                       .detail = static_cast<uint64_t>(index)};
    if (slot.constant != nullptr) {
      term = {Code::kConstant};
      std::memcpy(&term.detail, slot.constant, sizeOf(slot.dtype));
    }
    return formula.add(term);
  };
  const std::vector<LiveRange> spans = liveRanges();
  for (const Pass& pass : std::span(passes_).first(sweep.endPass).subspan(sweep.firstPass)) {
    for (const Operation& operation : pass.operations) {
      std::vector<Formula::Id> operands;
      for (const int32_t input : operation.usedInputs()) operands.push_back(idOf(input));
      const DType from = slots[operation.inputs[0]].dtype;
      Formula::Id& result = ids[operation.output] = operands[0];
      if (operation.op != nullptr) {
        result = record(formula, *operation.op, from, operands, pass.parameters);
      } else if (slots[operation.output].dtype == DType::BOOL) {
        operands.push_back(formula.add({Code::kConstant}));
        result = record(formula, findOpByName("not_equal"), sweep.dtype, operands, {});
      }
      if (spans[operation.output].last >= sweep.endPass)
        formula.add({Code::kStore, {result, -1, -1}, static_cast<uint64_t>(operation.output)});
    }
  }
  formula.isWhole &= std::ranges::count(formula.terms, Code::kStore, &Formula::Term::code) > 0;
}

}  // namespace opnum
