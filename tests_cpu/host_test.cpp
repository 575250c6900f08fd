// What the process that hosts the library can rely on.

#include <omp.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <cfloat>
#include <chrono>
#include <csignal>
#include <ctime>
#include <filesystem>
#include <thread>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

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

// An element-wise op, a reduction and a product, each large enough for threads.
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

#ifndef OPNUM_SANITIZED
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

TEST(Host, AForkWaitsForThreadsThatArePlanning) {
  const auto addByName = [](int64_t length) {
    const TestArray x = ones({length});
    const opnumArray z{x.data(), x.shapeInfo()};
    const std::array inputs = {z, z};
    const opnumNamedCall call{"add", 0, inputs.data(), 2, {}};
    return opnumExecNamedOp(nullptr, &call, &z, 1) == OPNUM_OK && x.values()[0] == Number(2);
  };
  ASSERT_TRUE(addByName(1));
  const std::jthread planner([&](const std::stop_token& stop) {
    for (int64_t turn = 0; !stop.stop_requested(); ++turn) addByName(1 + (turn % 200));
  });
  for (int attempt = 0; attempt < 100; ++attempt)
    ASSERT_TRUE(succeedsInChild([&] { return addByName(3); }));
}

TEST(Host, WorkGoesOnWhenNoThreadCanStart) {
  EXPECT_TRUE(succeedsInChild([] {
    pthread_attr_t impossible;
    pthread_attr_init(&impossible);
    pthread_attr_setstacksize(&impossible, size_t{1} << 60);
    const int64_t before = threadCount();
    return pthread_setattr_default_np(&impossible) == 0 && opnumSetNumThreads(4) == OPNUM_OK &&
           computesRightly(nullptr) && threadCount() == before;
  }));
}

TEST(Host, SixteenCallersShareTheThreadLimitAndOneTeam) {
  constexpr int kLimit = 4;
  const ScopedSettings settings(instructionSets()[0], kLimit);
  // A fork ends the team that earlier tests have left.
  ASSERT_TRUE(succeedsInChild([] { return true; }));
  takeMostThreadsInTeams();
  ASSERT_TRUE(computesRightly(nullptr));
  std::atomic<int> successes = 0;
  std::vector<std::jthread> callers(16);
  for (std::jthread& caller : callers)
    caller = std::jthread([&] { successes += computesRightly(nullptr) ? 1 : 0; });
  callers.clear();
  EXPECT_EQ(successes, 16);
#ifdef OPNUM_COUNTS_TEAMS
  // No call waits for the team to start, but its end does.
  ASSERT_TRUE(succeedsInChild([] { return true; }));
  EXPECT_EQ(takeMostThreadsInTeams(), kLimit);
#endif
}

// As if the scheduler had given their processors to other programs for good.
bool freezeOtherThreads() {
  static std::atomic<int> frozen;
  const auto freeze = [](int /*signal*/) {
    for (++frozen;;) pause();
  };
  if (std::signal(SIGUSR1, freeze) == SIG_ERR) return false;
  int signalled = 0;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    const pid_t thread = std::stoi(task.path().filename());
    if (thread != gettid() && tgkill(getpid(), thread, SIGUSR1) == 0) ++signalled;
  }
  while (frozen < signalled) std::this_thread::yield();
  return signalled > 0;
}

TEST(Host, InAForkedChildNoCallWaitsForAWorkerThatDoesNotRun) {
  EXPECT_TRUE(succeedsInChild([] {
    if (opnumSetNumThreads(2) != OPNUM_OK || !computesRightly(nullptr)) return false;
    // The team starts meanwhile.
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    return freezeOtherThreads() && computesRightly(nullptr);
  }));
}

TEST(Host, IdleWorkersStopSpinning) {
  const ScopedSettings settings(instructionSets()[0], 2);
  ASSERT_TRUE(computesRightly(nullptr));
  const auto isIdle = [] {
    const std::clock_t start = std::clock();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    return std::clock() - start < CLOCKS_PER_SEC / 500;
  };
  int attempts = 50;
  while (attempts > 0 && !isIdle()) --attempts;
  EXPECT_GT(attempts, 0);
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
