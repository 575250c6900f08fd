#include "loops/linalg/factorisations.h"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <vector>

#include "loops/linalg/lapack.h"
#include "loops/runtime/threads.h"

namespace opnum {
namespace {

using enum MatrixFault;

// For a small matrix LAPACK's unblocked routines are quicker, since they make fewer calls.
template <class T>
bool isSmall(const Matrix<T>& a, int64_t side) {
  return a.rows * a.columns * (kIsComplex<T> ? 2 : 1) <= side * side;
}

// LAPACK's iterations may never end on a NaN. The matrix is column-major.
template <class T>
bool isFinite(const Blas<T>& blas, Matrix<T> a) {
  // Zero times an element is zero for finite ones alone.
  const OwnedMatrix<T> zeros(a.rows);
  const OwnedMatrix<T> sums(a.columns);
  blas.scale(0, zeros);
  blas.gemv(1, a.transposed(), zeros, 0, sums);
  return std::all_of(sums.data, sums.data + sums.rows, [](T sum) { return sum == T(0); });
}

// Calls routine(work, its size) twice: LAPACK first says how much it wants.
template <class T, class Routine>
MatrixFault callWithWorkspace(const Routine& routine) {
  T answer = 0;
  routine(&answer, int64_t{-1});
  const OwnedMatrix<T> work(workspaceSize(answer));
  return routine(work.data, work.rows) == 0 ? kNone : kNoConvergence;
}

}  // namespace

template <class T>
class Factorisations<T>::PivotedLu {
 public:
  PivotedLu(const Blas<T>& blas, Matrix<T> a) : factors(a.rows, a.columns), order(a.rows) {
    blas.copy(a, factors);
    std::vector<int32_t> pivots(std::min(a.rows, a.columns));
    isSingular = callLapack(blas.backend(), isSmall(a, 96) ? kGetf2<T> : kGetrf<T>, a.rows,
                            a.columns, factors.data, factors.columnStride, pivots.data()) != 0;
    std::iota(order.begin(), order.end(), 0);
    for (int64_t i = 0; i < std::ssize(pivots); ++i) {
      std::swap(order[i], order[pivots[i] - 1]);
      isOdd ^= pivots[i] - 1 != i;
    }
  }

  [[nodiscard]] Triangle<T> lower() const { return {factors, false, true}; }
  [[nodiscard]] Triangle<T> upper() const { return {factors, true, false}; }

  OwnedMatrix<T> factors;
  std::vector<int64_t> order;
  bool isSingular;
  bool isOdd = false;
};

// A QR factorisation, whose Q is kept as blocks of Householder reflections: each is I - V T V'.
template <class T>
class Factorisations<T>::Reflectors {
 public:
  Reflectors(int64_t rows, int64_t columns)
      : v_(rows, columns),
        count_(std::min(rows, columns)),
        t_(count_ <= kBlock ? count_ : kBlock * 3 / 4, count_) {}

  // False if a is not finite, which then spoils the factors.
  bool factorise(const Blas<T>& blas, Matrix<T> a, Matrix<T> r) const {
    blas.copy(a, v_);
    const bool wasFinite = isFinite(blas, v_);
    const OwnedMatrix<T> work(t_.rows * v_.columns);
    blas.scale(0, t_);
    callLapack(blas.backend(), kGeqrt<T>, v_.rows, v_.columns, t_.rows, v_.data, v_.columnStride,
               t_.data, t_.columnStride, work.data);
    blas.copy(v_.rowRange(0, r.rows), r);
    blas.clearAboveDiagonal(r.transposed());
    blas.clearAboveDiagonal(v_);
    for (int64_t i = 0; i < count_; ++i) v_(i, i) = 1;
    return wasFinite;
  }

  // c = Q c, where c is 0 below its first `usedRows`. Much of the identity stays as it is for long.
  void multiply(const Blas<T>& blas, Matrix<T> c, int64_t usedRows, bool isIdentity) const {
    const int64_t block = t_.rows;
    const OwnedMatrix<T> projected(c.columns, block);
    const OwnedMatrix<T> weighted(c.columns, block);
    for (int64_t first = (count_ - 1) / block * block; first >= 0;
         first -= block, usedRows = c.rows) {
      const int64_t count = std::min(block, count_ - first);
      const Matrix<T> v = v_.part(first, first, v_.rows - first, count);
      const Matrix<T> changed = c.corner(first, isIdentity ? first : 0);
      const Matrix<T> p = projected.part(0, 0, changed.columns, count).transposed();
      const Matrix<T> w = weighted.part(0, 0, changed.columns, count).transposed();
      blas.gemm(1, v.rowRange(0, usedRows - first).adjoint(), changed.rowRange(0, usedRows - first),
                0, p);
      blas.gemm(1, t_.part(0, first, count, count), p, 0, w);
      blas.gemm(-1, v, w, 1, changed);
    }
  }

 private:
  static constexpr int64_t kBlock = 64;

  OwnedMatrix<T> v_;
  int64_t count_;
  OwnedMatrix<T> t_;
};

template <class T>
MatrixFault Factorisations<T>::solve(Matrix<T> a, Matrix<T> b, Matrix<T> x) const {
  const PivotedLu lu(blas_, a);
  if (lu.isSingular) return kSingular;
  for (int64_t i = 0; i < x.rows; ++i) blas_.copy(b.rowRange(lu.order[i], 1), x.rowRange(i, 1));
  blas_.trsm(lu.lower(), x);
  blas_.trsm(lu.upper(), x);
  return kNone;
}

template <class T>
MatrixFault Factorisations<T>::invert(Matrix<T> a, Matrix<T> x) const {
  constexpr int64_t kPanel = 192;
  const PivotedLu lu(blas_, a);
  if (lu.isSingular) return kSingular;
  const int64_t n = a.rows;
  const OwnedMatrix<T> room(n, n);
  const Matrix<T> unordered = room.transposed();
  blas_.setIdentity(unordered);
  // The inverse of L is a triangle too.
  for (int64_t first = 0; first < n; first += kPanel) {
    blas_.trsm(lu.lower().part(first, n - first),
               unordered.part(first, first, n - first, std::min(kPanel, n - first)));
  }
  blas_.trsm(lu.upper(), unordered);
  const int threads = threadsFor(static_cast<double>(n * n), blas_.backend().threadLimit());
  parallelFor(n, threads, [&](int64_t i, int64_t end, int /*worker*/) {
    for (; i < end; ++i) {
      for (int64_t j = 0; j < n; ++j) x(i, lu.order[j]) = unordered(i, j);
    }
  });
  return kNone;
}

template <class T>
MatrixFault Factorisations<T>::solveTriangular(Triangle<T> a, Matrix<T> b, Matrix<T> x) const {
  for (int64_t i = 0; i < b.rows && !a.hasUnitDiagonal; ++i) {
    if (a.matrix(i, i) == T(0)) return kSingular;
  }
  blas_.copy(b, x);
  blas_.trsm(a, x);
  return kNone;
}

// To LAPACK, a row-major lower triangle is an upper one.
template <class T>
MatrixFault Factorisations<T>::cholesky(Matrix<T> a, Matrix<T> lower) const {
  blas_.copy(a, lower);
  if (callLapack(blas_.backend(), isSmall(a, 160) ? kPotf2<T> : kPotrf<T>, 'U', a.rows, lower.data,
                 a.rows) != 0)
    return kNotPositiveDefinite;
  blas_.clearAboveDiagonal(lower);
  return kNone;
}

template <class T>
void Factorisations<T>::lu(Matrix<T> a, Matrix<T> factors, int64_t* order, T& sign) const {
  const PivotedLu lu(blas_, a);
  blas_.copy(lu.factors, factors);
  std::ranges::copy(lu.order, order);
  sign = lu.isOdd ? -1 : 1;
}

template <class T>
void Factorisations<T>::qr(Matrix<T> a, Matrix<T> r, Matrix<T> q) const {
  if (isSmall(a, 150) && isSmall(q, 150)) return smallQr(a, r, q);
  const Reflectors reflectors(a.rows, a.columns);
  reflectors.factorise(blas_, a, r);
  if (q.data == nullptr) return;
  blas_.setIdentity(q);
  reflectors.multiply(blas_, q, q.columns, true);
}

template <class T>
void Factorisations<T>::smallQr(Matrix<T> a, Matrix<T> r, Matrix<T> q) const {
  const int64_t count = std::min(a.rows, a.columns);
  const OwnedMatrix<T> own(a.rows, std::max(a.columns, q.columns));
  const OwnedMatrix<T> tau(count);
  const OwnedMatrix<T> work(own.columns);
  blas_.copy(a, own.columnRange(0, a.columns));
  callLapack(blas_.backend(), kGeqr2<T>, a.rows, a.columns, own.data, own.columnStride, tau.data,
             work.data);
  blas_.copy(own.part(0, 0, r.rows, r.columns), r);
  blas_.clearAboveDiagonal(r.transposed());
  if (q.data == nullptr) return;
  callLapack(blas_.backend(), kUng2r<T>, q.rows, q.columns, count, own.data, own.columnStride,
             tau.data, work.data);
  blas_.copy(own.columnRange(0, q.columns), q);
}

template <class T>
MatrixFault Factorisations<T>::eigh(Matrix<T> a, Real* values, Matrix<T> vectors) const {
  const int64_t n = a.rows;
  const char job = vectors.data != nullptr ? 'V' : 'N';
  const OwnedMatrix<T> own(n, n);
  blas_.copy(a, own);
  blas_.clearAboveDiagonal(own);
  if (!isFinite(blas_, own)) return kNotFinite;
  const OwnedMatrix<int32_t> integers(3 + (5 * n));
  const OwnedMatrix<Real> reals(!kIsComplex<T> ? 0 : 1 + (5 * n) + (job == 'V' ? 2 * n * n : 0));
  // Its query leaves out what the last step, which goes in blocks, needs for speed.
  const int64_t spare = job == 'V' ? (64 * n) + (65 * 64) : 0;
  const MatrixFault fault = callWithWorkspace<T>([&](T* work, int64_t size) {
    const auto call = [&](auto... more) {
      return callLapack(blas_.backend(), kHeevd<T>, job, 'L', n, own.data, own.columnStride, values,
                        work, size, more..., integers.data, integers.rows);
    };
    const int32_t info = kIsComplex<T> ? call(reals.data, reals.rows) : call();
    if (size < 0) *work += static_cast<Real>(spare);
    return info;
  });
  if (job == 'V') blas_.copy(own, vectors);
  return fault;
}

template <class T>
MatrixFault Factorisations<T>::eig(Matrix<T> a, Complex* values, Matrix<Complex> vectors) const {
  const int64_t n = a.rows;
  const char job = vectors.data != nullptr ? 'V' : 'N';
  const OwnedMatrix<T> own(n, n);
  blas_.copy(a, own);
  if (!isFinite(blas_, own)) return kNotFinite;
  const OwnedMatrix<T> right(n, vectors.columns);
  const OwnedMatrix<Real> reals(2 * n);
  const MatrixFault fault = callWithWorkspace<T>([&](T* work, int64_t size) {
    if constexpr (kIsComplex<T>) {
      return callLapack(blas_.backend(), kGeev<T>, 'N', job, n, own.data, own.columnStride, values,
                        right.data, 1, right.data, right.columnStride, work, size, reals.data);
    } else {
      return callLapack(blas_.backend(), kGeev<T>, 'N', job, n, own.data, own.columnStride,
                        reals.data, reals.data + n, right.data, 1, right.data, right.columnStride,
                        work, size);
    }
  });
  if (fault != kNone) return fault;
  if constexpr (kIsComplex<T>) {
    blas_.copy(right, vectors);
  } else {
    // A conjugate pair shares two columns, which hold the parts of the first one's vector.
    for (int64_t j = 0; j < n; ++j) values[j] = {reals(j), reals(n + j)};
    for (int64_t i = 0; i < vectors.rows; ++i) {
      for (int64_t j = 0; j < n; ++j) {
        const bool isPair = values[j].imag() != 0 && j + 1 < n;
        vectors(i, j) = {right(i, j), isPair ? right(i, j + 1) : 0};
        if (!isPair) continue;
        ++j;
        vectors(i, j) = std::conj(vectors(i, j - 1));
      }
    }
  }
  return kNone;
}

template <class T>
MatrixFault Factorisations<T>::svd(Matrix<T> a, Real* values, Matrix<T> u, Matrix<T> vh) const {
  const auto [least, most] = std::minmax(a.rows, a.columns);
  const bool isThin = u.columns <= least && vh.rows <= least;
  if (isThin && most >= 2 * least && most >= 64) {
    return a.rows == most ? tallSvd(a, values, u, vh)
                          : tallSvd(a.transposed(), values, vh.transposed(), u.transposed());
  }
  const char job = u.data == nullptr ? 'N' : (isThin ? 'S' : 'A');
  const OwnedMatrix<T> own(a.rows, a.columns);
  blas_.copy(a, own);
  if (!isFinite(blas_, own)) return kNotFinite;
  const OwnedMatrix<T> left(u.rows, u.columns);
  const OwnedMatrix<T> right(vh.rows, vh.columns);
  const OwnedMatrix<int32_t> integers(8 * least);
  const int64_t realsEach = job == 'N' ? 7 : std::max((5 * least) + 7, (2 * (most + least)) + 1);
  const OwnedMatrix<Real> reals(kIsComplex<T> ? lapackInteger(least * realsEach) : 0);
  const MatrixFault fault = callWithWorkspace<T>([&](T* work, int64_t size) {
    const auto call = [&](auto... more) {
      return callLapack(blas_.backend(), kGesdd<T>, job, a.rows, a.columns, own.data,
                        own.columnStride, values, left.data, left.columnStride, right.data,
                        right.columnStride, work, size, more..., integers.data);
    };
    return kIsComplex<T> ? call(reals.data) : call();
  });
  blas_.copy(left, u);
  blas_.copy(right, vh);
  return fault;
}

// Each block of rows is factorised while it is in the cache. Their triangles, stacked, have a's
// singular values and right vectors.
template <class T>
MatrixFault Factorisations<T>::tallSvd(Matrix<T> a, Real* values, Matrix<T> u, Matrix<T> vh) const {
  constexpr int64_t kBlockElements = (256 << 10) / sizeof(T);
  const CpuBackend& backend = blas_.backend();
  const int64_t n = a.columns;
  const int64_t blocks = std::max<int64_t>(a.rows / std::max(4 * n, kBlockElements / n), 1);
  const auto rowsOf = [&](Matrix<T> whole, int64_t block) {
    const int64_t share = whole.rows / blocks;
    const int64_t longer = whole.rows % blocks;
    return whole.rowRange((block * share) + std::min(block, longer),
                          share + (block < longer ? 1 : 0));
  };
  const OwnedMatrix<T> stacked(blocks * n, n);
  std::vector<std::unique_ptr<Reflectors>> reflectors(blocks);
  std::atomic<bool> wasFinite = true;
  backend.forEachBlock(blocks, backend.workerLimit(), [&](const Backend& own, int64_t block, int) {
    auto made = std::make_unique<Reflectors>(rowsOf(a, block).rows, n);
    if (!made->factorise(Blas<T>(own), rowsOf(a, block), rowsOf(stacked, block))) wasFinite = false;
    if (u.data != nullptr) reflectors[block] = std::move(made);
  });
  if (!wasFinite) return kNotFinite;
  if (u.data == nullptr) return svd(stacked, values, {}, {});
  const OwnedMatrix<T> stackedU(blocks * n, n);
  const MatrixFault fault = svd(stacked, values, stackedU, vh);
  backend.forEachBlock(blocks, backend.workerLimit(), [&](const Backend& own, int64_t block, int) {
    const Blas<T> blas(own);
    const Matrix<T> rows = rowsOf(u, block);
    blas.copy(rowsOf(stackedU, block), rows.rowRange(0, n));
    blas.scale(0, rows.corner(n, 0));
    reflectors[block]->multiply(blas, rows, n, false);
  });
  return fault;
}

#define OPNUM_ROW(T, letter) template class Factorisations<T>;
OPNUM_MATRIX_ELEMENTS(OPNUM_ROW)
#undef OPNUM_ROW

}  // namespace opnum
