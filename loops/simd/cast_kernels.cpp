// Kernels for the casts among all dtypes: loops over convert(), and hardware float16 conversions.

#include "loops/simd/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/simd/cast_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opnum::HWY_NAMESPACE {
namespace {

template <class To, class From>
HWY_INLINE void castGranule(To* to, const From* from) {
  constexpr bool kHasFloat16 = std::is_same_v<From, Float16> || std::is_same_v<To, Float16>;
  if constexpr (kHasFloat16 && !std::is_same_v<From, float> && !std::is_same_v<To, float> &&
                !kIsComplexElement<From>) {
    // Through floats, to use the instructions below.
    float floats[kMaxGranule];
    if constexpr (std::is_arithmetic_v<From>) {
      for (int i = 0; i < kMaxGranule; ++i) floats[i] = conversion::toFloatRoundingToOdd(from[i]);
    } else {
      castGranule(floats, from);
    }
    castGranule(to, floats);
  } else {
    OPNUM_INDEPENDENT_ITERATIONS
    for (int i = 0; i < kMaxGranule; ++i) to[i] = convert<To>(from[i]);
  }
}

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::ScalableTag<float>;
using HalfTag = hn::Rebind<hwy::float16_t, FloatTag>;
using HalfBitsTag = hn::Rebind<uint16_t, FloatTag>;

template <>
HWY_INLINE void castGranule(float* to, const Float16* from) {
  for (size_t i = 0; i < kMaxGranule; i += hn::Lanes(FloatTag())) {
    const auto bits = hn::LoadU(HalfBitsTag(), &from[i].bits);
    hn::StoreU(hn::PromoteTo(FloatTag(), hn::BitCast(HalfTag(), bits)), FloatTag(), to + i);
  }
}

template <>
HWY_INLINE void castGranule(Float16* to, const float* from) {
  for (size_t i = 0; i < kMaxGranule; i += hn::Lanes(FloatTag())) {
    const auto halves = hn::DemoteTo(HalfTag(), hn::LoadU(FloatTag(), from + i));
    hn::StoreU(hn::BitCast(HalfBitsTag(), halves), HalfBitsTag(), &to[i].bits);
  }
}
#endif

template <class To, class From>
void cast(const KernelArguments& arguments, int64_t count) {
  const auto* from = reinterpret_cast<const From*>(arguments.inputs[0]);
  const int64_t step = kMaxGranule & arguments.positionMasks[0];
  auto* to = reinterpret_cast<To*>(arguments.output);
  for (const To* end = to + count; to != end; to += kMaxGranule, from += step)
    castGranule(to, from);
}

// Words, so that NaN payloads and bool bytes stay as they are.
template <size_t kBytes>
using WordOf = std::conditional_t<kBytes == 16, Complex128,
                                  hwy::UnsignedFromSize<std::min<size_t>(kBytes, 8)>>;

template <class To, class From>
Kernel kernelFor() {
  Kernel kernel{nullptr, kMaxGranule, 1, kDTypeOf<From>, kDTypeOf<To>};
  constexpr bool kAreIntegers = std::is_integral_v<To> && std::is_integral_v<From>;
  if constexpr (std::is_same_v<To, From> || (kAreIntegers && sizeof(To) == sizeof(From))) {
    kernel.function = cast<WordOf<sizeof(To)>, WordOf<sizeof(To)>>;
  } else {
    kernel.function = cast<To, From>;
  }
  return kernel;
}

template <class From>
Kernel kernelFrom(DType to) {
  switch (to) {
#define OPNUM_ROW(constant, To) \
  case DType::constant:         \
    return kernelFor<To, From>();
    OPNUM_ELEMENTS(OPNUM_ROW)
#undef OPNUM_ROW
  }
  __builtin_unreachable();
}

Kernel findKernel(DType from, DType to) {
  switch (from) {
#define OPNUM_ROW(constant, From) \
  case DType::constant:           \
    return kernelFrom<From>(to);
    OPNUM_ELEMENTS(OPNUM_ROW)
#undef OPNUM_ROW
  }
  __builtin_unreachable();
}

}  // namespace
}  // namespace opnum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
opnum::Kernel opnum::castKernel(DType from, DType to) {
  return OPNUM_FOR_CURRENT_TARGET(findKernel)(from, to);
}
#endif
