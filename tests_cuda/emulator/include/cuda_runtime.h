// The part of CUDA that opnum uses, for a host compiler. machine.h tells what the emulator checks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <source_location>

// NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's names

#define CUDART_VERSION 12000
#define __host__
#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(threads)
// A block runs on one host thread.
#define __shared__ thread_local

struct dim3 {
  explicit dim3(unsigned first = 1) : x(first) {}
  unsigned x;
};

struct alignas(8) uint2 {
  unsigned x, y;
};

struct alignas(16) uint4 {
  unsigned x, y, z, w;
};

enum cudaError_t {
  cudaSuccess = 0,
  cudaErrorInvalidValue = 1,
  cudaErrorMemoryAllocation = 2,
  cudaErrorInitializationError = 3,
  cudaErrorInvalidConfiguration = 9,
  cudaErrorNoDevice = 100,
  cudaErrorInvalidDevice = 101,
  cudaErrorNoKernelImageForDevice = 209,
  cudaErrorInvalidResourceHandle = 400,
  cudaErrorLaunchFailure = 719,
};

enum cudaMemcpyKind { cudaMemcpyHostToDevice = 1, cudaMemcpyDeviceToHost = 2 };
enum cudaMemoryType {
  cudaMemoryTypeUnregistered = 0,
  cudaMemoryTypeDevice = 2,
  cudaMemoryTypeManaged = 3
};
enum cudaMemAllocationType { cudaMemAllocationTypePinned = 1 };
enum cudaMemLocationType { cudaMemLocationTypeDevice = 1 };
enum cudaDeviceAttr {
  cudaDevAttrComputeCapabilityMajor = 75,
  cudaDevAttrMemoryPoolsSupported = 115
};
enum cudaMemPoolAttr { cudaMemPoolAttrReleaseThreshold = 4 };

using cudaStream_t = struct CUstream_st*;
using cudaEvent_t = struct CUevent_st*;
using cudaMemPool_t = struct CUmemPoolHandle_st*;

#define cudaStreamLegacy (reinterpret_cast<cudaStream_t>(1))
#define cudaStreamPerThread (reinterpret_cast<cudaStream_t>(2))
inline constexpr unsigned cudaStreamNonBlocking = 1;
inline constexpr unsigned cudaEventDisableTiming = 2;

struct cudaDeviceProp {
  char name[256];
  size_t totalGlobalMem;
  int major;
  int minor;
};

struct cudaPointerAttributes {
  cudaMemoryType type;
  int device;
};

struct cudaMemPoolProps {
  cudaMemAllocationType allocType;
  struct {
    cudaMemLocationType type;
    int id;
  } location;
};

const char* cudaGetErrorString(cudaError_t status);
cudaError_t cudaGetLastError();
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device);
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaDeviceSynchronize();

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaEventDestroy(cudaEvent_t event);

cudaError_t cudaMemGetInfo(size_t* freeBytes, size_t* totalBytes);
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties);
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value);
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t keptBytes);
cudaError_t cudaMalloc(void** memory, size_t bytes);
cudaError_t cudaMallocFromPoolAsync(void** memory, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream);
cudaError_t cudaFree(void* memory);
cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream);
cudaError_t cudaMemsetAsync(void* memory, int byte, size_t bytes, cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind direction,
                            cudaStream_t stream);
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer);

namespace emulator {

// Where the host keeps those bytes of device memory. It is a fault if they are not all allocated
// on the device that is at work, or are misaligned.
std::byte* access(const void* address, size_t bytes, size_t alignment);

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work);

// What the lane `source` of this warp passes.
uint64_t shuffle(unsigned mask, uint64_t bits, unsigned source);

template <class T>
T shuffleValue(unsigned mask, T value, unsigned source) {
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof(T));
  bits = shuffle(mask, bits, source);
  __builtin_memcpy(&value, &bits, sizeof(T));
  return value;
}

void takeBranch(int number);

}  // namespace emulator

#define OPNUM_DEVICE_ADDRESS(address, bytes, alignment) emulator::access(address, bytes, alignment)

#define OPNUM_TAKE_BRANCH(number) emulator::takeBranch(number)

#define OPNUM_ARGUMENTS(Type) const Type &arguments, [[maybe_unused]] void *dynamicShared

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                             size_t sharedBytes, cudaStream_t stream);

extern dim3 threadIdx;
extern dim3 blockIdx;
extern dim3 blockDim;

void __syncthreads(std::source_location site = std::source_location::current());

template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned distance) {
  const unsigned lane = threadIdx.x % 32;
  return emulator::shuffleValue(mask, value, lane + distance < 32 ? lane + distance : lane);
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int bits) {
  return emulator::shuffleValue(mask, value, (threadIdx.x % 32) ^ bits);
}

// Only one thread runs at a time.
inline void atomicMin(unsigned long long* target, unsigned long long value) {
  if (value < *target) *target = value;
}

inline void atomicMax(unsigned long long* target, unsigned long long value) {
  if (value > *target) *target = value;
}

// NOLINTEND(bugprone-reserved-identifier)
