// Kernels of contractions.

#include "loops/gemm/contraction_kernel.h"
#include "loops/simd/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/gemm/contraction_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opnum::HWY_NAMESPACE {
namespace {

#include "loops/simd/vocabulary-inl.h"

#include "loops/simd/access-inl.h"

// Three quarters of the vector registers.
constexpr int kSums = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM ? 24 : 12;
constexpr int kPanelVectors = kSums / 6;
constexpr int kWidestTile = 8;

template <class T>
struct Contraction {
  using V = OneVector<T>;
  static constexpr int64_t kLanes = Access<V>::kCount;
  static constexpr int64_t kVectorBytes = kLanes * sizeof(T);

  // Where each vector of a tile starts: in y, and among z's columns.
  struct Columns {
    const std::byte* y[kWidestTile];
    int64_t z[kWidestTile];
  };

  // kIsPanel: the vectors follow each other in y, which frees address registers.
  template <int kRows, int kVectors, bool kIsPanel>
  OPNUM_OUTLINE static void tile(const ContractionBlock& block, const Columns& columns,
                                 int64_t firstRow) {
    V sums[kRows][kVectors];
    const std::byte* x[kRows];
#pragma GCC unroll 8
    for (int row = 0; row < kRows; ++row) {
      x[row] = block.xRows[firstRow + row];
      if (kIsPanel && firstRow + row + kRows < block.listedRows)
        prefetch<2>(block.xRows[firstRow + row + kRows], block.depthOffsets[0], 2 * kCacheLine);
      // The end of this tile of z, and the next tile, arrive while the sums are formed.
      const T* z = reinterpret_cast<const T*>(block.zRows[firstRow + row]) + columns.z[0];
      if (kIsPanel) prefetch<2>(z, (kVectors * kVectorBytes) - 1, (kVectors * kVectorBytes) + 1);
#pragma GCC unroll 8
      for (int i = 0; i < kVectors; ++i) sums[row][i] = 0;
    }
    const int64_t yRowStep = block.yRowStep;
    const std::byte* y = columns.y[0];
    const int64_t* end = block.depthOffsets + block.depth;
#pragma GCC unroll 2
    for (const int64_t* offset = block.depthOffsets; offset != end; ++offset, y += yRowStep) {
      // A panel for the widest vectors is larger than the L1 cache.
      if constexpr (kIsPanel && kVectorBytes == kCacheLine)
        prefetch(y, 8 * kVectors * kVectorBytes, kVectors * kVectorBytes);
      V factors[kVectors];
#pragma GCC unroll 8
      for (int i = 0; i < kVectors; ++i) {
        factors[i] = Access<V>::load(reinterpret_cast<const T*>(
            y + (kIsPanel ? i * kVectorBytes : columns.y[i] - columns.y[0])));
      }
#pragma GCC unroll 8
      for (int row = 0; row < kRows; ++row) {
        V element = Access<V>::splat(*reinterpret_cast<const T*>(x[row] + *offset));
#pragma GCC unroll 8
        for (int i = 0; i < kVectors; ++i) sums[row][i] = fma(element, factors[i], sums[row][i]);
      }
    }
#pragma GCC unroll 8
    for (int row = 0; row < kRows; ++row) {
      T* z = reinterpret_cast<T*>(block.zRows[firstRow + row]);
      if (kVectors == 1 && block.columns < kLanes) {
        writePart(block, z, sums[row][0]);
        continue;
      }
      // All loads come first, since the last two vectors may overlap.
      if (block.accumulates) {
#pragma GCC unroll 8
        for (int i = 0; i < kVectors; ++i)
          sums[row][i] = Access<V>::load(z + columns.z[i]) + sums[row][i];
      }
#pragma GCC unroll 8
      for (int i = 0; i < kVectors; ++i) Access<V>::store(z + columns.z[i], sums[row][i]);
    }
  }

  OPNUM_INLINE static void writePart(const ContractionBlock& block, T* z, V sum) {
#if HWY_TARGET == HWY_AVX3
    const hn::ScalableTag<T> tag;
    const auto used = hn::FirstN(tag, block.columns);
    if (block.accumulates) sum = V::of(hn::MaskedLoad(used, tag, z)) + sum;
    hn::BlendedStore(sum.parts[0], used, tag, z);
#else
    T values[kLanes];
    Access<V>::store(values, sum);
#pragma GCC unroll 1
    for (int64_t i = 0; i < block.columns; ++i)
      z[i] = block.accumulates ? z[i] + values[i] : values[i];
#endif
  }

  template <int kVectors, bool kIsPanel>
  OPNUM_INLINE static void tilesDown(const ContractionBlock& block, const Columns& columns) {
    constexpr int kRows = std::min(kSums / kVectors, 8);
    int64_t row = 0;
    // Two tiles of 4 keep the multipliers busy, where one of 6 and one of 2 would not.
    for (; row + kRows <= block.rows && (kRows != 6 || block.rows - row != 8); row += kRows)
      tile<kRows, kVectors, kIsPanel>(block, columns, row);
    if constexpr (kRows > 4) {
      for (; row + 4 <= block.rows; row += 4) tile<4, kVectors, kIsPanel>(block, columns, row);
    }
    if constexpr (kRows > 2) {
      for (; row + 2 <= block.rows; row += 2) tile<2, kVectors, false>(block, columns, row);
    }
    for (; row < block.rows; ++row) tile<1, kVectors, false>(block, columns, row);
  }

  static void multiply(const ContractionBlock& block) {
    const VectorColumns vectors{block.columns, kLanes};
    // Few rows need more columns to hide the latency of their sums.
    const int64_t usual = block.rows == 1 ? kWidestTile : (block.rows == 2 ? 4 : kPanelVectors);
    for (int64_t first = block.firstVector, width = 0; first < block.endVector; first += width) {
      const int64_t left = block.endVector - first;
      width =
          left >= usual && left != usual + 1 ? usual : std::min<int64_t>(left == 5 ? 3 : left, 4);
      Columns columns;
      bool isPanel = true;
      for (int64_t i = 0; i < width; ++i) {
        const int64_t packed = first + i - block.firstVector;
        const int64_t column = vectors.firstColumn(first + i);
        columns.z[i] = column - block.firstColumn;
        columns.y[i] =
            block.y + (block.yPanelStep == 0 ? column * int64_t{sizeof(T)}
                                             : (packed / kPanelVectors * block.yPanelStep) +
                                                   (packed % kPanelVectors * kVectorBytes));
        isPanel &= columns.y[i] == columns.y[0] + (i * kVectorBytes);
      }
      if (width == kPanelVectors && isPanel) {
        tilesDown<kPanelVectors, true>(block, columns);
      } else if (width == kWidestTile) {
        tile<1, kWidestTile, false>(block, columns, 0);
      } else {
        (width > 2 ? (width == 4 ? anyTilesDown<4> : anyTilesDown<3>)
                   : (width == 2 ? anyTilesDown<2> : anyTilesDown<1>))(block, columns);
      }
    }
  }

  template <int kVectors>
  static void anyTilesDown(const ContractionBlock& block, const Columns& columns) {
    tilesDown<kVectors, false>(block, columns);
  }

  static constexpr ContractionKernel kKernel{multiply, kLanes, kPanelVectors};
};

ContractionKernel findKernel(DType dtype) {
  return dtype == DType::FLOAT32 ? Contraction<float>::kKernel : Contraction<double>::kKernel;
}

}  // namespace
}  // namespace opnum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
opnum::ContractionKernel opnum::contractionKernel(DType dtype, int64_t columns) {
  // Lanes beyond the last column are wasted, and narrower vectors have fewer of them.
  const int64_t halves = divideUp(columns * sizeOf(dtype), 32);
  if (halves == 1 || (halves % 2 == 1 && halves <= 5 && cacheParameters().splitsWideVectors))
    return OPNUM_FOR_NARROW_VECTORS(findKernel)(dtype);
  return OPNUM_FOR_CURRENT_TARGET(findKernel)(dtype);
}
#endif
