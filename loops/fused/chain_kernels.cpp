// The interpreter of chains, and the sums that can end fused code.

#include "loops/fused/chain_kernel.h"
#include "loops/simd/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/fused/chain_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opnum::HWY_NAMESPACE {
namespace {

#include "loops/simd/vocabulary-inl.h"

#include "loops/simd/access-inl.h"

// The running value is one V for each index in I: enough to pay for choosing each link.
template <class T, class V, size_t... I>
OPNUM_INLINE int64_t runLinks(std::span<const Link> links, std::byte* const* slots, int64_t first,
                              int64_t end) {
  constexpr int64_t kLanes = Access<V>::kCount;
  constexpr int64_t kStep = kLanes * sizeof...(I);
  static_assert(kStep * sizeof(T) <= kMaxGranuleBytes);
  V values[sizeof...(I)] = {V(0 * I)...};
  for (; first + kStep <= end; first += kStep) {
    for (const Link& link : links) {
      T* operand = reinterpret_cast<T*>(slots[link.slot]) + (first & link.positionMask);
      switch (link.code) {
        case Link::Code::kLoad:
          ((values[I] = Access<V>::load(operand + (I * kLanes))), ...);
          break;
        case Link::Code::kStore:
          (Access<V>::store(operand + (I * kLanes), values[I]), ...);
          break;
#define OPNUM_ROW(functor)                                                                     \
  case Link::Code::k##functor:                                                                 \
    ((values[I] =                                                                              \
          simdOps::pairwise::functor::op(values[I], Access<V>::load(operand + (I * kLanes)))), \
     ...);                                                                                     \
    break;
          OPNUM_BINARY_LINKS(OPNUM_ROW)
#undef OPNUM_ROW
#define OPNUM_ROW(functor)                                           \
  case Link::Code::k##functor:                                       \
    ((values[I] = simdOps::transform::functor::op(values[I])), ...); \
    break;
          OPNUM_UNARY_LINKS(OPNUM_ROW)
#undef OPNUM_ROW
        default:
          __builtin_unreachable();
      }
    }
  }
  return first;
}

template <class T>
void runChain(std::span<const Link> links, std::byte* const* slots, int64_t first, int64_t end) {
  first = runLinks<T, OneVector<T>, 0, 1, 2, 3, 4, 5, 6, 7>(links, slots, first, end);
  if (first == end) return;
  first = runLinks<T, OneVector<T>, 0>(links, slots, first, end);
  runLinks<T, Scalar<T>, 0>(links, slots, first, end);
}

template <class T>
void sumRuns(std::byte* output, const std::byte* input, int64_t count, double scale) {
  using V = OneVector<T>;
  constexpr int64_t kLanes = Access<V>::kCount;
  constexpr int64_t kVectors = kRunLanes / kLanes;
  T* sums = reinterpret_cast<T*>(output);
  const T* terms = reinterpret_cast<const T*>(input);
  for (int64_t first = 0; first < count; first += kRunLength, sums += kRunLanes) {
    const int64_t end = std::min(first + kRunLength, count);
    V totals[kVectors];
#pragma GCC unroll 8
    for (int64_t i = 0; i < kVectors; ++i) totals[i] = 0;
    int64_t next = first;
    for (; next + kRunLanes <= end; next += kRunLanes) {
#pragma GCC unroll 8
      for (int64_t i = 0; i < kVectors; ++i)
        totals[i] = totals[i] + Access<V>::load(terms + next + (i * kLanes));
    }
#pragma GCC unroll 8
    for (int64_t i = 0; i < kVectors; ++i)
      Access<V>::store(sums + (i * kLanes), totals[i] * static_cast<T>(scale));
    for (int64_t i = 0; next + i < end; ++i) sums[i] += terms[next + i] * static_cast<T>(scale);
  }
}

RunSumKernel findRunSum(DType dtype) {
  return dtype == DType::FLOAT32 ? sumRuns<float> : sumRuns<double>;
}

ChainKernel findKernel(DType dtype) {
  return dtype == DType::FLOAT32 ? runChain<float> : runChain<double>;
}

}  // namespace
}  // namespace opnum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
opnum::ChainKernel opnum::chainKernel(DType dtype) {
  return OPNUM_FOR_CURRENT_TARGET(findKernel)(dtype);
}
opnum::RunSumKernel opnum::runSumKernel(DType dtype) {
  return OPNUM_FOR_CURRENT_TARGET(findRunSum)(dtype);
}
#endif
