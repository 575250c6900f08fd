// Sums of short rows. What must be added in order is transposed, so that each row has a lane.

#include <algorithm>
#include <bit>

#include "loops/reduce/row_sum_kernel.h"
#include "loops/simd/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/reduce/row_sum_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opnum::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128 || HWY_TARGET == HWY_AVX3
const RowSumKernels* findKernels(DType /*dtype*/) { return nullptr; }
#else

#include "loops/simd/transpose-inl.h"

// By halves, as the groups merge.
template <class Tag>
HWY_INLINE double sumOfLanes(Tag /*tag*/, hn::Vec<Tag> lanes) {
  if constexpr (hn::MaxLanes(Tag()) == 2) {
    return hn::GetLane(hn::Add(lanes, hn::Shuffle01(lanes)));
  } else {
    const hn::Half<Tag> half;
    return sumOfLanes(half, hn::Add(hn::LowerHalf(half, lanes), hn::UpperHalf(half, lanes)));
  }
}

template <class T>
struct RowSums {
  using Tag = hn::ScalableTag<T>;
  using WideTag = hn::ScalableTag<double>;
  using V = hn::Vec<Tag>;
  using Wide = hn::Vec<WideTag>;
  static constexpr int64_t kSize = sizeof(T);
  static constexpr int64_t kLanes = hn::MaxLanes(Tag());
  static constexpr int64_t kWideLanes = hn::MaxLanes(WideTag());
  static constexpr int64_t kPerBlock = 16 / kSize;
  static constexpr int64_t kSets = kRowsSummedTogether / kLanes;

  static HWY_INLINE void widen(V sums, Wide* to) {
    if constexpr (std::is_same_v<T, double>) {
      to[0] = sums;
    } else {
      const hn::Half<Tag> half;
      to[0] = hn::PromoteTo(WideTag(), hn::LowerHalf(half, sums));
      to[1] = hn::PromoteTo(WideTag(), hn::UpperHalf(half, sums));
    }
  }

  using Groups = Wide[kFoldColumns / kWideLanes];

  static HWY_INLINE void foldBlock(const T* row, int64_t length, int64_t lookAhead, Groups& wide) {
    constexpr int64_t kVectors = kFoldColumns / kLanes;
    V groups[kVectors];
#pragma GCC unroll 16
    for (int64_t i = 0; i < kVectors; ++i) groups[i] = hn::LoadU(Tag(), row + (i * kLanes));
    if (lookAhead != 0) prefetch(row, lookAhead, 2 * kFoldColumns * kSize);
    for (int64_t first = kFoldColumns; first < length; first += kFoldColumns) {
      if (lookAhead != 0) prefetch(row + first + kFoldColumns, lookAhead, kFoldColumns * kSize);
#pragma GCC unroll 16
      for (int64_t i = 0; i < kVectors; ++i)
        groups[i] = hn::Add(groups[i], hn::LoadU(Tag(), row + first + (i * kLanes)));
    }
#pragma GCC unroll 16
    for (int64_t i = 0; i < kVectors; ++i) widen(groups[i], wide + (i * kLanes / kWideLanes));
  }

  // Merges the blocks pairwise, as a binary counter carries.
  static void foldBlocks(const T* row, int64_t length, int64_t lookAhead, Groups& wide) {
    constexpr int64_t kBlock = kFoldRows * kFoldColumns;
    if (length <= kBlock) return foldBlock(row, length, lookAhead, wide);
    const auto first = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(length - 1)));
    Groups later;
    foldBlocks(row, first, lookAhead, wide);
    foldBlocks(row + first, length - first, lookAhead, later);
#pragma GCC unroll 16
    for (int64_t i = 0; i < kFoldColumns / kWideLanes; ++i) wide[i] = hn::Add(wide[i], later[i]);
  }

  static HWY_INLINE double sumOfGroups(const T* row, int64_t length, int64_t lookAhead) {
    Groups wide;
    if (length <= kFoldRows * kFoldColumns) {
      foldBlock(row, length, lookAhead, wide);
    } else {
      Groups merged;
      foldBlocks(row, length, lookAhead, merged);
      std::copy_n(merged, kFoldColumns / kWideLanes, wide);
    }
#pragma GCC unroll 4
    for (int64_t half = kFoldColumns / kWideLanes / 2; half > 0; half /= 2) {
#pragma GCC unroll 8
      for (int64_t i = 0; i < half; ++i) wide[i] = hn::Add(wide[i], wide[i + half]);
    }
    return sumOfLanes(WideTag(), wide[0]);
  }

  // Of the 16 bytes of each row at `x`, all but the first `skipped` elements.
  static HWY_INLINE void addColumns(const std::byte* x, int64_t step, int64_t skipped,
                                    V (&sums)[kSets]) {
#pragma GCC unroll 8
    for (int64_t set = 0; set < kSets; ++set) {
      V columns[kPerBlock];
      loadTransposed(Tag(), x + (set * kLanes * step), step, columns);
#pragma GCC unroll 4
      for (int64_t i = 0; i < kPerBlock; ++i) {
        if (i >= skipped) sums[set] = hn::Add(sums[set], columns[i]);
      }
    }
  }

  // Adds one block, of columns [first, end), to each row's total.
  static HWY_INLINE void addBlock(const std::byte* x, int64_t step, int64_t first, int64_t end,
                                  int64_t lookAhead, bool hasTotals, double* totals) {
    V sums[kSets];
#pragma GCC unroll 8
    for (V& sum : sums) sum = hn::Set(Tag(), -T{0});
    for (; first + kPerBlock <= end; first += kPerBlock) {
      if (lookAhead != 0)
        prefetch(x, lookAhead + (first * kSize * kRowsSummedTogether), 16 * kRowsSummedTogether);
      addColumns(x + (first * kSize), step, 0, sums);
    }
    if (first < end)
      addColumns(x + ((end - kPerBlock) * kSize), step, kPerBlock - (end - first), sums);
    Wide wide[kRowsSummedTogether / kWideLanes];
#pragma GCC unroll 8
    for (int64_t set = 0; set < kSets; ++set) widen(sums[set], wide + (set * kLanes / kWideLanes));
#pragma GCC unroll 8
    for (const Wide& sum : wide) {
      hn::StoreU(hasTotals ? hn::Add(hn::LoadU(WideTag(), totals), sum) : sum, WideTag(), totals);
      totals += kWideLanes;
    }
  }

  static void run(const SummedRows& given, double* sums) {
    const SummedRows rows = given;
    const int64_t grouped = rows.groupedLength;
    for (int64_t next = 0; next < rows.count; next += kRowsSummedTogether) {
      // The last rows step back to fit.
      const int64_t row = std::min(next, rows.count - kRowsSummedTogether);
      const std::byte* x = rows.x + (row * rows.xStep);
      for (int64_t i = 0; i < kRowsSummedTogether && grouped > 0; ++i) {
        sums[row + i] =
            sumOfGroups(reinterpret_cast<const T*>(x + (i * rows.xStep)), grouped, rows.lookAhead);
      }
      // There are at most three blocks, for which this is the order of a pairwise merge too.
      for (int64_t first = grouped; first < rows.length; first += kFoldRows) {
        addBlock(x, rows.xStep, first, std::min(first + kFoldRows, rows.length),
                 grouped > 0 ? 0 : rows.lookAhead, first > 0, sums + row);
      }
    }
  }

  static void sumGroups(const std::byte* x, int64_t length, int64_t lookAhead, double* sums) {
    Groups wide;
    foldBlocks(reinterpret_cast<const T*>(x), length, lookAhead, wide);
    for (int64_t i = 0; i < kFoldColumns / kWideLanes; ++i)
      hn::StoreU(wide[i], WideTag(), sums + (i * kWideLanes));
  }

  static constexpr RowSumKernels kKernels{run, sumGroups};
};

const RowSumKernels* findKernels(DType dtype) {
  return dtype == DType::FLOAT32 ? &RowSums<float>::kKernels : &RowSums<double>::kKernels;
}

#endif

}  // namespace
}  // namespace opnum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
const opnum::RowSumKernels* opnum::rowSumKernels(DType dtype) {
  return OPNUM_FOR_NARROW_VECTORS(findKernels)(dtype);
}
#endif
