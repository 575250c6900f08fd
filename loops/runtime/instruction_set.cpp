#include "loops/runtime/instruction_set.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <array>
#include <cstdlib>

#include "helpers/error.h"
#include "helpers/lasting.h"
#include "loops/simd/targets.h"

namespace opnum {
namespace {

constexpr std::array kBestFirst = {InstructionSet::kAvx512, InstructionSet::kAvx2,
                                   InstructionSet::kNeon, InstructionSet::kBaseline};

#ifdef __aarch64__
bool isAvailable(InstructionSet set) { return set == InstructionSet::kNeon; }
#else
bool hasAll(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

// GCC 12's __builtin_cpu_supports knows only Intel's and AMD's processors.
int64_t supportedTargets() {
  constexpr unsigned kSavesYmm = 0x6;
  constexpr unsigned kSavesZmm = 0xE0;
  unsigned a = 0;
  unsigned b = 0;
  unsigned c = 0;
  unsigned d = 0;
  if (__get_cpuid(1, &a, &b, &c, &d) == 0 || !hasAll(c, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C))
    return 0;
  unsigned saved = 0;  // the registers that the system keeps for each thread
  asm volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
  if (__get_cpuid_count(7, 0, &a, &b, &c, &d) == 0 || !hasAll(saved, kSavesYmm) ||
      !hasAll(b, bit_AVX2 | bit_BMI | bit_BMI2))
    return 0;
  const bool hasAvx512 =
      hasAll(saved, kSavesZmm) &&
      hasAll(b, bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL);
  return hasAvx512 ? HWY_AVX3 | HWY_AVX2 : HWY_AVX2;
}

bool isAvailable(InstructionSet set) {
  const int64_t targets = lastingNumber([] { return supportedTargets() & HWY_TARGETS; });
  if (set == InstructionSet::kAvx512) return (targets & HWY_AVX3) != 0;
  if (set == InstructionSet::kAvx2) return (targets & HWY_AVX2) != 0;
  return set == InstructionSet::kBaseline;
}
#endif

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
