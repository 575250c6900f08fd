// Include this before any Highway header. It limits the targets that are compiled to AVX-512, AVX2
// and a portable baseline on x86-64, and to NEON on AArch64.
#pragma once

#ifdef __aarch64__
#define HWY_COMPILE_ONLY_STATIC
#else
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_EMU128 | HWY_SCALAR))
#endif

// Highway's later versions found that these miscompile its emulated vectors too.
#if !defined(__clang__) && __GNUC__ < 14
#define HWY_BROKEN_EMU128 1
#endif

#include <hwy/targets.h>

#include "loops/runtime/instruction_set.h"

// Picks the current instruction set's version of a function in namespace HWY_NAMESPACE.
#define OPNUM_FOR_CURRENT_TARGET(function)                    \
  forCurrentTarget<decltype(&HWY_STATIC_DISPATCH(function))>( \
      HWY_CHOOSE_AVX3(function), HWY_CHOOSE_AVX2(function), &HWY_STATIC_DISPATCH(function))

// The same, but with AVX2's in place of AVX-512's.
#define OPNUM_FOR_NARROW_VECTORS(function)                    \
  forCurrentTarget<decltype(&HWY_STATIC_DISPATCH(function))>( \
      HWY_CHOOSE_AVX2(function), HWY_CHOOSE_AVX2(function), &HWY_STATIC_DISPATCH(function))

namespace opnum {

template <class Function>
Function forCurrentTarget(Function avx512, Function avx2, Function always) {
  const InstructionSet set = currentInstructionSet();
  if (set == InstructionSet::kAvx512 && avx512 != nullptr) return avx512;
  return set == InstructionSet::kAvx2 && avx2 != nullptr ? avx2 : always;
}

}  // namespace opnum
