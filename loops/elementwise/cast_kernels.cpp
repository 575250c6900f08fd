// Kernels for the casts among all dtypes: loops over convert(), and vector code for the busiest.

#include "loops/simd/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/elementwise/cast_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opnum::HWY_NAMESPACE {
namespace {

template <class T>
concept NarrowInteger = std::is_integral_v<T> && sizeof(T) < 4;

// The compiler's own loops for these are several times longer.
#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::ScalableTag<float>;
using WordTag = hn::ScalableTag<int32_t>;
using HalfTag = hn::Rebind<hwy::float16_t, FloatTag>;
using HalfBitsTag = hn::Rebind<uint16_t, FloatTag>;

HWY_INLINE auto loadFloats(const Float16* from) {
  return hn::PromoteTo(FloatTag(), hn::BitCast(HalfTag(), hn::LoadU(HalfBitsTag(), &from->bits)));
}

HWY_INLINE auto loadFloats(const BFloat16* from) {
  return hn::BitCast(FloatTag(), hn::ShiftLeft<16>(hn::PromoteTo(
                                     WordTag(), hn::LoadU(HalfBitsTag(), &from->bits))));
}

template <NarrowInteger T>
HWY_INLINE auto loadFloats(const T* from) {
  return hn::ConvertTo(FloatTag(),
                       hn::PromoteTo(WordTag(), hn::LoadU(hn::Rebind<T, FloatTag>(), from)));
}

HWY_INLINE auto loadFloats(const float* from) { return hn::LoadU(FloatTag(), from); }

HWY_INLINE void storeFloats(float* to, hn::Vec<FloatTag> floats) {
  hn::StoreU(floats, FloatTag(), to);
}

HWY_INLINE void storeFloats(Float16* to, hn::Vec<FloatTag> floats) {
  hn::StoreU(hn::BitCast(HalfBitsTag(), hn::DemoteTo(HalfTag(), floats)), HalfBitsTag(), &to->bits);
}

// Demoting saturates, so the bound need only keep the number within an int32.
template <NarrowInteger T>
HWY_INLINE void storeFloats(T* to, hn::Vec<FloatTag> floats) {
  const auto numbers = hn::IfThenElseZero(hn::Eq(floats, floats), floats);
  const auto words = hn::ConvertTo(WordTag(), hn::Min(numbers, hn::Set(FloatTag(), kHighest<T>)));
  const hn::Rebind<T, FloatTag> narrowTag;
  hn::StoreU(hn::DemoteTo(narrowTag, words), narrowTag, to);
}

// A float holds each of these sources exactly. Integers must wrap into each other, not saturate.
template <class To, class From>
  requires(!(std::is_integral_v<To> && std::is_integral_v<From>) &&
           requires(To* to, const From* from) { storeFloats(to, loadFloats(from)); })
HWY_INLINE void castGranule(To* to, const From* from) {
#pragma GCC unroll 8
  for (size_t i = 0; i < kMaxGranule; i += hn::MaxLanes(FloatTag()))
    storeFloats(to + i, loadFloats(from + i));
}
#endif

template <class To, class From>
HWY_INLINE void castGranule(To* to, const From* from) {
  constexpr bool kHasFloat16 = std::is_same_v<From, Float16> || std::is_same_v<To, Float16>;
  if constexpr (kHasFloat16 && !std::is_same_v<From, float> && !std::is_same_v<To, float> &&
                !kIsComplexElement<From>) {
    // Through floats, to use the instructions above.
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
