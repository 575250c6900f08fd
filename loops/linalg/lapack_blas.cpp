// What LAPACK calls, under Fortran's names. The routines that take none of the time come from the
// reference BLAS.

#include <algorithm>
#include <cstring>
#include <string_view>

#include "loops/linalg/lapack.h"
#include "loops/runtime/threads.h"

namespace opnum {
namespace {

// LAPACK has no argument for a context, so its BLAS finds the backend here.
constinit thread_local const Backend* lapackBackend = nullptr;

using Int = const int32_t*;
using Letter = const char*;

bool is(Letter given, char capital) { return (*given & ~0x20) == capital; }

template <class T>
struct Fortran {
  using Real = RealOf<T>;
  static constexpr int32_t kShortVector = 8;

  static Blas<T> blas() { return Blas<T>(*lapackBackend); }

  // Of that shape once it has been transposed, or conjugated too, as the letter says.
  static Matrix<T> matrix(T* data, int64_t rows, int64_t columns, Int stride, Letter how = "N") {
    if (is(how, 'N')) return Matrix<T>::columnMajor(data, rows, columns, *stride);
    const auto stored = Matrix<T>::columnMajor(data, columns, rows, *stride);
    return is(how, 'C') ? stored.adjoint() : stored.transposed();
  }

  static Matrix<T> vector(T* data, int64_t count, Int stride) {
    return {*stride < 0 ? data - ((count - 1) * *stride) : data, count, 1, *stride, 1};
  }

  static void gemv(Letter how, Int m, Int n, T alpha, T* a, Int lda, T* x, Int incx, T beta, T* y,
                   Int incy) {
    if (*m == 0 || *n == 0) return;
    const auto [rows, columns] = is(how, 'N') ? std::pair(*m, *n) : std::pair(*n, *m);
    blas().gemv(alpha, matrix(a, rows, columns, lda, how), vector(x, columns, incx), beta,
                vector(y, rows, incy));
  }

  static void hemv(Letter uplo, Int n, T alpha, T* a, Int lda, T* x, Int incx, T beta, T* y,
                   Int incy) {
    if (!is(uplo, 'L')) fail(OPNUM_INTERNAL_ERROR, "LAPACK wants an upper Hermitian product");
    blas().hemv(alpha, matrix(a, *n, *n, lda), vector(x, *n, incx), beta, vector(y, *n, incy));
  }

  static void ger(Int m, Int n, T alpha, T* x, Int incx, T* y, Int incy, T* a, Int lda) {
    blas().gemm(alpha, vector(x, *m, incx), vector(y, *n, incy).adjoint(), 1,
                matrix(a, *m, *n, lda));
  }

  // One triangle of c = alpha x adjoint(y) + beta c.
  static void updateTriangle(Letter uplo, T alpha, Matrix<T> x, Matrix<T> y, T beta, Matrix<T> c) {
    is(uplo, 'L')
        ? blas().gemmLower(alpha, x, y.adjoint(), beta, c)
        : blas().gemmLower(alpha, y.adjoint().transposed(), x.transposed(), beta, c.transposed());
  }

  static void herk(Letter uplo, Letter how, Int n, Int k, T alpha, T* a, Int lda, T beta, T* c,
                   Int ldc) {
    const Matrix<T> x = matrix(a, *n, *k, lda, how);
    updateTriangle(uplo, alpha, x, x, beta, matrix(c, *n, *n, ldc));
  }

  // As one product of twice the depth: [alpha a, conj(alpha) b] times the adjoint of [b, a].
  static void her2k(Letter uplo, Letter how, Int n, Int k, T alpha, T* a, Int lda, T* b, Int ldb,
                    T beta, T* c, Int ldc) {
    const int64_t depth = *k;
    const OwnedMatrix<T> both(*n, 4 * depth);
    for (int64_t part = 0; part < 4; ++part) {
      const bool isA = part == 0 || part == 3;
      blas().copy(matrix(isA ? a : b, *n, depth, isA ? lda : ldb, how),
                  both.columnRange(part * depth, depth));
    }
    blas().scale(alpha, both.columnRange(0, depth));
    blas().scale(conjugate(alpha), both.columnRange(depth, depth));
    updateTriangle(uplo, 1, both.columnRange(0, 2 * depth), both.columnRange(2 * depth, 2 * depth),
                   beta, matrix(c, *n, *n, ldc));
  }

  // Both operands, transposed if that puts the triangle on the left.
  static std::pair<Triangle<T>, Matrix<T>> fromLeft(Letter side, Letter uplo, Letter how,
                                                    Letter diag, Int m, Int n, T* a, Int lda, T* b,
                                                    Int ldb) {
    const int64_t size = is(side, 'L') ? *m : *n;
    const Triangle<T> triangle{matrix(a, size, size, lda, how), is(uplo, 'U') == is(how, 'N'),
                               is(diag, 'U')};
    const Matrix<T> other = matrix(b, *m, *n, ldb);
    if (is(side, 'L')) return {triangle, other};
    return {triangle.transposed(), other.transposed()};
  }

  static void her2(Letter uplo, Int n, T alpha, T* x, Int incx, T* y, Int incy, T* a, Int lda) {
    if (!is(uplo, 'L')) fail(OPNUM_INTERNAL_ERROR, "LAPACK wants an upper Hermitian update");
    constexpr int64_t kPanel = 8;
    const OwnedMatrix<T> both(*n, 4);
    for (int64_t i = 0; i < *n; ++i) {
      both(i, 3) = vector(x, *n, incx)(i);
      both(i, 2) = vector(y, *n, incy)(i);
      both(i, 0) = alpha * both(i, 3);
      both(i, 1) = conjugate(alpha) * both(i, 2);
    }
    // As gemmLower does, it changes the elements just above the diagonal too.
    const Blas<T> own = blas();
    for (int64_t j = 0; j < *n; j += kPanel) {
      const int64_t width = std::min(kPanel, *n - j);
      own.gemm(1, both.part(j, 0, *n - j, 2), both.part(j, 2, width, 2).adjoint(), 1,
               matrix(a, *n, *n, lda).part(j, j, *n - j, width));
    }
  }

  static void axpy(Int n, T* alpha, T* x, Int incx, T* y, Int incy) {
    if (*n <= 0) return;
    *incx == 1 && *incy == 1
        ? blas().kernels().combine(y, 0, 1, x, 0, *n, 1, alpha)
        : blas().gemv(1, vector(x, *n, incx), {alpha, 1, 1}, 1, vector(y, *n, incy));
  }

  static void scal(Int n, T alpha, T* x, Int incx) {
    if (*n > kShortVector && *incx == 1) return blas().kernels().scale(x, *n, &alpha);
    for (int64_t i = 0; i < *n; ++i) x[i * *incx] *= alpha;
  }

  static T dot(Int n, T* x, Int incx, T* y, Int incy) {
    T sum = 0;
    if (*n > kShortVector && *incx == 1 && *incy == 1) {
      blas().kernels().dots(&sum, x, 0, *n, 1, y);
      return sum;
    }
    for (int64_t i = 0; i < *n; ++i)
      sum += conjugate(vector(x, *n, incx)(i)) * vector(y, *n, incy)(i);
    return sum;
  }

  static Real nrm2(Int n, T* x, Int incx) {
    using Limits = std::numeric_limits<Real>;
    if (*n <= 0) return 0;
    const Real squares = std::real(dot(n, x, incx, x, incx));
    const Real least = Limits::min() / Limits::epsilon() * static_cast<Real>(*n);
    if (!(squares < least || squares > Limits::max())) return std::sqrt(squares);
    const Matrix<T> elements = vector(x, *n, incx);
    Real largest = 0;
    for (int64_t i = 0; i < *n; ++i)
      largest =
          std::max({largest, std::abs(std::real(elements(i))), std::abs(std::imag(elements(i)))});
    if (largest == 0 || largest > Limits::max()) return largest;
    double scaled = 0;
    for (int64_t i = 0; i < *n; ++i) {
      const T element = elements(i) / largest;
      scaled +=
          (std::real(element) * std::real(element)) + (std::imag(element) * std::imag(element));
    }
    return largest * static_cast<Real>(std::sqrt(scaled));
  }

  static int32_t iamax(Int n, T* x, Int incx) {
    if (*n <= 0) return 0;
    const OwnedMatrix<T> dense(*incx == 1 ? 0 : *n);
    blas().copy(vector(x, dense.rows, incx), dense);
    return static_cast<int32_t>(blas().kernels().largest(*incx == 1 ? x : dense.data, *n)) + 1;
  }

  // Column by column, since LAPACK's own goes along rows. It is only ever called forward.
  static void laswp(Int n, T* a, Int lda, Int first, Int last, Int pivots, Int step) {
    if (*step != 1) fail(OPNUM_INTERNAL_ERROR, "LAPACK wants rows swapped backward");
    const int64_t stride = *lda;
    const int64_t start = *first - 1;
    const int64_t stop = *last;
    const int threads =
        threadsFor(0.25 * *n * static_cast<double>(stop - start), blas().backend().threadLimit());
    parallelFor(*n, threads, [=](int64_t column, int64_t end, int /*worker*/) {
      // Several at once share the pivots' loads, and have their cache misses together.
      for (; column < end; column += 4) {
        const int64_t count = std::min<int64_t>(end - column, 4);
        for (int64_t i = start; i < stop; ++i) {
          T* own = a + (column * stride) + i;
          const int64_t distance = pivots[i] - 1 - i;
#pragma GCC unroll 4
          for (int64_t j = 0; j < count; ++j)
            std::swap(own[j * stride], own[(j * stride) + distance]);
        }
      }
    });
  }
};

}  // namespace

FortranFunction prepareLapack(const Backend& backend, LapackRoutine routine) {
  lapackBackend = &backend;
  return routine;
}

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier)
#define OPNUM_ROUTINES(T, x)                                                                      \
  void x##gemm_(Letter howA, Letter howB, Int m, Int n, Int k, T* alpha, T* a, Int lda, T* b,     \
                Int ldb, T* beta, T* c, Int ldc) {                                                \
    using F = Fortran<T>;                                                                         \
    F::blas().gemm(*alpha, F::matrix(a, *m, *k, lda, howA), F::matrix(b, *k, *n, ldb, howB),      \
                   *beta, F::matrix(c, *m, *n, ldc));                                             \
  }                                                                                               \
  void x##gemv_(Letter how, Int m, Int n, T* alpha, T* a, Int lda, T* v, Int incv, T* beta, T* y, \
                Int incy) {                                                                       \
    Fortran<T>::gemv(how, m, n, *alpha, a, lda, v, incv, *beta, y, incy);                         \
  }                                                                                               \
  void x##trmm_(Letter side, Letter uplo, Letter how, Letter diag, Int m, Int n, T* alpha, T* a,  \
                Int lda, T* b, Int ldb) {                                                         \
    const auto [triangle, other] =                                                                \
        Fortran<T>::fromLeft(side, uplo, how, diag, m, n, a, lda, b, ldb);                        \
    Fortran<T>::blas().trmm(*alpha, triangle, other);                                             \
  }                                                                                               \
  void x##trsm_(Letter side, Letter uplo, Letter how, Letter diag, Int m, Int n, T* alpha, T* a,  \
                Int lda, T* b, Int ldb) {                                                         \
    const auto [triangle, other] =                                                                \
        Fortran<T>::fromLeft(side, uplo, how, diag, m, n, a, lda, b, ldb);                        \
    Fortran<T>::blas().scale(*alpha, other);                                                      \
    Fortran<T>::blas().trsm(triangle, other);                                                     \
  }                                                                                               \
  void x##axpy_(Int n, T* alpha, T* v, Int incv, T* y, Int incy) {                                \
    Fortran<T>::axpy(n, alpha, v, incv, y, incy);                                                 \
  }                                                                                               \
  void x##scal_(Int n, T* alpha, T* v, Int incv) { Fortran<T>::scal(n, *alpha, v, incv); }        \
  void x##laswp_(Int n, T* a, Int lda, Int first, Int last, Int pivots, Int step) {               \
    Fortran<T>::laswp(n, a, lda, first, last, pivots, step);                                      \
  }

// Those whose names differ between real and complex numbers.
#define OPNUM_NAMED_ROUTINES(T, hermitian, outer, norm)                                           \
  void hermitian##mv_(Letter uplo, Int n, T* alpha, T* a, Int lda, T* x, Int incx, T* beta, T* y, \
                      Int incy) {                                                                 \
    Fortran<T>::hemv(uplo, n, *alpha, a, lda, x, incx, *beta, y, incy);                           \
  }                                                                                               \
  void hermitian##r2_(Letter uplo, Int n, T* alpha, T* x, Int incx, T* y, Int incy, T* a,         \
                      Int lda) {                                                                  \
    Fortran<T>::her2(uplo, n, *alpha, x, incx, y, incy, a, lda);                                  \
  }                                                                                               \
  void hermitian##rk_(Letter uplo, Letter how, Int n, Int k, RealOf<T>* alpha, T* a, Int lda,     \
                      RealOf<T>* beta, T* c, Int ldc) {                                           \
    Fortran<T>::herk(uplo, how, n, k, *alpha, a, lda, *beta, c, ldc);                             \
  }                                                                                               \
  void hermitian##r2k_(Letter uplo, Letter how, Int n, Int k, T* alpha, T* a, Int lda, T* b,      \
                       Int ldb, RealOf<T>* beta, T* c, Int ldc) {                                 \
    Fortran<T>::her2k(uplo, how, n, k, *alpha, a, lda, b, ldb, *beta, c, ldc);                    \
  }                                                                                               \
  void outer(Int m, Int n, T* alpha, T* x, Int incx, T* y, Int incy, T* a, Int lda) {             \
    Fortran<T>::ger(m, n, *alpha, x, incx, y, incy, a, lda);                                      \
  }                                                                                               \
  RealOf<T> norm(Int n, T* x, Int incx) { return Fortran<T>::nrm2(n, x, incx); }

#define OPNUM_REAL_ROUTINES(T, x)                    \
  T x##dot_(Int n, T* v, Int incv, T* y, Int incy) { \
    return Fortran<T>::dot(n, v, incv, y, incy);     \
  }                                                  \
  int32_t i##x##amax_(Int n, T* v, Int incv) { return Fortran<T>::iamax(n, v, incv); }

#define OPNUM_COMPLEX_ROUTINES(T, x)                                                       \
  void x##geru_(Int m, Int n, T* alpha, T* v, Int incv, T* y, Int incy, T* a, Int lda) {   \
    using F = Fortran<T>;                                                                  \
    F::blas().gemm(*alpha, F::vector(v, *m, incv), F::vector(y, *n, incy).transposed(), 1, \
                   F::matrix(a, *m, *n, lda));                                             \
  }

extern "C" {

OPNUM_MATRIX_ELEMENTS(OPNUM_ROUTINES)
OPNUM_NAMED_ROUTINES(float, ssy, sger_, snrm2_)
OPNUM_NAMED_ROUTINES(double, dsy, dger_, dnrm2_)
OPNUM_NAMED_ROUTINES(std::complex<float>, che, cgerc_, scnrm2_)
OPNUM_NAMED_ROUTINES(std::complex<double>, zhe, zgerc_, dznrm2_)
OPNUM_REAL_ROUTINES(float, s)
OPNUM_COMPLEX_ROUTINES(std::complex<float>, c)
OPNUM_COMPLEX_ROUTINES(std::complex<double>, z)
OPNUM_REAL_ROUTINES(double, d)

// LAPACK's own would end the process. Its frames hold nothing, so an exception may pass through.
void xerbla_(const char* routine, Int argument, size_t length) {
  fail(OPNUM_LINALG_ERROR, "LAPACK's ", std::string_view(routine, length), " refused its argument ",
       *argument);
}

// All that it needs of Fortran's runtime library.
void _gfortran_concat_string(size_t length, char* to, size_t firstLength, const char* first,
                             size_t secondLength, const char* second) {
  std::string joined = std::string(first, firstLength).append(second, secondLength);
  joined.resize(length, ' ');
  joined.copy(to, length);
}

}  // extern "C"
// NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier)

}  // namespace opnum
