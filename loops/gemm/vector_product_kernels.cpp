// A matrix times a vector. It waits for memory, so each kernel reads a few long runs at a time.

#include "loops/gemm/matmul_kernel.h"
#include "loops/simd/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/gemm/vector_product_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opnum::HWY_NAMESPACE {
namespace {

#include "loops/simd/vocabulary-inl.h"

#include "loops/simd/access-inl.h"

template <class T>
struct VectorProducts {
  using V = OneVector<T>;
  using S = Scalar<T>;
  static constexpr int64_t kLanes = Access<V>::kCount;
  // A dot product has this many partial sums on every instruction set.
  static constexpr int64_t kSums = 64 / sizeof(T);
  static constexpr int64_t kGroup = kSums / kLanes;
  // Each partial sum restarts after this many terms, which bounds the rounding error.
  static constexpr int64_t kTerms = 256;

  OPNUM_INLINE static const T* at(const std::byte* first, int64_t index, int64_t step) {
    return reinterpret_cast<const T*>(first + (index * step));
  }

  OPNUM_INLINE static T addUp(const V (&sums)[kGroup]) {
    T values[kSums];
#pragma GCC unroll 16
    for (int i = 0; i < kGroup; ++i) Access<V>::store(values + (i * kLanes), sums[i]);
#pragma GCC unroll 4
    for (int half = kSums / 2; half > 0; half /= 2) {
#pragma GCC unroll 8
      for (int i = 0; i < half; ++i) values[i] += values[i + half];
    }
    return values[0];
  }

  template <int kRows>
  OPNUM_INLINE static void dotsOf(const VectorProduct& p, int64_t firstRow) {
    const T* vector = at(p.vector, 0, 0);
    const int64_t whole = p.depth - (p.depth % kSums);
    const T* rows[kRows];
    S totals[kRows];
#pragma GCC unroll 4
    for (int row = 0; row < kRows; ++row) {
      rows[row] = at(p.matrix, firstRow + row, p.steps.row);
      totals[row] = 0;
    }
    for (int64_t k = 0; k < whole;) {
      V sums[kRows][kGroup];
#pragma GCC unroll 64
      for (int i = 0; i < kRows * kGroup; ++i) sums[i / kGroup][i % kGroup] = 0;
      for (const int64_t end = std::min(whole, k + (kTerms * kSums)); k < end; k += kSums) {
#pragma GCC unroll 16
        for (int i = 0; i < kGroup; ++i) {
          V factor = Access<V>::load(vector + k + (i * kLanes));
#pragma GCC unroll 4
          for (int row = 0; row < kRows; ++row)
            sums[row][i] = fma(Access<V>::load(rows[row] + k + (i * kLanes)), factor, sums[row][i]);
        }
      }
#pragma GCC unroll 4
      for (int row = 0; row < kRows; ++row) totals[row] = totals[row] + S(addUp(sums[row]));
    }
    for (int64_t k = whole; k < p.depth; ++k) {
#pragma GCC unroll 4
      for (int row = 0; row < kRows; ++row)
        totals[row] = fma(S(rows[row][k]), S(vector[k]), totals[row]);
    }
#pragma GCC unroll 4
    for (int row = 0; row < kRows; ++row)
      *reinterpret_cast<T*>(p.z + ((firstRow + row) * p.zStep)) = totals[row].value;
  }

  static void dots(const VectorProduct& p, std::byte* /*scratch*/) {
    int64_t row = 0;
    for (; row + 4 <= p.length; row += 4) dotsOf<4>(p, row);
    for (; row < p.length; ++row) dotsOf<1>(p, row);
  }

  // Adds that many scaled columns to sums [first, end), as far as whole lanes reach.
  template <class Lane, int kColumns>
  OPNUM_INLINE static int64_t addColumns(const VectorProduct& p, int64_t k, T* sums, int64_t first,
                                         int64_t end) {
    constexpr int64_t kCount = Access<Lane>::kCount;
    Lane factors[kColumns];
    const T* columns[kColumns];
#pragma GCC unroll 8
    for (int i = 0; i < kColumns; ++i) {
      factors[i] = Access<Lane>::splat(*at(p.vector, k + i, p.vectorStep));
      columns[i] = at(p.matrix, k + i, p.steps.column);
    }
    for (; first + kCount <= end; first += kCount) {
      Lane sum = Access<Lane>::load(sums + first);
#pragma GCC unroll 8
      for (int i = 0; i < kColumns; ++i)
        sum = fma(Access<Lane>::load(columns[i] + first), factors[i], sum);
      Access<Lane>::store(sums + first, sum);
    }
    return first;
  }

  template <int kColumns>
  OPNUM_INLINE static void addColumns(const VectorProduct& p, int64_t k, T* sums) {
    const int64_t done = addColumns<V, kColumns>(p, k, sums, 0, p.length);
    if (done < p.length) addColumns<S, kColumns>(p, k, sums, done, p.length);
  }

  static void scaledColumns(const VectorProduct& whole, std::byte* scratch) {
    constexpr int64_t kPiece = (16 << 10) / sizeof(T);
    static_assert(kPiece * sizeof(T) <= kMatmulScratchBytes);
    T* sums = reinterpret_cast<T*>(scratch);
    for (int64_t first = 0; first < whole.length; first += kPiece) {
      const VectorProduct p = whole.part(first, kPiece);
      for (int64_t k = 0; k < p.depth;) {
        const int64_t end = std::min(p.depth, k + kTerms);
        std::fill_n(sums, p.length, 0);
        for (; k + 8 <= end; k += 8) addColumns<8>(p, k, sums);
        for (; k < end; ++k) addColumns<1>(p, k, sums);
        for (int64_t i = 0; i < p.length; ++i) {
          T& z = *reinterpret_cast<T*>(p.z + (i * p.zStep));
          z = end > kTerms ? z + sums[i] : sums[i];
        }
      }
    }
  }

  static constexpr VectorProductKernels kKernels{dots, scaledColumns};
};

VectorProductKernels findKernels(DType dtype) {
  return dtype == DType::FLOAT32 ? VectorProducts<float>::kKernels
                                 : VectorProducts<double>::kKernels;
}

}  // namespace
}  // namespace opnum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
opnum::VectorProductKernels opnum::vectorProductKernels(DType dtype) {
  return OPNUM_FOR_CURRENT_TARGET(findKernels)(dtype);
}
#endif
