// The simdOps functors for a GPU: each thread is one lane of the scalar vocabulary. Compiled
// without contraction into fma, they give the CPU's bits.
#pragma once

// Kernels are written in CUDA's dialect. Each vendor has a header of this name, which gives it and:
//
//   OPNUM_KERNEL(threads)   begins a kernel whose blocks have at most that many
//   OPNUM_ARGUMENTS(Type)   its parameters, which bring `arguments` and `dynamicShared` into scope
//   sharedAs<T>(dynamicShared)  an ordinary pointer to that memory
//   branch<number>(body)    calls `body`, as one case of a switch: see Branches
//   kHasWarps               whether a shuffle is cheaper than shared memory
#include <kernel_language.cuh>

#include "ops/catalogue/dispatch.h"
#include "ops/prelude.h"

namespace opnum::gpu {

// The host never calls them, but nvcc tells it their result types only if it could.
#define OPNUM_INLINE __host__ __device__ __forceinline__
#define OPNUM_OUTLINE __host__ __device__ __attribute__((noinline))
#define OPNUM_DEVICE __device__ __forceinline__

// clang-format off
#include "ops/lanes/scalar-inl.h"
#include "ops/simd_ops-inl.h"
// clang-format on

}  // namespace opnum::gpu
