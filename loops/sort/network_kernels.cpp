// Batcher's merge exchange (Knuth, algorithm 5.2.2M), whose comparisons do not depend on the words.

#include <bit>

#include "loops/simd/prelude.h"
#include "loops/sort/network_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/sort/network_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opnum::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Word>
HWY_INLINE void orderRows(Word* first, Word* second) {
  const hn::ScalableTag<Word> tag;
#pragma GCC unroll 4
  for (size_t i = 0; i < kNetworkRowBytes / sizeof(Word); i += hn::MaxLanes(tag)) {
    const auto a = hn::Load(tag, first + i);
    const auto b = hn::Load(tag, second + i);
    hn::Store(hn::Min(a, b), tag, first + i);
    hn::Store(hn::Max(a, b), tag, second + i);
  }
}

template <class Word>
void sortColumns(std::byte* rows, int64_t count) {
  const auto rowAt = [rows](int64_t i) {
    return reinterpret_cast<Word*>(rows + (i * kNetworkRowBytes));
  };
  const auto top = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(count - 1)));
  for (int64_t run = top; run > 0; run /= 2) {
    for (int64_t reach = top, start = 0, distance = run; distance > 0; reach /= 2) {
      // Every second run of rows, which is those whose index has that bit as `start` has it.
      for (int64_t i = start; i + distance < count; i = (((i | run) + 1) & ~run) | start)
        orderRows(rowAt(i), rowAt(i + distance));
      distance = reach - run;
      start = run;
    }
  }
}

NetworkKernel findKernel(int64_t wordSize) {
  if (wordSize == 2) return sortColumns<uint16_t>;
  return wordSize == 4 ? sortColumns<uint32_t> : sortColumns<uint64_t>;
}

}  // namespace
}  // namespace opnum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
opnum::NetworkKernel opnum::networkKernel(int64_t wordSize) {
  return OPNUM_FOR_CURRENT_TARGET(findKernel)(wordSize);
}
#endif
