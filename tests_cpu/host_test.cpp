// What the process that hosts the library can rely on.

#include <omp.h>

#include <algorithm>
#include <cfenv>
#include <cfloat>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "tests_cpu/call_counts.h"
#include "tests_cpu/support/threaded_work.h"

namespace opnum::test {
namespace {

#ifdef OPNUM_COUNTS_CALLS
TEST(Host, ASmallCallAllocatesNothing) {
  const TestArray x = ones({8});
  const TestArray z = ones({8});
  const int64_t before = allocationCount();
  const opnumStatus status = opnumExecPairwiseTransform(nullptr, opnumPairwiseAdd, ARRAY(x),
                                                        ARRAY(x), ARRAY(z), nullptr, 0, 0);
  const int64_t after = allocationCount();
  ASSERT_OK(status);
  EXPECT_EQ(after, before);
  void* memory = nullptr;
  ASSERT_OK(opnumAllocate(nullptr, 8, &memory));
  opnumFree(nullptr, memory);
  EXPECT_GT(allocationCount(), after) << "the count must see the library's allocations";
}
#endif

TEST(Host, ItsOpenMpSettingsStay) {
  const int before = omp_get_max_threads();
  omp_set_num_threads(5);
  for (const int32_t threads : {1, 3}) {
    const ScopedSettings settings(instructionSets()[0], threads);
    EXPECT_TRUE(computesRightly(nullptr));
    EXPECT_EQ(omp_get_max_threads(), 5);
  }
  omp_set_num_threads(before);
}

TEST(Host, ManyCallersComputeAtOnce) {
  const ScopedSettings settings(instructionSets()[0], 4);
  EXPECT_EQ(successesOfCallers(16), 16);
}

// As a library that was built with -ffast-math does when it loads.
void setFlushToZero(bool flushes) {
#ifdef __x86_64__
  constexpr unsigned kBits = 0x8040;
  _mm_setcsr(flushes ? _mm_getcsr() | kBits : _mm_getcsr() & ~kBits);
#else
  asm volatile("msr fpcr, %0" : : "r"(uint64_t{flushes} << 24) : "memory");
#endif
}

void setFlushToZeroInTeam(bool flushes) {
#pragma omp parallel num_threads(3)
  setFlushToZero(flushes);
  // LLVM's runtime has put the caller's own mode back.
  setFlushToZero(flushes);
}

TEST(Host, ItsFlushToZeroNeitherMattersNorChanges) {
  const ScopedSettings settings(instructionSets()[0], 3);
  const ShapeInfo info = shapeInfoOf({1 << 20});
  std::vector<uint32_t> bits(1 << 20, 3);
  ASSERT_TRUE(computesRightly(nullptr));
  setFlushToZeroInTeam(true);
  const opnumStatus status =
      opnumExecPairwiseTransform(nullptr, opnumPairwiseAdd, bits.data(), info.data(), bits.data(),
                                 info.data(), bits.data(), info.data(), nullptr, 0, 0);
  const volatile float smallest = FLT_MIN;
  const volatile float half = smallest / 2;
  setFlushToZeroInTeam(false);
  ASSERT_OK(status);
  EXPECT_EQ(half, 0);
  EXPECT_EQ(std::ranges::count(bits, 6), 1 << 20);
}

TEST(Host, ItsRoundingModeNeitherMattersNorChanges) {
  const TestArray x(typeOf(OPNUM_FLOAT32), {});
  x.set(std::vector<Number>{2.25});
  std::fesetround(FE_UPWARD);
  const opnumStatus status = opnumExecTransformStrict(nullptr, opnumTransformStrictRint, ARRAY(x),
                                                      ARRAY(x), nullptr, 0, 0);
  const volatile float tiny = 1e-20F;
  const volatile float sum = 1 + tiny;
  std::fesetround(FE_TONEAREST);
  ASSERT_OK(status);
  EXPECT_GT(sum, 1);
  EXPECT_EQ(x.values()[0], Number(2));
}

}  // namespace
}  // namespace opnum::test
