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

#include "loops/gemm/ending-inl.h"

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
    if (block.begunRows != nullptr) {
#pragma GCC unroll 24
      for (int i = 0; i < kRows * kVectors; ++i) {
        const auto* begun = reinterpret_cast<const T*>(block.begunRows[firstRow + (i / kVectors)]);
        sums[i / kVectors][i % kVectors] = Access<V>::load(begun + columns.z[i % kVectors]);
      }
    }
    const int64_t yRowStep = block.yRowStep;
    const std::byte* y = columns.y[0];
    const int64_t* last = block.depthOffsets + block.depth;
    const int64_t fetchStep = kRows * block.fetchedBytes;
    const std::byte* fetched =
        fetchStep == 0
            ? y
            : addressAhead(y, block.depth * (yRowStep + (firstRow * block.fetchedBytes)));
#pragma GCC unroll 2
    for (const int64_t* offset = block.depthOffsets; offset != last; ++offset, y += yRowStep) {
      // Panels come from the L2 cache.
      if constexpr (kIsPanel) {
        prefetch(y, 8 * kVectors * kVectorBytes, kVectors * kVectorBytes);
        prefetch<2>(fetched, 0, kVectors * kVectorBytes / 2);
        fetched = addressAhead(fetched, fetchStep);
      }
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
    if (kVectors == 1 && block.columns < kLanes) {
      writeTile<true>(block, columns, firstRow, sums);
    } else {
      writeTile<false>(block, columns, firstRow, sums);
    }
  }

  template <bool kIsPartial, int kRows, int kVectors>
  OPNUM_INLINE static void writeTile(const ContractionBlock& block, const Columns& columns,
                                     int64_t firstRow, V (&sums)[kRows][kVectors]) {
    const auto forEachSum = [&](const auto& visit) OPNUM_INLINE_LAMBDA {
#pragma GCC unroll 24
      for (int i = 0; i < kRows * kVectors; ++i)
        visit(sums[i / kVectors][i % kVectors], firstRow + (i / kVectors), columns.z[i % kVectors]);
    };
    const auto load = [&](const std::byte* row, int64_t column) OPNUM_INLINE_LAMBDA {
      const T* from = reinterpret_cast<const T*>(row) + column;
      return kIsPartial ? loadPart(from, block.columns) : Access<V>::load(from);
    };
    // All loads come first, since the last two vectors may overlap.
    if (block.accumulates) {
      forEachSum([&](V& sum, int64_t row, int64_t column)
                     OPNUM_INLINE_LAMBDA { sum = load(block.zRows[row], column) + sum; });
    }
    if (block.ending != nullptr) {
      applyEnding<T, V>(
          *block.ending, forEachSum, load,
          [&](int64_t row) OPNUM_INLINE_LAMBDA { return block.zRows[row]; },
          [&](int64_t row) OPNUM_INLINE_LAMBDA { return block.addendRows[row]; });
    }
    // A store could alias these, which would then be loaded again.
    T* rows[kRows];
    int64_t places[kVectors];
#pragma GCC unroll 8
    for (int row = 0; row < kRows; ++row)
      rows[row] = reinterpret_cast<T*>(block.zRows[firstRow + row]);
#pragma GCC unroll 8
    for (int i = 0; i < kVectors; ++i) places[i] = columns.z[i];
#pragma GCC unroll 24
    for (int i = 0; i < kRows * kVectors; ++i) {
      T* to = rows[i / kVectors] + places[i % kVectors];
      const V sum = sums[i / kVectors][i % kVectors];
      kIsPartial ? storePart(to, sum, block.columns) : Access<V>::store(to, sum);
    }
  }

  template <class Lane>
  OPNUM_INLINE static int64_t endWholeLanes(T* zRow, const std::byte* addendRow, int64_t first,
                                            int64_t end, const BoundEnding& ending) {
    for (constexpr int64_t kCount = Access<Lane>::kCount; first + kCount <= end; first += kCount) {
      Lane sum = Access<Lane>::load(zRow + first);
      applyEnding<T, Lane>(
          ending, [&](const auto& visit) OPNUM_INLINE_LAMBDA { visit(sum, 0, first); },
          [](const std::byte* row, int64_t column) OPNUM_INLINE_LAMBDA {
            return Access<Lane>::load(reinterpret_cast<const T*>(row) + column);
          },
          [&](int64_t /*row*/) OPNUM_INLINE_LAMBDA { return zRow; },
          [&](int64_t /*row*/) OPNUM_INLINE_LAMBDA { return addendRow; });
      Access<Lane>::store(zRow + first, sum);
    }
    return first;
  }

  static void end(std::byte* zRow, const std::byte* addendRow, int64_t first, int64_t count,
                  const BoundEnding& given) {
    const BoundEnding ending = given;
    T* sums = reinterpret_cast<T*>(zRow);
    const int64_t done = endWholeLanes<V>(sums, addendRow, first, first + count, ending);
    endWholeLanes<Scalar<T>>(sums, addendRow, done, first + count, ending);
  }

  OPNUM_INLINE static V loadPart(const T* from, int64_t count) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
    const hn::ScalableTag<T> tag;
    return V::of(hn::MaskedLoad(hn::FirstN(tag, count), tag, from));
#else
    T values[kLanes] = {};
    std::copy_n(from, count, values);
    return Access<V>::load(values);
#endif
  }

  OPNUM_INLINE static void storePart(T* to, V sum, int64_t count) {
#if HWY_TARGET == HWY_AVX3
    const hn::ScalableTag<T> tag;
    hn::BlendedStore(sum.parts[0], hn::FirstN(tag, count), tag, to);
#else
    // AMD's masked stores are slow, so it goes in pieces whose sizes are powers of 2.
    T values[kLanes];
    Access<V>::store(values, sum);
#pragma GCC unroll 4
    for (int64_t piece = kLanes / 2; piece > 0; piece /= 2) {
      const int64_t done = count & -(2 * piece);
      if ((count & piece) != 0) std::memcpy(to + done, values + done, piece * sizeof(T));
    }
#endif
  }

  static void pack(std::byte* to, int64_t panelStep, const std::byte* y, int64_t yRowStep,
                   int64_t rows, int64_t panels) {
    constexpr int64_t kPanelBytes = kPanelVectors * kVectorBytes;
    for (; panels > 0; --panels, to += panelStep, y += kPanelBytes) {
      for (int64_t row = 0; row < rows; ++row) {
        prefetch<2>(y, (row + rows) * yRowStep, kPanelBytes);
#pragma GCC unroll 4
        for (int64_t i = 0; i < kPanelVectors; ++i) {
          Access<V>::store(
              reinterpret_cast<T*>(to + (row * kPanelBytes)) + (i * kLanes),
              Access<V>::load(reinterpret_cast<const T*>(y + (row * yRowStep)) + (i * kLanes)));
        }
      }
    }
  }

  template <int kVectors, bool kIsPanel>
  OPNUM_INLINE static void tilesDown(const ContractionBlock& block, const Columns& columns) {
    constexpr int kRows = std::min(kSums / kVectors, 8);
    int64_t row = 0;
    // Tiles of 4 and 3 keep the multipliers busy, where one of 6 and one of 1 or 2 would not.
    for (; row + kRows <= block.rows; row += kRows) {
      if (kRows == 6 && (block.rows - row == 7 || block.rows - row == 8)) break;
      tile<kRows, kVectors, kIsPanel>(block, columns, row);
    }
    if constexpr (kRows > 4) {
      for (; row + 4 <= block.rows && block.rows - row != 5; row += 4)
        tile<4, kVectors, kIsPanel>(block, columns, row);
    }
    if constexpr (kRows > 3) {
      for (; row + 3 <= block.rows; row += 3) tile<3, kVectors, false>(block, columns, row);
    }
    if constexpr (kRows > 2) {
      for (; row + 2 <= block.rows; row += 2) tile<2, kVectors, false>(block, columns, row);
    }
    for (; row < block.rows; ++row) tile<1, kVectors, false>(block, columns, row);
  }

  static void multiply(const ContractionBlock& block) {
    const VectorColumns vectors{block.columns, kLanes};
    // Few rows need more columns to hide the latency of their sums.
    const int64_t usual = block.rows == 1 ? kWidestTile : (block.rows <= 3 ? 4 : kPanelVectors);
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

  static constexpr ContractionKernel kKernel{multiply, end, pack, kLanes, kPanelVectors};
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
