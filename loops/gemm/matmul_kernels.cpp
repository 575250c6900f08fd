// A register-tiled matrix product with almost no set-up: for small matrices, and for integers.

#include "loops/elementwise/copy.h"
#include "loops/gemm/matmul_kernel.h"
#include "loops/simd/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/gemm/matmul_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opnum::HWY_NAMESPACE {
namespace {

#include "loops/simd/vocabulary-inl.h"

#include "loops/simd/access-inl.h"

// Sums restart after this many terms, which bounds both the packed panel and the rounding error.
constexpr int64_t kDepthBlock = 256;

// A panel of y: `depth` rows of a tile's width.
struct Panel {
  const std::byte* data;
  int64_t pitch;
  int64_t depth;
  int64_t columns;  // that are real, and not padding
  bool accumulates;
};

// A tile of z is kRows x (kGroup lanes of type V), and stays in registers.
template <class T, class V, int kGroup>
struct Tiles {
  static constexpr int64_t kLanes = Access<V>::kCount;
  static constexpr int64_t kWidth = kLanes * kGroup;
  static constexpr int64_t kSize = sizeof(T);
  static_assert(kWidth * kSize * kDepthBlock <= kMatmulScratchBytes);

  OPNUM_INLINE static V multiplyAdd(V a, V b, V sum) {
    if constexpr (Floating<V>) {
      return fma(a, b, sum);
    } else {
      return a * b + sum;
    }
  }

  template <int kRows>
  OPNUM_INLINE static void tile(std::byte* z, int64_t zRowStep, const std::byte* x,
                                MatrixSteps xSteps, const Panel& panel) {
    V sums[kRows][kGroup];
#pragma GCC unroll 8
    for (int row = 0; row < kRows; ++row) {
      for (int i = 0; i < kGroup; ++i) sums[row][i] = 0;
    }
    for (int64_t k = 0; k < panel.depth; ++k, x += xSteps.column) {
      const T* y = reinterpret_cast<const T*>(panel.data + (k * panel.pitch));
#pragma GCC unroll 8
      for (int row = 0; row < kRows; ++row) {
        V factor = Access<V>::splat(*reinterpret_cast<const T*>(x + (row * xSteps.row)));
        for (int i = 0; i < kGroup; ++i) {
          sums[row][i] = multiplyAdd(factor, Access<V>::load(y + (i * kLanes)), sums[row][i]);
        }
      }
    }
#pragma GCC unroll 8
    for (int row = 0; row < kRows; ++row) {
      T* target = reinterpret_cast<T*>(z + (row * zRowStep));
      if (panel.columns == kWidth && !panel.accumulates) {
        for (int i = 0; i < kGroup; ++i) Access<V>::store(target + (i * kLanes), sums[row][i]);
      } else {
        T values[kWidth];
        for (int i = 0; i < kGroup; ++i) Access<V>::store(values + (i * kLanes), sums[row][i]);
        writeRow(target, values, panel);
      }
    }
  }

  OPNUM_OUTLINE static void writeRow(T* __restrict target, const T* __restrict values,
                                     const Panel& panel) {
    using S = Access<LaneOf<T>>;
    for (int64_t i = 0; i < panel.columns; ++i) {
      S::store(target + i,
               panel.accumulates ? S::load(target + i) + S::load(values + i) : S::load(values + i));
    }
  }

  // Columns [first, end) of the product.
  template <int kRows>
  OPNUM_INLINE static void multiply(const Product& p, int64_t first, int64_t end,
                                    std::byte* scratch) {
    for (int64_t k = 0; k < p.depth; k += kDepthBlock) {
      for (int64_t column = first; column < end; column += kWidth) {
        const Grid y{p.y + (k * p.ySteps.row) + (column * p.ySteps.column), p.ySteps.row,
                     p.ySteps.column};
        Panel panel{y.data, y.rowStep, std::min(kDepthBlock, p.depth - k),
                    std::min(kWidth, end - column), k > 0};
        // Far-apart rows would fight over cache sets, which matters if the panel is used often.
        const bool isScattered = p.rows > 4 * kRows && y.rowStep > 512;
        if (y.columnStep != kSize || panel.columns < kWidth || isScattered) pack(panel, y, scratch);
        std::byte* z = p.z + (column * kSize);
        const std::byte* x = p.x + (k * p.xSteps.column);
        int64_t row = 0;
        for (; row + kRows <= p.rows; row += kRows) {
          tile<kRows>(z + (row * p.zRowStep), p.zRowStep, x + (row * p.xSteps.row), p.xSteps,
                      panel);
        }
        for (; kRows > 4 && row + 4 <= p.rows; row += 4) {
          tile<4>(z + (row * p.zRowStep), p.zRowStep, x + (row * p.xSteps.row), p.xSteps, panel);
        }
        for (; row < p.rows; ++row) {
          tile<1>(z + (row * p.zRowStep), p.zRowStep, x + (row * p.xSteps.row), p.xSteps, panel);
        }
      }
    }
  }

  OPNUM_OUTLINE static void pack(Panel& panel, Grid y, std::byte* scratch) {
    panel.data = scratch;
    panel.pitch = kWidth * kSize;
    if (panel.columns < kWidth) std::memset(scratch, 0, panel.pitch * panel.depth);
    gridCopyFor(kSize)({scratch, panel.pitch, kSize}, y, panel.depth, panel.columns);
  }
};

template <class T>
OPNUM_INLINE void multiply(const Product& p, std::byte* scratch) {
  if constexpr (kIsComplexElement<T>) {
    Tiles<T, Complex<OneVector<decltype(T::re)>>, 1>::template multiply<4>(p, 0, p.columns,
                                                                           scratch);
  } else if constexpr (std::is_integral_v<T> || !OPNUM_HAS_VECTORS) {
    Tiles<T, LaneOf<T>, std::min<int>(32, 64 / sizeof(T))>::template multiply<4>(p, 0, p.columns,
                                                                                 scratch);
  } else {
    using Wide = Tiles<T, TwoVectors<T>, 1>;
    using Narrow = Tiles<T, OneVector<T>, 1>;
    const int64_t rest = p.columns % Wide::kWidth;
    const int64_t split = rest <= Narrow::kWidth ? p.columns - rest : p.columns;
    if (split > 0) Wide::template multiply<4>(p, 0, split, scratch);
    if (split < p.columns) Narrow::template multiply<8>(p, split, p.columns, scratch);
  }
}

template <class T>
void multiplyBatch(const Product& first, int64_t count, const PerOperand<int64_t>& batchSteps,
                   std::byte* scratch) {
  Product product = first;
  for (int64_t i = 0; i < count; ++i) {
    product.z = first.z + (i * batchSteps[0]);
    product.x = first.x + (i * batchSteps[1]);
    product.y = first.y + (i * batchSteps[2]);
    multiply<T>(product, scratch);
  }
}

// Wrapping arithmetic does not care about signs.
template <class T>
struct Unsigned
    : std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>, std::type_identity<T>> {};

constexpr TypeRule kNumbers{kIntegers | kFloats | kComplexes};

MatmulKernel findKernel(DType dtype) {
  return selectByDType<kNumbers>(
      dtype, []<class T>(T) -> MatmulKernel { return multiplyBatch<typename Unsigned<T>::type>; });
}

}  // namespace
}  // namespace opnum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
opnum::MatmulKernel opnum::matmulKernel(DType dtype, int64_t columns) {
  // A row that does not fill its vectors would be padded, which costs more than narrower ones do.
  const int64_t rowBytes = columns * sizeOf(partTypeOf(dtype));
  if (rowBytes <= 32 || rowBytes == 96) return OPNUM_FOR_NARROW_VECTORS(findKernel)(dtype);
  return OPNUM_FOR_CURRENT_TARGET(findKernel)(dtype);
}
#endif
