// The simdOps functors for CUDA: each thread is one lane of the scalar vocabulary. Compile with
// --fmad=false, so that they give the CPU's bits.
#pragma once

#include <cuda_runtime.h>

#include "ops/catalogue/dispatch.h"
#include "ops/prelude.h"

namespace opnum::cuda {

// The host never calls them, but nvcc tells it their result types only if it could.
#define OPNUM_INLINE __host__ __device__ __forceinline__
#define OPNUM_OUTLINE __host__ __device__ __attribute__((noinline))
#define OPNUM_DEVICE __device__ __forceinline__

// clang-format off
#include "ops/lanes/scalar-inl.h"
#include "ops/simd_ops-inl.h"
// clang-format on

}  // namespace opnum::cuda
