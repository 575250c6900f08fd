// Highway's vqsort, from its headers, so that no package has to carry Highway's libraries.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "loops/simd/prelude.h"
#include "loops/sort/quicksort_kernel.h"

#define VQSORT_ONLY_STATIC 1
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/sort/quicksort_kernels.cpp"
#include <hwy/foreach_target.h>
// These come after it.
#include <hwy/contrib/sort/traits-inl.h>
#include <hwy/contrib/sort/traits128-inl.h>
#include <hwy/contrib/sort/vqsort-inl.h>

HWY_BEFORE_NAMESPACE();
namespace opnum::HWY_NAMESPACE {
namespace {

template <class Word>
void sortLine(void* words, int64_t count) {
// Without real vectors vqsort is slower than this. With sanitizers, it takes minutes to compile.
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128 || defined(OPNUM_SANITIZED)
  std::sort(static_cast<Word*>(words), static_cast<Word*>(words) + count);
#else
  namespace hn = hwy::HWY_NAMESPACE;
  constexpr bool kIsWide = sizeof(Word) == 16;
  using Lane = std::conditional_t<kIsWide, uint64_t, Word>;
  using Order = std::conditional_t<kIsWide, hn::detail::Traits128<hn::detail::OrderAscending128>,
                                   hn::detail::TraitsLane<hn::detail::OrderAscending<Lane> > >;
  alignas(64) std::array<Lane, 8192 / sizeof(Lane)> buffer;
  hn::Sort(hn::SortTag<Lane>(), hn::detail::SharedTraits<Order>(), static_cast<Lane*>(words),
           count * (kIsWide ? 2 : 1), buffer.data());
#endif
}

QuicksortKernel findKernel(int64_t wordSize) {
  if (wordSize == 2) return sortLine<uint16_t>;
  if (wordSize == 4) return sortLine<uint32_t>;
  return wordSize == 8 ? sortLine<uint64_t> : sortLine<Word128>;
}

}  // namespace
}  // namespace opnum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
opnum::QuicksortKernel opnum::quicksortKernel(int64_t wordSize) {
  return OPNUM_FOR_CURRENT_TARGET(findKernel)(wordSize);
}

// What Highway's headers leave to its libraries. They abort only for vectors of over 512 bits.
void hwy::Abort(const char* /*file*/, int /*line*/, const char* /*format*/, ...) { std::abort(); }

#if HWY_MAJOR == 1 && HWY_MINOR == 0 && HWY_PATCH < 5
// The pivots' seed need not be secret: bad pivots only lead to a heap sort.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
void hwy::Sorter::Fill24Bytes(const void* keys, size_t count, void* seed) {
  const std::array<uint64_t, 3> words = {reinterpret_cast<uintptr_t>(keys) * 0x9E3779B97F4A7C15,
                                         count * 0xBF58476D1CE4E5B9, 0x94D049BB133111EB};
  std::memcpy(seed, words.data(), sizeof(words));
}
#endif
#endif
