// What gpu/kernels/functors.cuh asks of a vendor. The kernels are compiled as HIP, which is CUDA's
// dialect without NVIDIA's headers, and which clang can compile for SPIR-V. It is included first.
#pragma once

// NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's and SPIR-V's names

#include <cstddef>
#include <cstdint>

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __forceinline__ inline __attribute__((always_inline))
#define OPNUM_IN_SPACE(number) __attribute__((address_space(number)))

#define OPNUM_KERNEL(threads) __attribute__((global)) void
// The arguments are in a buffer, since OpenCL promises only 1,024 bytes of parameters.
#define OPNUM_ARGUMENTS(Type) \
  const Type &arguments, [[maybe_unused]] OPNUM_IN_SPACE(3) uint4 *dynamicShared

// The device's overloads of the C library's functions, which <cmath> must find declared. Those of
// float are constexpr there, and so serve both sides.
#define OPNUM_ON_DEVICE(name) \
  __device__ __forceinline__ double name(double x) { return __builtin_##name(x); }
OPNUM_ON_DEVICE(ceil)
OPNUM_ON_DEVICE(fabs)
OPNUM_ON_DEVICE(floor)
OPNUM_ON_DEVICE(rint)
OPNUM_ON_DEVICE(sqrt)
OPNUM_ON_DEVICE(trunc)
#undef OPNUM_ON_DEVICE

__device__ __forceinline__ double copysign(double x, double y) { return __builtin_copysign(x, y); }
__device__ __forceinline__ double fma(double x, double y, double z) {
  return __builtin_fma(x, y, z);
}
// OpenCL's is exact, which SPIR-V's own remainder need not be.
__device__ __attribute__((const)) double __spirv_ocl_fmod(double x, double y);
__device__ __forceinline__ double fmod(double x, double y) { return __spirv_ocl_fmod(x, y); }
__device__ __forceinline__ void* memcpy(void* to, const void* from, size_t bytes) {
  return __builtin_memcpy(to, from, bytes);
}

struct alignas(8) uint2 {
  unsigned x, y;
};

struct alignas(16) uint4 {
  unsigned x, y, z, w;
};

// The host's side of a kernel must find this declared, though nothing here calls it.
struct dim3 {
  unsigned x, y, z;
};
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, size_t, void*);

// The translator turns calls of these into SPIR-V's instructions.
__device__ __attribute__((const)) uint64_t __spirv_BuiltInLocalInvocationId(int axis);
__device__ __attribute__((const)) uint64_t __spirv_BuiltInWorkgroupId(int axis);
__device__ __attribute__((const)) uint64_t __spirv_BuiltInWorkgroupSize(int axis);
__device__ void __spirv_ControlBarrier(int scope, int memoryScope, int semantics);
__device__ uint64_t __spirv_AtomicUMin(OPNUM_IN_SPACE(1) uint64_t*, int, int, uint64_t);
__device__ uint64_t __spirv_AtomicUMax(OPNUM_IN_SPACE(1) uint64_t*, int, int, uint64_t);

namespace opnum::gpu {

inline constexpr bool kHasWarps = false;
inline constexpr int kDeviceScope = 1;
inline constexpr int kBlockScope = 2;

struct Coordinate {
  unsigned x;
};

#define threadIdx \
  Coordinate { static_cast<unsigned>(__spirv_BuiltInLocalInvocationId(0)) }
#define blockIdx \
  Coordinate { static_cast<unsigned>(__spirv_BuiltInWorkgroupId(0)) }
#define blockDim \
  Coordinate { static_cast<unsigned>(__spirv_BuiltInWorkgroupSize(0)) }

__device__ __forceinline__ void __syncthreads() {
  constexpr int kOrdersSharedMemory = 0x110;
  __spirv_ControlBarrier(kBlockScope, kBlockScope, kOrdersSharedMemory);
}

// OpenCL promises no warps of 32. Every thread of the block must call.
template <class T>
__device__ __forceinline__ T __shfl_xor_sync(unsigned /*mask*/, T value, int bits) {
  __shared__ T posted[512];
  posted[threadIdx.x] = value;
  __syncthreads();
  const T other = posted[threadIdx.x ^ bits];
  __syncthreads();
  return other;
}

// Only a C cast may change an address space.
__device__ __forceinline__ void atomicMin(unsigned long long* target, unsigned long long value) {
  __spirv_AtomicUMin((OPNUM_IN_SPACE(1) uint64_t*)target, kDeviceScope, 0, value);
}

__device__ __forceinline__ void atomicMax(unsigned long long* target, unsigned long long value) {
  __spirv_AtomicUMax((OPNUM_IN_SPACE(1) uint64_t*)target, kDeviceScope, 0, value);
}

template <class T>
__device__ __forceinline__ T* sharedAs(OPNUM_IN_SPACE(3) uint4* shared) {
  return (T*)shared;
}

// It stays a function of its own, which spirv_module.cpp knows by this name and can leave out.
template <int kNumber, class Body>
__device__ __attribute__((noinline)) auto branch(const Body& body) {
  return body();
}

}  // namespace opnum::gpu

// NOLINTEND(bugprone-reserved-identifier)
