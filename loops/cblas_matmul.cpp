#include "loops/cblas_matmul.h"

#include <cblas.h>
#include <omp.h>

#include <algorithm>
#include <climits>
#include <optional>

#include "helpers/elements.h"

namespace opnum {
namespace {

// How a row-major CBLAS call sees a matrix.
struct Operand {
  CBLAS_TRANSPOSE transpose;
  int leading;
};

std::optional<Operand> describe(MatrixSteps steps, int64_t rows, int64_t columns, int64_t size) {
  const auto leading = [&](int64_t outerStep, int64_t outer, int64_t innerStep,
                           int64_t inner) -> int {
    const int64_t value = outer == 1 ? inner : outerStep / size;
    return (innerStep == size || inner == 1) && value >= inner && value <= INT_MAX
               ? static_cast<int>(value)
               : 0;
  };
  if (const int value = leading(steps.row, rows, steps.column, columns))
    return Operand{CblasNoTrans, value};
  if (const int value = leading(steps.column, columns, steps.row, rows))
    return Operand{CblasTrans, value};
  return std::nullopt;
}

struct Operands {
  Operand x;
  Operand y;
  Operand z;
};

std::optional<Operands> describe(const Product& p, int64_t size) {
  const auto x = describe(p.xSteps, p.rows, p.depth, size);
  const auto y = describe(p.ySteps, p.depth, p.columns, size);
  const auto z = describe({p.zRowStep, size}, p.rows, p.columns, size);
  if (!x || !y || !z || z->transpose != CblasNoTrans ||
      std::max({p.rows, p.columns, p.depth}) > INT_MAX)
    return {};
  return Operands{*x, *y, *z};
}

// OpenBLAS's OpenMP build asks OpenMP how many threads to use. That setting belongs to the host, so
// it is put back.
class SingleThreaded {
 public:
  SingleThreaded() : saved_(omp_get_max_threads()) { omp_set_num_threads(1); }
  ~SingleThreaded() { omp_set_num_threads(saved_); }
  SingleThreaded(const SingleThreaded&) = delete;
  SingleThreaded& operator=(const SingleThreaded&) = delete;

 private:
  int saved_;
};

// Complex routines take their factors by address.
template <class T, class Factor, class Gemm, class Gemv>
void multiply(const Product& p, const Operands& o, Factor one, Factor zero, Gemm gemm, Gemv gemv) {
  const auto* x = reinterpret_cast<const T*>(p.x);
  const auto* y = reinterpret_cast<const T*>(p.y);
  auto* z = reinterpret_cast<T*>(p.z);
  const auto m = static_cast<int>(p.rows);
  const auto n = static_cast<int>(p.columns);
  const auto k = static_cast<int>(p.depth);
  const bool xIsPlain = o.x.transpose == CblasNoTrans;
  const bool yIsPlain = o.y.transpose == CblasNoTrans;
  if (n == 1) {
    // Some gemv routines multiply z by 0 where they should overwrite it, which keeps a NaN.
    for (int64_t i = 0; i < m; ++i) z[i * o.z.leading] = {};
    gemv(CblasRowMajor, o.x.transpose, xIsPlain ? m : k, xIsPlain ? k : m, one, x, o.x.leading, y,
         yIsPlain ? o.y.leading : 1, zero, z, o.z.leading);
  } else if (m == 1) {
    std::fill_n(z, n, T{});
    gemv(CblasRowMajor, yIsPlain ? CblasTrans : CblasNoTrans, yIsPlain ? k : n, yIsPlain ? n : k,
         one, y, o.y.leading, x, xIsPlain ? 1 : o.x.leading, zero, z, 1);
  } else {
    gemm(CblasRowMajor, o.x.transpose, o.y.transpose, m, n, k, one, x, o.x.leading, y, o.y.leading,
         zero, z, o.z.leading);
  }
}

void multiplyWithCblas(const Product& product, DType dtype) {
  const SingleThreaded scope;
  const Operands operands = describe(product, sizeOf(dtype)).value_or(Operands{});
  if (dtype == DType::FLOAT32) {
    multiply<float>(product, operands, 1.0F, 0.0F, cblas_sgemm, cblas_sgemv);
  } else if (dtype == DType::FLOAT64) {
    multiply<double>(product, operands, 1.0, 0.0, cblas_dgemm, cblas_dgemv);
  } else if (dtype == DType::COMPLEX64) {
    const Complex64 one{1, 0};
    const Complex64 zero{};
    multiply<Complex64>(product, operands, &one, &zero, cblas_cgemm, cblas_cgemv);
  } else {
    const Complex128 one{1, 0};
    const Complex128 zero{};
    multiply<Complex128>(product, operands, &one, &zero, cblas_zgemm, cblas_zgemv);
  }
}

}  // namespace

CblasKernel cblasKernel(const Product& product, DType dtype) {
  return kindOf(dtype) >= Kind::kFloat && describe(product, sizeOf(dtype)) ? multiplyWithCblas
                                                                           : nullptr;
}

}  // namespace opnum
