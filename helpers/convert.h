// What a cast means, for one element. Written without branches so that loops over it vectorise.
#pragma once

#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "helpers/elements.h"

#if defined(__CUDACC__) || defined(__HIP__)
#define OPNUM_PORTABLE __host__ __device__ __forceinline__
#else
#define OPNUM_PORTABLE inline __attribute__((always_inline))
#endif

namespace opnum {

// std::bit_cast is not available in device code.
template <class To, class From>
OPNUM_PORTABLE To bitCast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

// Of the 128-bit product.
OPNUM_PORTABLE uint64_t highWordOfProduct(uint64_t a, uint64_t b) {
#ifdef __SPIRV__
  // SPIR-V has no wider integer.
  const uint64_t low = (a & UINT32_MAX) * (b & UINT32_MAX);
  const uint64_t first = ((a >> 32) * (b & UINT32_MAX)) + (low >> 32);
  const uint64_t second = ((a & UINT32_MAX) * (b >> 32)) + (first & UINT32_MAX);
  return ((a >> 32) * (b >> 32)) + (first >> 32) + (second >> 32);
#else
  return static_cast<uint64_t>((static_cast<unsigned __int128>(a) * b) >> 64);
#endif
}

template <class T>
inline constexpr T kLowest = std::numeric_limits<T>::lowest();
template <class T>
inline constexpr T kHighest = std::numeric_limits<T>::max();

namespace conversion {

OPNUM_PORTABLE float widen(BFloat16 x) { return bitCast<float>(uint32_t{x.bits} << 16); }

OPNUM_PORTABLE float widen(Float16 x) {
  const uint32_t magnitude = x.bits & 0x7FFFU;
  const uint32_t rebias = magnitude >= 0x7C00U ? 0x70000000U : 0x38000000U;
  const float subnormal = static_cast<float>(static_cast<int32_t>(magnitude)) * 0x1p-24F;
  const uint32_t bits =
      magnitude < 0x400U ? bitCast<uint32_t>(subnormal) : (magnitude << 13) + rebias;
  return bitCast<float>(bits | ((x.bits & 0x8000U) << 16));
}

// The result is the upper half.
OPNUM_PORTABLE uint32_t roundedToBFloat16(float x) {
  const auto bits = bitCast<uint32_t>(x);
  return x != x ? bits | 0x400000U : bits + 0x7FFFU + ((bits >> 16) & 1U);
}

OPNUM_PORTABLE BFloat16 toBFloat16(float x) {
  return {static_cast<uint16_t>(roundedToBFloat16(x) >> 16)};
}

OPNUM_PORTABLE Float16 toFloat16(float x) {
  const auto bits = bitCast<uint32_t>(x);
  const uint32_t magnitude = bits & 0x7FFFFFFFU;
  const uint32_t normal = (magnitude - 0x38000000U + 0xFFFU + ((bits >> 13) & 1U)) >> 13;
  // A float near 0.5 has the spacing of subnormal halves, so the addition does the rounding.
  const uint32_t subnormal = bitCast<uint32_t>(bitCast<float>(magnitude) + 0.5F) - 0x3F000000U;
  const uint32_t finite = magnitude < 0x38800000U ? subnormal : normal;
  const uint32_t beyond = x != x ? 0x7E00U : 0x7C00U;
  const uint32_t half = magnitude >= 0x47800000U ? beyond : finite;
  return {static_cast<uint16_t>(half | ((bits >> 16) & 0x8000U))};
}

// Rounds toward zero and sets the last bit if anything was lost. A later rounding to fewer bits
// then gives what rounding the original would have.
template <class From>
OPNUM_PORTABLE float toFloatRoundingToOdd(From x) {
  if constexpr (std::is_same_v<From, float> || sizeof(From) <= 2) {
    return static_cast<float>(x);
  } else if constexpr (std::is_same_v<From, double>) {
    const auto nearest = static_cast<float>(x);
    const double back = nearest;
    const uint32_t overshot = (x < 0 ? back < x : back > x) ? 1 : 0;
    const uint32_t inexact = back != x ? 1 : 0;
    return bitCast<float>((bitCast<uint32_t>(nearest) - overshot) | inexact);
  } else if constexpr (sizeof(From) == 4) {
    return toFloatRoundingToOdd(static_cast<double>(x));
  } else {
    // Folding the low 11 bits into a sticky one makes the value exact as a double.
    const From sticky = (x & ~From{0x7FF}) | ((x & 0x7FF) != 0 ? 0x800 : 0);
    const auto rough = static_cast<double>(x);
    const bool isExact = rough < 0x1p53 && rough > -0x1p53;
    return toFloatRoundingToOdd(isExact ? rough : static_cast<double>(sticky));
  }
}

template <class To, class From>
OPNUM_PORTABLE To saturate(From x) {
  constexpr auto kLow = static_cast<From>(kLowest<To>);
  constexpr auto kHigh = static_cast<From>(kHighest<To>);
  const From number = std::is_unsigned_v<To> || x == x ? x : 0;
  const From raised = number > kLow ? number : kLow;
  if constexpr (sizeof(To) < sizeof(From)) {
    using Whole = std::conditional_t<(sizeof(To) < 4), int32_t, To>;
    return static_cast<To>(static_cast<Whole>(raised < kHigh ? raised : kHigh));
  } else {
    // kHigh has rounded up to the first value out of range.
    const auto inRange = static_cast<To>(raised < kHigh ? raised : 0);
    return raised < kHigh ? inRange : kHighest<To>;
  }
}

}  // namespace conversion

// Floats saturate into integers, with NaN as 0. Integers wrap. Narrowing rounds once, to nearest
// even. A complex number gives its real part, except to bool, which looks at both.
template <class To, class From>
OPNUM_PORTABLE To convert(From x) {
  if constexpr (std::is_same_v<From, Bool>) {
    return convert<To>(static_cast<uint8_t>(x.byte != 0));
  } else if constexpr (std::is_same_v<To, From>) {
    return x;
  } else if constexpr (kIsHalfElement<From>) {
    return convert<To>(conversion::widen(x));
  } else if constexpr (kIsComplexElement<From>) {
    if constexpr (kIsComplexElement<To>) {
      return {convert<decltype(To::re)>(x.re), convert<decltype(To::im)>(x.im)};
    } else if constexpr (std::is_same_v<To, Bool>) {
      return {static_cast<uint8_t>((x.re != 0) | (x.im != 0))};
    } else {
      return convert<To>(x.re);
    }
  } else if constexpr (kIsComplexElement<To>) {
    return {convert<decltype(To::re)>(x), 0};
  } else if constexpr (std::is_same_v<To, Bool>) {
    return {static_cast<uint8_t>(x != 0)};
  } else if constexpr (std::is_same_v<To, Float16>) {
    return conversion::toFloat16(conversion::toFloatRoundingToOdd(x));
  } else if constexpr (std::is_same_v<To, BFloat16>) {
    return conversion::toBFloat16(conversion::toFloatRoundingToOdd(x));
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    return conversion::saturate<To>(x);
  } else {
    return static_cast<To>(x);
  }
}

}  // namespace opnum
