// The simdOps functors for CUDA: each thread is one lane of the scalar vocabulary. Compile with
// --fmad=false, so that they give the CPU's bits.
#pragma once

#include "ops/dispatch.h"
#include "ops/prelude.h"

namespace opnum::cuda {

#define OPNUM_INLINE __device__ __forceinline__
#define OPNUM_OUTLINE __device__ __noinline__

// clang-format off
#include "ops/lanes/scalar-inl.h"
#include "ops/simd_ops-inl.h"
// clang-format on

}  // namespace opnum::cuda
