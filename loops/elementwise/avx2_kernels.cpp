// Ops whose generic loops spend most of their time on AVX2 in moving lanes between the halves of a
// vector: comparisons of floats, and basic arithmetic on complex numbers. The bits are the same.

#include "loops/elementwise/avx2_kernel.h"
#include "loops/simd/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/elementwise/avx2_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opnum::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_AVX2

#include "loops/simd/vocabulary-inl.h"

// Calls work(x, y, first) for each granule of that many parts.
template <class T, int64_t kGranule, class Work>
OPNUM_INLINE void forEachGranule(const KernelArguments& arguments, int64_t count,
                                 const Work& work) {
  const auto* x = reinterpret_cast<const T*>(arguments.inputs[0]);
  const auto* y = reinterpret_cast<const T*>(arguments.inputs[1]);
  const auto masks = arguments.positionMasks;
  for (int64_t first = 0; first < count; first += kGranule)
    work(x + (first & masks[0]), y + (first & masks[1]), first);
}

// Each mask gives a few bits, and all of those become bytes at once.
template <class Op, class T>
void compare(const KernelArguments& arguments, int64_t count) {
  using V = OneVector<T>;
  const hn::ScalableTag<uint8_t> byteTag;
  auto* output = reinterpret_cast<uint8_t*>(arguments.output);
  forEachGranule<T, kMaxGranule>(
      arguments, count, [&](const T* x, const T* y, int64_t first) OPNUM_INLINE_LAMBDA {
        uint64_t bits = 0;
#pragma GCC unroll 8
        for (size_t i = 0; i < kMaxGranule; i += V::kCount) {
          uint8_t some[8];
          hn::StoreMaskBits(typename V::Tag(), Op::op(V::load(x + i), V::load(y + i)).parts[0],
                            some);
          bits |= uint64_t{some[0]} << i;
        }
        const auto mask = hn::LoadMaskBits(byteTag, reinterpret_cast<const uint8_t*>(&bits));
        hn::StoreU(hn::IfThenElseZero(mask, hn::Set(byteTag, 1)), byteTag, output + first);
      });
}

// Of numbers whose parts lie side by side.
struct ComplexProduct {
  template <class V>
  OPNUM_INLINE static V op(V x, V y) {
    const auto straight = hn::Mul(hn::DupEven(x.parts[0]), y.parts[0]);
    const auto crossed =
        hn::Mul(hn::DupOdd(x.parts[0]), hn::Reverse2(typename V::Tag(), y.parts[0]));
    return V::of(hn::OddEven(hn::Add(straight, crossed), hn::Sub(straight, crossed)));
  }
};

template <class Op, class T>
void combineParts(const KernelArguments& arguments, int64_t count) {
  using V = OneVector<T>;
  T* output = reinterpret_cast<T*>(arguments.output);
  forEachGranule<T, 2 * V::kCount>(
      arguments, 2 * count, [&](const T* x, const T* y, int64_t first) OPNUM_INLINE_LAMBDA {
        Op::op(V::load(x), V::load(y)).store(output + first);
        Op::op(V::load(x + V::kCount), V::load(y + V::kCount)).store(output + first + V::kCount);
      });
}

template <class T>
Kernel kernelOf(const OpInfo& op, DType dtype) {
  const std::string_view functor = op.functor;
  if (kindOf(dtype) == Kind::kComplex) {
    Kernel kernel{nullptr, OneVector<T>::kCount, 2, dtype, dtype};
    if (functor == "Add") kernel.function = combineParts<simdOps::pairwise::Add, T>;
    if (functor == "Subtract") kernel.function = combineParts<simdOps::pairwise::Subtract, T>;
    if (functor == "Multiply") kernel.function = combineParts<ComplexProduct, T>;
    return kernel;
  }
  Kernel kernel{nullptr, kMaxGranule, 2, dtype, DType::BOOL};
  if (functor == "LessThan") kernel.function = compare<simdOps::pairwise::LessThan, T>;
  if (functor == "LessThanOrEqual")
    kernel.function = compare<simdOps::pairwise::LessThanOrEqual, T>;
  if (functor == "GreaterThan") kernel.function = compare<simdOps::pairwise::GreaterThan, T>;
  if (functor == "GreaterThanOrEqual")
    kernel.function = compare<simdOps::pairwise::GreaterThanOrEqual, T>;
  if (functor == "EqualTo") kernel.function = compare<simdOps::pairwise::EqualTo, T>;
  if (functor == "NotEqualTo") kernel.function = compare<simdOps::pairwise::NotEqualTo, T>;
  return kernel;
}

Kernel findKernel(const OpInfo& op, DType dtype) {
  return partTypeOf(dtype) == DType::FLOAT32 ? kernelOf<float>(op, dtype)
                                             : kernelOf<double>(op, dtype);
}

#else
Kernel findKernel(const OpInfo& /*op*/, DType /*dtype*/) { return {}; }
#endif

}  // namespace
}  // namespace opnum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
opnum::Kernel opnum::avx2Kernel(const OpInfo& op, DType computeType) {
  return OPNUM_FOR_CURRENT_TARGET(findKernel)(op, computeType);
}
#endif
