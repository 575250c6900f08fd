#include "loops/runtime/instruction_set.h"

#include <array>
#include <cstdlib>

#include "helpers/error.h"
#include "helpers/lasting.h"
#include "loops/simd/targets.h"

namespace opnum {
namespace {

constexpr std::array kBestFirst = {InstructionSet::kAvx512, InstructionSet::kAvx2,
                                   InstructionSet::kNeon, InstructionSet::kBaseline};

bool isAvailable(InstructionSet set) {
#ifdef __aarch64__
  return set == InstructionSet::kNeon;
#else
  const int64_t targets = lastingNumber([] { return hwy::SupportedTargets() & HWY_TARGETS; });
  if (set == InstructionSet::kAvx512) return (targets & HWY_AVX3) != 0;
  if (set == InstructionSet::kAvx2) return (targets & HWY_AVX2) != 0;
  return set == InstructionSet::kBaseline;
#endif
}

InstructionSet named(std::string_view name, std::string_view source) {
  for (const InstructionSet set : kBestFirst) {
    if (name == nameOf(set)) return set;
  }
  fail(OPNUM_INVALID_ARGUMENT, source, " is '", name, "'; use avx512, avx2, neon or baseline");
}

}  // namespace

std::atomic<InstructionSet> chosenInstructionSet{InstructionSet::kUnchosen};

const char* nameOf(InstructionSet set) {
  constexpr std::array kNames = {"", "baseline", "neon", "avx2", "avx512"};
  return kNames[static_cast<size_t>(set)];
}

InstructionSet chooseInstructionSet() {
  const char* name = std::getenv("OPNUM_ISA");
  const InstructionSet ceiling =
      name != nullptr && *name != 0 ? named(name, "OPNUM_ISA") : kBestFirst[0];
  InstructionSet choice = InstructionSet::kUnchosen;
  for (const InstructionSet set : kBestFirst) {
    if (!isAvailable(set)) continue;
    choice = set;
    if (set <= ceiling) break;
  }
  chosenInstructionSet = choice;
  return choice;
}

void setInstructionSet(std::string_view name) {
  const InstructionSet set = named(name, "the instruction set");
  if (!isAvailable(set)) fail(OPNUM_UNSUPPORTED, "this processor cannot run ", name);
  chosenInstructionSet = set;
}

}  // namespace opnum
