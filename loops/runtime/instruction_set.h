#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

namespace opnum {

enum class InstructionSet : uint8_t { kUnchosen, kBaseline, kNeon, kAvx2, kAvx512 };

const char* nameOf(InstructionSet set);

// The best that the processor has, but no higher than OPNUM_ISA. Refuses a name it does not know.
InstructionSet chooseInstructionSet();

void setInstructionSet(std::string_view name);

extern std::atomic<InstructionSet> chosenInstructionSet;

inline InstructionSet currentInstructionSet() {
  const InstructionSet set = chosenInstructionSet.load(std::memory_order_relaxed);
  return set != InstructionSet::kUnchosen ? set : chooseInstructionSet();
}

}  // namespace opnum
