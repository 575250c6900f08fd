// BLAS's routines over our own products and threads, for any strides. How work is cut up follows
// from the shapes alone, so no result depends on the thread count.
#pragma once

#include "loops/cpu_backend.h"
#include "loops/linalg/column_kernel.h"
#include "loops/linalg/matrix.h"

namespace opnum {

// Of a square matrix. The rest is never read.
template <class T>
struct Triangle {
  Matrix<T> matrix;
  bool isUpper;
  bool hasUnitDiagonal;

  [[nodiscard]] Triangle transposed() const {
    return {matrix.transposed(), !isUpper, hasUnitDiagonal};
  }
  [[nodiscard]] Triangle part(int64_t first, int64_t size) const {
    return {matrix.part(first, first, size, size), isUpper, hasUnitDiagonal};
  }
};

// A vector is a matrix of one column. What is written is contiguous along one axis, and apart from
// what is read. With a beta of 0, its old elements do not count.
template <class T>
class Blas {
 public:
  explicit Blas(const Backend& backend)
      : backend_(static_cast<const CpuBackend&>(backend)),
        kernels_(columnKernels(sizeof(RealOf<T>), kIsComplex<T>)) {}

  [[nodiscard]] const CpuBackend& backend() const { return backend_; }
  [[nodiscard]] const ColumnKernels& kernels() const { return kernels_; }

  void copy(Matrix<T> from, Matrix<T> to) const;
  void scale(T factor, Matrix<T> x) const;
  static void setIdentity(Matrix<T> x);
  static void clearAboveDiagonal(Matrix<T> x);

  // y = alpha a x + beta y
  void gemv(T alpha, Matrix<T> a, Matrix<T> x, T beta, Matrix<T> y) const;

  // The same from the lower triangle of a Hermitian a, which is column-major.
  void hemv(T alpha, Matrix<T> a, Matrix<T> x, T beta, Matrix<T> y) const;

  // c = alpha a b + beta c
  void gemm(T alpha, Matrix<T> a, Matrix<T> b, T beta, Matrix<T> c) const;

  // The same for c's lower triangle. Unlike BLAS's gemmt, it also changes parts of the other.
  void gemmLower(T alpha, Matrix<T> a, Matrix<T> b, T beta, Matrix<T> c) const;

  // b = alpha a b
  void trmm(T alpha, Triangle<T> a, Matrix<T> b) const;

  // b = inverse(a) b
  void trsm(Triangle<T> a, Matrix<T> b) const;

 private:
  [[nodiscard]] bool tryCombining(T alpha, const Matrix<T>& a, const Matrix<T>& b, T beta,
                                  const Matrix<T>& c) const;
  void multiplyAsContraction(T alpha, Matrix<T> a, Matrix<T> b, T beta, Matrix<T> c) const;
  void substitute(Triangle<T> a, Matrix<T> b) const;

  const CpuBackend& backend_;
  const ColumnKernels& kernels_;
};

#define OPNUM_ROW(T, letter) extern template class Blas<T>;
OPNUM_MATRIX_ELEMENTS(OPNUM_ROW)
#undef OPNUM_ROW

}  // namespace opnum
