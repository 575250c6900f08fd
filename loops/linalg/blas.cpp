#include "loops/linalg/blas.h"

#include <algorithm>
#include <cmath>

#include "helpers/elements.h"
#include "loops/gemm/contraction_driver.h"
#include "loops/gemm/contraction_kernel.h"
#include "loops/runtime/threads.h"

namespace opnum {
namespace {

// One thread's share of a triangle's work is a panel of this many columns.
constexpr int64_t kPanel = 96;

// Covers [0, count) in multiples of 16, for work that waits for that many bytes. It must not throw.
template <class Work>
void shareStream(const CpuBackend& backend, int64_t count, int64_t bytes, const Work& work) {
  constexpr double kBytesPerNanosecond = 30;
  if (bytes < 128 << 10) return work(0, count);
  const int threads =
      threadsFor(static_cast<double>(bytes) / kBytesPerNanosecond, backend.threadLimit());
  if (threads == 1) return work(0, count);
  const int64_t share = roundUp(divideUp(count, threads), 16);
  parallelFor(divideUp(count, share), threads, [&](int64_t first, int64_t end, int /*worker*/) {
    work(first * share, std::min(end * share, count) - (first * share));
  });
}

// z = alpha x y + beta z for real numbers, of which z's rows are contiguous. x's depth may be in
// pairs, as the parts of complex numbers are.
template <class Real>
void runContraction(const CpuBackend& backend, Real alpha, Grid x, bool hasPairs, Grid y, Real beta,
                    Matrix<Real> z, int64_t depth) {
  constexpr int64_t kSize = sizeof(Real);
  const int64_t parts = hasPairs ? 2 : 1;
  // A product can add to z itself only if it writes each element once.
  for (int64_t k = 0, count = 0; k < depth; k += count, beta = 1) {
    count = beta == 0 ? depth : std::min(kContractionDepth / parts, depth - k);
    ProductShape shape;
    shape.dtype = kDTypeOf<Real>;
    shape.rows.addOuter({z.rows, x.rowStep, 0, z.grid().rowStep, z.grid().rowStep});
    shape.depth.addOuter({parts, kSize, 0, 0});
    shape.depth.addOuter({count, x.columnStep, 0, 0});
    shape.yDepthStep = y.rowStep;
    shape.columns = {z.columns, 0, y.columnStep, kSize};
    shape.ending = {.alpha = alpha, .hasAddend = beta != 0, .beta = beta};
    shape.updatesInPlace = beta != 0;
    const std::array data = {x.shifted(0, k).data, y.shifted(parts * k, 0).data, z.grid().data,
                             z.grid().data};
    compileContraction(std::move(shape))->run(backend, data.data());
  }
}

}  // namespace

template <class T>
void Blas<T>::copy(Matrix<T> from, Matrix<T> to) const {
  if (to.isEmpty()) return;
  if (to.rows > 1 && (to.columns == 1 || to.columnStride != 1))
    from = from.transposed(), to = to.transposed();
  const GridCopy copyGrid = gridCopyFor(sizeof(T));
  shareStream(backend_, to.rows, 4 * to.rows * to.columns * int64_t{sizeof(T)},
              [&](int64_t first, int64_t count) {
                constexpr int64_t kBand = 512 / sizeof(T);
                for (const int64_t end = first + count; first < end; first += kBand) {
                  copyGrid(to.grid().shifted(first, 0), from.grid().shifted(first, 0),
                           std::min(kBand, end - first), to.columns);
                }
              });
  for (int64_t i = 0; i < to.rows && from.isConjugated; ++i) {
    for (int64_t j = 0; j < to.columns; ++j) to(i, j) = conjugate(to(i, j));
  }
}

template <class T>
void Blas<T>::scale(T factor, Matrix<T> x) const {
  if (factor == T(1) || x.isEmpty()) return;
  if (x.columns > 1 && (x.rowStride != 1 || x.rows == 1)) x = x.transposed();
  for (int64_t j = 0; j < x.columns; ++j) {
    if (x.rowStride != 1) {
      for (int64_t i = 0; i < x.rows; ++i) x(i, j) = factor == T(0) ? 0 : x(i, j) * factor;
    } else if (factor == T(0)) {
      std::fill_n(&x(0, j), x.rows, T(0));
    } else {
      kernels_.scale(&x(0, j), x.rows, &factor);
    }
  }
}

template <class T>
void Blas<T>::setIdentity(Matrix<T> x) {
  if (x.columnStride != 1) x = x.transposed();
  for (int64_t i = 0; i < x.rows && x.columns > 0; ++i) {
    std::fill_n(&x(i, 0), x.columns, T(0));
    if (i < x.columns) x(i, i) = 1;
  }
}

template <class T>
void Blas<T>::clearAboveDiagonal(Matrix<T> x) {
  if (x.columnStride == 1) {
    for (int64_t i = 0; i < std::min(x.rows, x.columns - 1); ++i)
      std::fill_n(&x(i, i + 1), x.columns - i - 1, T(0));
  } else {
    for (int64_t j = 1; j < x.columns; ++j) std::fill_n(&x(0, j), std::min(j, x.rows), T(0));
  }
}

template <class T>
void Blas<T>::gemv(T alpha, Matrix<T> a, Matrix<T> x, T beta, Matrix<T> y) const {
  if (a.isEmpty()) return scale(beta, y);
  if (tryCombining(alpha, a, x, beta, y)) return;
  if (a.rowStride != 1 && a.columnStride != 1) {
    const OwnedMatrix<T> dense(a.rows, a.columns);
    copy(a, dense);
    return gemv(alpha, dense, x, beta, y);
  }
  const bool hasColumns = a.rowStride == 1 && (a.columnStride != 1 || a.rows >= a.columns);
  // Where the kernel's conjugation is not a's, it computes the conjugate of the product.
  const bool isMirrored = kIsComplex<T> && a.isConjugated == hasColumns;
  const bool takesAlpha = hasColumns && !isMirrored && y.rowStride == 1;
  const bool isXReady =
      x.rowStride == 1 && x.isConjugated == isMirrored && (!takesAlpha || alpha == T(1));
  const OwnedMatrix<T> factors(isXReady ? 0 : x.rows);
  for (int64_t i = 0; i < factors.rows; ++i) {
    const T element = isMirrored ? conjugate(x.valueAt(i)) : x.valueAt(i);
    factors.data[i] = takesAlpha ? alpha * element : element;
  }
  const T* vector = isXReady ? x.data : factors.data;
  const OwnedMatrix<T> sums(takesAlpha ? 0 : y.rows);
  if (hasColumns) takesAlpha ? scale(beta, y) : scale(0, sums);
  T* result = takesAlpha ? y.data : sums.data;
  shareStream(
      backend_, a.rows, a.rows * a.columns * int64_t{sizeof(T)}, [&](int64_t first, int64_t count) {
        hasColumns
            ? kernels_.combine(result + first, 0, 1, &a(first), a.columnStride, count, a.columns,
                               vector)
            : kernels_.dots(result + first, &a(first), a.rowStride, a.columns, count, vector);
      });
  for (int64_t i = 0; i < sums.rows; ++i) {
    const T term = alpha * (isMirrored ? conjugate(result[i]) : result[i]);
    y(i) = beta == T(0) ? term : (beta * y(i)) + term;
  }
}

template <class T>
void Blas<T>::hemv(T alpha, Matrix<T> a, Matrix<T> x, T beta, Matrix<T> y) const {
  constexpr int64_t kMostParts = 16;
  const int64_t n = a.rows;
  // Each is a range of columns with an equal share of the triangle, and has sums of its own.
  const int64_t parts = n < 192 ? 1 : std::min(2 * divideUp(n, 384), kMostParts);
  const auto startOf = [&](int64_t part) {
    const double left = std::sqrt(static_cast<double>(parts - part) / static_cast<double>(parts));
    return std::min(roundUp(n - static_cast<int64_t>(left * static_cast<double>(n)), 4), n);
  };
  const OwnedMatrix<T> vector(n);
  const OwnedMatrix<T> sums(n, parts);
  copy(x, vector);
  const int threads =
      threadsFor(static_cast<double>(n * n) * sizeof(T) / 50, backend_.threadLimit());
  parallelFor(parts, threads, [&](int64_t part, int64_t end, int /*worker*/) {
    for (; part < end; ++part) {
      const int64_t first = startOf(part);
      std::fill_n(&sums(0, part), n, T(0));
      kernels_.hermitian(&sums(first, part), &a(first, first), a.columnStride, n - first,
                         startOf(part + 1) - first, &vector(first));
    }
  });
  std::array<T, kMostParts> ones;
  ones.fill(1);
  gemv(alpha, sums, {ones.data(), parts, 1}, beta, y);
}

template <class T>
void Blas<T>::gemm(T alpha, Matrix<T> a, Matrix<T> b, T beta, Matrix<T> c) const {
  constexpr int64_t kThin = 4;
  const int64_t depth = a.columns;
  if (c.isEmpty() || depth == 0 || alpha == T(0)) return scale(beta, c);
  if (tryCombining(alpha, a, b, beta, c) ||
      tryCombining(alpha, b.transposed(), a.transposed(), beta, c.transposed()))
    return;
  // Packing would take longer than these do.
  const bool areFewDots = a.columnStride == 1 && b.rowStride == 1 && c.rows * c.columns <= 256;
  const bool isThin = std::min(c.rows, c.columns) <= kThin;
  const bool goesByColumns =
      isThin || areFewDots || depth <= 2 || c.rows * c.columns * depth <= 1024;
  const bool hasColumns = isThin ? c.columns <= c.rows : c.rowStride == 1;
  if (hasColumns != goesByColumns) {
    std::tie(a, b, c) = std::tuple(b.transposed(), a.transposed(), c.transposed());
  }
  if (goesByColumns) {
    for (int64_t j = 0; j < c.columns; ++j)
      gemv(alpha, a, b.columnRange(j, 1), beta, c.columnRange(j, 1));
  } else if (beta != T(0) && depth > 4 * kContractionDepth && c.rows * c.columns <= 16 * depth) {
    // Only then can threads share the depth.
    const OwnedMatrix<T> product(c.columns, c.rows);
    multiplyAsContraction(alpha, a, b, 0, product.transposed());
    for (int64_t i = 0; i < c.rows; ++i) {
      for (int64_t j = 0; j < c.columns; ++j) c(i, j) = (beta * c(i, j)) + product(j, i);
    }
  } else {
    multiplyAsContraction(alpha, a, b, beta, c);
  }
}

// For a product that is small or shallow, of columns that are contiguous.
template <class T>
bool Blas<T>::tryCombining(T alpha, const Matrix<T>& a, const Matrix<T>& b, T beta,
                           const Matrix<T>& c) const {
  constexpr int64_t kMostFactors = 256;
  const int64_t depth = a.columns;
  const int64_t work = c.rows * c.columns * depth;
  const bool suits = std::min(depth, c.columns) <= 4 ? work <= 64 << 10 : work <= 4 << 10;
  if (!suits || a.rowStride != 1 || c.rowStride != 1 || a.isConjugated || depth > kMostFactors ||
      c.rows == 1)
    return false;
  if (beta != T(1)) scale(beta, c);
  // Left uninitialised, as an array of complex numbers would not be.
  alignas(T) std::array<std::byte, kMostFactors * sizeof(T)> room;
  T* factors = reinterpret_cast<T*>(room.data());
  for (int64_t first = 0, count = 0; first < c.columns; first += count) {
    for (count = 0; first + count < c.columns && (count + 1) * depth <= kMostFactors; ++count) {
      for (int64_t k = 0; k < depth; ++k)
        factors[(count * depth) + k] = alpha * b.valueAt(k, first + count);
    }
    kernels_.combine(&c(0, first), c.columnStride, count, a.data, a.columnStride, c.rows, depth,
                     factors);
  }
  return true;
}

template <class T>
void Blas<T>::multiplyAsContraction(T alpha, Matrix<T> a, Matrix<T> b, T beta, Matrix<T> c) const {
  if constexpr (kIsComplex<T>) {
    // A real product, with the parts of a and c side by side. Each row of b becomes two: what a
    // real part of a is multiplied by, and what an imaginary one is.
    using Real = RealOf<T>;
    const OwnedMatrix<T> expanded(b.columns, 2 * b.rows);
    const Matrix<T> evenRows{expanded.data, b.rows, b.columns, 2 * expanded.columnStride, 1};
    copy(b, evenRows);
    scale(alpha, evenRows);
    const Real sign = a.isConjugated ? -1 : 1;
    for (int64_t k = 0; k < b.rows; ++k) {
      const T* even = &evenRows(k);
      T* odd = &expanded(0, (2 * k) + 1);
      for (int64_t j = 0; j < b.columns; ++j)
        odd[j] = {-sign * even[j].imag(), sign * even[j].real()};
    }
    if (beta != T(0)) scale(beta, c);
    const Grid y{expanded.grid().data, expanded.grid().columnStep, sizeof(Real)};
    const Matrix<Real> z{reinterpret_cast<Real*>(c.data), c.rows, 2 * c.columns, 2 * c.rowStride,
                         1};
    runContraction<Real>(backend_, 1, a.grid(), true, y, beta != T(0) ? 1 : 0, z, a.columns);
  } else {
    runContraction(backend_, alpha, a.grid(), false, b.grid(), beta, c, a.columns);
  }
}

template <class T>
void Blas<T>::gemmLower(T alpha, Matrix<T> a, Matrix<T> b, T beta, Matrix<T> c) const {
  const int64_t width = c.rows > 4 * kPanel ? kPanel : kPanel / 2;
  const int64_t panels = divideUp(c.rows, width);
  backend_.forEachBlock(panels, backend_.workerLimit(), [&](const Backend& own, int64_t turn, int) {
    // Long and short panels alternate, so that each thread's range has as much work.
    const int64_t first = (turn % 2 == 0 ? turn / 2 : panels - 1 - (turn / 2)) * width;
    const int64_t count = std::min(width, c.rows - first);
    // A panel's rows in memory are the long ones.
    if (c.rowStride == 1) {
      Blas(own).gemm(alpha, a.corner(first, 0), b.columnRange(first, count), beta,
                     c.part(first, first, c.rows - first, count));
    } else {
      Blas(own).gemm(alpha, a.rowRange(first, count), b.columnRange(0, first + count), beta,
                     c.part(first, 0, count, first + count));
    }
  });
}

// LAPACK's triangles here are small, and a dense product is faster than half the work would be.
template <class T>
void Blas<T>::trmm(T alpha, Triangle<T> a, Matrix<T> b) const {
  const int64_t n = b.rows;
  const OwnedMatrix<T> dense(n, n);
  copy(a.matrix, dense);
  clearAboveDiagonal(a.isUpper ? dense.transposed() : Matrix<T>(dense));
  for (int64_t i = 0; i < n && a.hasUnitDiagonal; ++i) dense(i, i) = 1;
  const bool hasColumns = b.rowStride == 1;
  const OwnedMatrix<T> room(hasColumns ? n : b.columns, hasColumns ? b.columns : n);
  const Matrix<T> old = hasColumns ? Matrix<T>(room) : room.transposed();
  copy(b, old);
  gemm(alpha, dense, old, 0, b);
}

template <class T>
void Blas<T>::trsm(Triangle<T> a, Matrix<T> b) const {
  constexpr int64_t kCachedTriangle = 192;
  const int64_t n = b.rows;
  if (b.isEmpty()) return;
  if (n <= kCachedTriangle && b.columns > 2 * kPanel) {
    const int64_t width =
        roundUp(divideUp(b.columns, roundUp(divideUp(b.columns, 2 * kPanel), 2)), 16);
    backend_.forEachBlock(divideUp(b.columns, width), backend_.workerLimit(),
                          [&](const Backend& own, int64_t panel, int /*worker*/) {
                            const int64_t first = panel * width;
                            Blas(own).trsm(
                                a, b.columnRange(first, std::min(width, b.columns - first)));
                          });
    return;
  }
  if (n <= kSmallTriangle) return substitute(a, b);
  const int64_t half = roundUp(n / 2, kSmallTriangle);
  const int64_t early = a.isUpper ? n - half : 0;
  const int64_t late = a.isUpper ? 0 : half;
  trsm(a.part(early, half), b.rowRange(early, half));
  gemm(-1, a.matrix.part(late, early, n - half, half), b.rowRange(early, half), 1,
       b.rowRange(late, n - half));
  trsm(a.part(late, n - half), b.rowRange(late, n - half));
}

// Backward, an upper triangle is a lower one.
template <class T>
void Blas<T>::substitute(Triangle<T> a, Matrix<T> b) const {
  constexpr int64_t kWidth = kSubstitutedRowBytes / sizeof(T);
  const int64_t n = b.rows;
  if (n == 1 && a.hasUnitDiagonal) return;
  alignas(kCacheLine) std::array<std::byte, kSmallTriangle*(kSmallTriangle + kWidth) * sizeof(T)>
      room;
  const Matrix<T> lower{reinterpret_cast<T*>(room.data()), n, n, kSmallTriangle, 1};
  for (int64_t i = 0; i < n; ++i) {
    for (int64_t k = 0; k <= i; ++k)
      lower(i, k) = a.isUpper ? a.matrix.valueAt(n - 1 - i, n - 1 - k) : a.matrix.valueAt(i, k);
    if (kIsComplex<T> && !a.hasUnitDiagonal) lower(i, i) = T(1) / lower(i, i);
  }
  const Matrix<T> tile{lower.data + (kSmallTriangle * kSmallTriangle), n, kWidth, kWidth, 1};
  const GridCopy copyGrid = gridCopyFor(sizeof(T));
  for (int64_t first = 0; first < b.columns; first += kWidth) {
    const Matrix<T> part = b.columnRange(first, std::min(kWidth, b.columns - first));
    const bool isReady = part.columns == kWidth && part.columnStride == 1;
    const Matrix<T> rows = isReady ? part : tile;
    if (part.columns < kWidth) std::fill_n(tile.data, n * kWidth, T(0));
    if (!isReady) copyGrid(tile.grid(), part.grid(), n, part.columns);
    kernels_.substitute(&rows(a.isUpper ? n - 1 : 0), a.isUpper ? -rows.rowStride : rows.rowStride,
                        lower.data, n, a.hasUnitDiagonal);
    if (!isReady) copyGrid(part.grid(), tile.grid(), n, part.columns);
  }
}

#define OPNUM_ROW(T, letter) template class Blas<T>;
OPNUM_MATRIX_ELEMENTS(OPNUM_ROW)
#undef OPNUM_ROW

}  // namespace opnum
