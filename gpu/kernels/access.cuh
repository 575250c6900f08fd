// Reading and writing global memory. Kernels touch it in no other way, so that tests can check it.
#pragma once

#include "gpu/drivers/kernel.h"
#include "gpu/kernels/functors.cuh"

// The tests' emulator defines it to check the access.
#ifndef OPNUM_DEVICE_ADDRESS
#define OPNUM_DEVICE_ADDRESS(address, bytes, alignment) const_cast<std::byte*>(address)
#endif

namespace opnum::gpu {

OPNUM_DEVICE uint64_t threadNumber() { return (uint64_t{blockIdx.x} * blockDim.x) + threadIdx.x; }

template <class T>
OPNUM_DEVICE T* global(const std::byte* address, [[maybe_unused]] int64_t count = 1) {
  return reinterpret_cast<T*>(OPNUM_DEVICE_ADDRESS(address, count * sizeof(T), alignof(T)));
}

template <class T>
OPNUM_DEVICE T as(const Element& element) {
  T value;
  memcpy(&value, element.words, sizeof(T));
  return value;
}

template <class T>
OPNUM_DEVICE Element elementOf(T value) {
  Element element{};
  memcpy(element.words, &value, sizeof(T));
  return element;
}

template <class T>
OPNUM_DEVICE Parameters<LaneOf<T>> parametersAs(const KernelParameters& given) {
  return {{toLane(as<T>(given.values[0])), toLane(as<T>(given.values[1])),
           toLane(as<T>(given.values[2])), toLane(as<T>(given.values[3]))},
          given.condition,
          given.dtype};
}

// convert(), with the hardware's own instructions for float16. They round the same way.
template <class To, class From>
OPNUM_DEVICE To cast(From x) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<From, Float16> && !std::is_same_v<To, Float16>) {
    float wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x.bits));
    return convert<To>(wide);
  } else if constexpr (std::is_same_v<To, Float16> && std::is_arithmetic_v<From>) {
    Float16 half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half.bits) : "f"(conversion::toFloatRoundingToOdd(x)));
    return half;
  } else
#endif
    return convert<To>(x);
}

// What is left of it after a cast to bool or a half. Any other dtype leaves it alone.
template <class T>
OPNUM_DEVICE Scalar<T> roundedTo(DType dtype, T value) {
  if (dtype == DType::FLOAT16) return cast<T>(cast<Float16>(value));
  if (dtype == DType::BFLOAT16) return cast<T>(cast<BFloat16>(value));
  return dtype == DType::BOOL ? cast<T>(cast<Bool>(value)) : value;
}

// visitDType, for the device.
template <class Visitor>
OPNUM_DEVICE auto visitOnDevice(DType type, const Visitor& visitor) {
  switch (type) {
#define OPNUM_ROW(constant, T)                        \
  case DType::constant:                               \
    return branch<static_cast<int>(DType::constant)>( \
        [&] { return visitor(std::type_identity_t<T>{}); });
    OPNUM_ELEMENTS(OPNUM_ROW)
#undef OPNUM_ROW
  }
  __builtin_unreachable();
}

// Each is compiled once, in conversions.cu, and called.
template <class T>
__device__ __attribute__((noinline)) T loadCasting(const std::byte* address, DType dtype);
template <class T>
__device__ __attribute__((noinline)) void storeCasting(std::byte* address, DType dtype, T value);
__device__ __attribute__((noinline)) Element castElement(Element element, DType from, DType to);

template <class T>
OPNUM_DEVICE T load(const std::byte* address, DType dtype) {
  return dtype == kDTypeOf<T> ? *global<T>(address) : loadCasting<T>(address, dtype);
}

template <class T>
OPNUM_DEVICE void store(std::byte* address, DType dtype, T value) {
  if (dtype == kDTypeOf<T>) {
    *global<T>(address) = value;
  } else {
    storeCasting(address, dtype, value);
  }
}

}  // namespace opnum::gpu
