// Factorisations and Fourier transforms from C, on every instruction set and with little memory.

#include <cmath>
#include <complex>
#include <numbers>
#include <random>
#include <thread>

#include "tests_cpu/call_counts.h"
#include "tests_cpu/support/settings.h"
#include "tests_cpu/support/test_array.h"

namespace opnum::test {
namespace {

std::vector<double> randomValues(int64_t count) {
  std::mt19937_64 bits(count);
  std::vector<double> values(count);
  for (double& value : values) value = (static_cast<double>(bits() >> 11) * 0x1p-52) - 1;
  return values;
}

// For an op whose first result is like its input.
opnumStatus runOp(const char* name, std::vector<double>& x, std::vector<double>& z,
                  const ShapeInfo& info, std::span<const int64_t> integers = {}) {
  const opnumArray input{x.data(), info.data()};
  const opnumArray output{z.data(), info.data()};
  opnumNamedCall call{name, 0, &input, 1, {}};
  call.arguments.integers = integers.data();
  call.arguments.integerCount = static_cast<int32_t>(integers.size());
  return opnumExecNamedOp(nullptr, &call, &output, 1);
}

TEST(Algorithms, AnInverseUndoesItsMatrix) {
  for (const int64_t n : {3, 16, 150}) {
    std::vector<double> a = randomValues(n * n);
    std::vector<double> first;
    for (int32_t threads = 1; const char* set : instructionSets()) {
      const ScopedSettings settings(set, threads++);
      std::vector<double> inverse(a.size());
      ASSERT_OK(runOp("opnum_inv", a, inverse, shapeInfoOf({n, n}, OPNUM_FLOAT64)));
      if (first.empty()) first = inverse;
      EXPECT_EQ(inverse, first);
    }
    for (int64_t i = 0; i < n * n; ++i) {
      double sum = 0;
      for (int64_t k = 0; k < n; ++k) sum += a[(i / n * n) + k] * first[(k * n) + (i % n)];
      ASSERT_NEAR(sum, i / n == i % n ? 1 : 0, 1e-11);
    }
  }
}

TEST(Algorithms, ATransformIsItsDefinition) {
  for (const int64_t n : {1, 60, 97, 211, 1155}) {
    std::vector<double> x = randomValues(2 * n);
    std::vector<double> first;
    for (int32_t threads = 1; const char* set : instructionSets()) {
      const ScopedSettings settings(set, threads++);
      std::vector<double> z(x.size());
      ASSERT_OK(runOp("opnum_fft", x, z, shapeInfoOf({n}, OPNUM_COMPLEX128),
                      std::array<int64_t, 3>{0, 0, -1}));
      if (first.empty()) first = z;
      EXPECT_EQ(z, first);
    }
    for (int64_t k = 0; k < n; ++k) {
      std::complex<double> sum;
      for (int64_t j = 0; j < n; ++j) {
        const double turn = static_cast<double>(j * k % n) / static_cast<double>(n);
        sum +=
            std::complex(x[2 * j], x[(2 * j) + 1]) * std::polar(1.0, -2 * std::numbers::pi * turn);
      }
      ASSERT_LT(std::abs(sum - std::complex(first[2 * k], first[(2 * k) + 1])), 1e-12);
    }
  }
}

TEST(Algorithms, ASingularMatrixIsNamedAndNothingIsWritten) {
  std::vector<double> a = {1, 0, 0, 1, 1, 2, 2, 4};
  std::vector<double> z(8, 7);
  EXPECT_EQ(runOp("opnum_inv", a, z, shapeInfoOf({2, 2, 2}, OPNUM_FLOAT64)), OPNUM_LINALG_ERROR);
  EXPECT_STREQ(opnumLastErrorCause(), "the matrix at [1] is singular");
  EXPECT_EQ(z, std::vector<double>(8, 7));
}

#ifdef OPNUM_COUNTS_CALLS
// Some of these allocations are made below LAPACK's frames.
TEST(Algorithms, AFailedAllocationIsReportedAndNothingIsWritten) {
  const char* best = nullptr;
  ASSERT_OK(opnumGetInstructionSet(&best));
  const ScopedSettings settings(best, 1);
  const ShapeInfo info = shapeInfoOf({40, 40}, OPNUM_COMPLEX128);
  const std::array<int64_t, 5> bothAxes = {0, 0, -1, 1, -1};
  std::vector<double> a = randomValues(3200);
  for (const std::string op : {"opnum_pinv", "opnum_fft"}) {
    const std::span integers = std::span(bothAxes).first(op == "opnum_fft" ? 5 : 0);
    std::vector<double> want(a.size());
    ASSERT_OK(runOp(op.c_str(), a, want, info, integers));
    int64_t failing = 0;
    for (bool hasFailed = true; hasFailed; ++failing) {
      const std::vector<double> old(a.size(), 7);
      std::vector<double> z = old;
      opnumStatus status = OPNUM_OK;
      opnumFreeCachedMemory();
      std::thread([&] {
        failAllocations(failing, INT64_MAX);
        status = runOp(op.c_str(), a, z, info, integers);
        hasFailed = stopFailingAllocations() > 0;
      }).join();
      ASSERT_EQ(status, hasFailed ? OPNUM_OUT_OF_MEMORY : OPNUM_OK) << op << " " << failing;
      ASSERT_EQ(z, hasFailed ? old : want);
    }
    EXPECT_GT(failing, 10);
  }
}
#endif

}  // namespace
}  // namespace opnum::test
