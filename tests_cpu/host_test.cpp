// What the process that hosts the library can rely on.

#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <filesystem>
#include <thread>

#include "tests_cpu/call_counts.h"
#include "tests_cpu/support/settings.h"
#include "tests_cpu/support/test_array.h"

namespace opnum::test {
namespace {

TestArray ones(const Shape& shape) {
  TestArray array(typeOf(OPNUM_FLOAT32), shape);
  array.set(std::vector<Number>(array.length(), 1));
  return array;
}

// An element-wise op, a reduction and a BLAS product, each large enough for threads.
bool computesRightly(opnumContext* context) {
  const TestArray x = ones({300, 300});
  const TestArray z(x.type(), x.shape());
  const TestArray total(x.type(), {});
  const int32_t all = OPNUM_ALL_AXES;
  return opnumMatmul(context, ARRAY(x), ARRAY(x), ARRAY(z)) == OPNUM_OK &&
         opnumExecPairwiseTransform(context, opnumPairwisePow, ARRAY(z), ARRAY(x), ARRAY(z),
                                    nullptr, 0, 0) == OPNUM_OK &&
         opnumExecReduceFloat(context, opnumReduceFloatMean, ARRAY(z), ARRAY(total), &all, 1,
                              nullptr, 0, 0) == OPNUM_OK &&
         total.values()[0] == Number(300);
}

int64_t threadCount() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

template <class Work>
bool succeedsInChild(const Work& work) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    _exit(work() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

#ifndef __SANITIZE_ADDRESS__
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

TEST(Host, ALimitOfOneStartsNoThread) {
  EXPECT_TRUE(succeedsInChild([] {
    const int64_t before = threadCount();
    opnumContext* context = nullptr;
    return opnumContextCreate(&context) == OPNUM_OK &&
           opnumContextSetNumThreads(context, 1) == OPNUM_OK && computesRightly(context) &&
           threadCount() == before && opnumContextSetNumThreads(context, 3) == OPNUM_OK &&
           computesRightly(context) && threadCount() > before;
  }));
}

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

TEST(Host, AForkedChildCanComputeAfterThreadsHaveRun) {
  const ScopedSettings settings(instructionSets()[0], 3);
  ASSERT_TRUE(computesRightly(nullptr));
  EXPECT_TRUE(succeedsInChild([] { return computesRightly(nullptr); }));
  EXPECT_TRUE(computesRightly(nullptr));
}

TEST(Host, ManyThreadsMayCallAtOnce) {
  std::atomic<int> successes = 0;
  std::vector<std::thread> callers(8);
  for (std::thread& caller : callers)
    caller = std::thread([&] { successes += computesRightly(nullptr) ? 1 : 0; });
  for (std::thread& caller : callers) caller.join();
  EXPECT_EQ(successes, 8);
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
