// What a host can rely on that takes forks, signals or /proc to see.

#include <pthread.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <ctime>
#include <filesystem>
#include <set>

#include "tests_cpu/call_counts.h"
#include "tests_cpu/support/threaded_work.h"

namespace opnum::test {
namespace {

std::set<pid_t> threadIds() {
  std::set<pid_t> ids;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task"))
    ids.insert(std::stoi(task.path().filename()));
  return ids;
}

int64_t threadCount() { return std::ssize(threadIds()); }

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

#if __GLIBC_PREREQ(2, 18)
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
#endif

TEST(Host, SixteenCallersShareTheThreadLimitAndOneTeam) {
  constexpr int kLimit = 4;
  const ScopedSettings settings(instructionSets()[0], kLimit);
  // A fork ends the team that earlier tests have left.
  ASSERT_TRUE(succeedsInChild([] { return true; }));
  takeMostThreadsInTeams();
  ASSERT_TRUE(computesRightly(nullptr));
  EXPECT_EQ(successesOfCallers(16), 16);
#ifdef OPNUM_COUNTS_TEAMS
  // No call waits for the team to start, but its end does.
  ASSERT_TRUE(succeedsInChild([] { return true; }));
  EXPECT_EQ(takeMostThreadsInTeams(), kLimit);
#endif
}

// As if the scheduler had given their processors to other programs for good.
bool freezeThreadsBut(const std::set<pid_t>& spared) {
  static std::atomic<int> frozen;
  const auto freeze = [](int /*signal*/) {
    for (++frozen;;) pause();
  };
  if (std::signal(SIGUSR1, freeze) == SIG_ERR) return false;
  int signalled = 0;
  for (const pid_t thread : threadIds()) {
    if (!spared.contains(thread) && syscall(SYS_tgkill, getpid(), thread, SIGUSR1) == 0)
      ++signalled;
  }
  while (frozen < signalled) std::this_thread::yield();
  return signalled > 0;
}

TEST(Host, InAForkedChildNoCallWaitsForAWorkerThatDoesNotRun) {
  EXPECT_TRUE(succeedsInChild([] {
    // Under qemu, the emulator's own are among them.
    const std::set<pid_t> before = threadIds();
    if (opnumSetNumThreads(2) != OPNUM_OK || !computesRightly(nullptr)) return false;
    // The team starts meanwhile.
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    return freezeThreadsBut(before) && computesRightly(nullptr);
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

}  // namespace
}  // namespace opnum::test
