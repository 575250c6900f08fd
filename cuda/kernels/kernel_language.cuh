// What gpu/kernels/functors.cuh asks of a vendor.
#pragma once

#include <cuda_runtime.h>

#include "gpu/drivers/kernel.h"

#define OPNUM_KERNEL(threads) __global__ void __launch_bounds__(threads)

namespace opnum::gpu {

// The tests' emulator has its own.
#ifndef OPNUM_ARGUMENTS
#define OPNUM_TAKE_BRANCH(number)
#define OPNUM_ARGUMENTS(Type) const __grid_constant__ Type arguments
extern __shared__ Element dynamicShared[];
#endif

inline constexpr bool kHasWarps = true;

template <class T>
__device__ __forceinline__ T* sharedAs(void* shared) {
  return static_cast<T*>(shared);
}

template <int kNumber, class Body>
__device__ __forceinline__ auto branch(const Body& body) {
  OPNUM_TAKE_BRANCH(kNumber);
  return body();
}

}  // namespace opnum::gpu
