#include "loops/runtime/team.h"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <utility>

#include "platform/threads.h"

namespace opnum {
namespace {

constexpr int kCallsBetweenAttempts = 4096;

// GNU OpenMP ends the process if it cannot start a thread, so we start as many first. Each starts
// the next, so that all are alive at once.
struct Trial {
  int threadsLeft;
  int started = 0;
  int64_t thread = 0;

  static void* run(void* argument) {
    auto* trial = static_cast<Trial*>(argument);
    trial->thread = threadId();
    trial->started = startable(trial->threadsLeft);
    return nullptr;
  }

  // How many of that many threads can start.
  static int startable(int count) {
    Trial trial{count - 1};
    pthread_t handle{};
    if (count <= 0 || pthread_create(&handle, nullptr, run, &trial) != 0) return 0;
    pthread_join(handle, nullptr);
    waitUntilGone(trial.thread);
    return 1 + trial.started;
  }
};

class Team {
 public:
  std::span<Worker> workers(int wanted) {
    if (wanted > size_ && !isChanging_.exchange(true)) {
      if (wanted > size_ && callsUntilAttempt_-- <= 0) grow(wanted);
      isChanging_ = false;
    }
    return std::span(workers_).first(size_);
  }

  // A process that is left with one thread forks without any risk, and without Python's warning.
  void beforeFork() {
    while (isChanging_.exchange(true)) yieldProcessor();
    // All of them, since the team's size may be changing.
    size_t hired = 0;
    while (hired < workers_.size() && workers_[hired].tryHire()) ++hired;
    if (hired == workers_.size()) end();
    for (Worker& worker : std::span(workers_).first(hired)) worker.release();
  }

  void afterFork() { isChanging_ = false; }

 private:
  void grow(int wanted) {
    watchForks();
    callsUntilAttempt_ = 0;
    size_ = wanted;
    if (primary_) {
      sizeChanged_.post();
      return;
    }
    isEnding_ = false;
    if (pthread_create(&primary_.emplace(), nullptr, lead, this) != 0) {
      primary_.reset();
      settleFor(0);
    }
  }

  void settleFor(int size) {
    callsUntilAttempt_ = kCallsBetweenAttempts;
    size_ = size;
  }

  void end() {
    if (!primary_) return;
    isEnding_ = true;
    sizeChanged_.post();
    pthread_join(*primary_, nullptr);
    primary_.reset();
    size_ = 0;
  }

  static void* lead(void* argument) {
    Team& team = *static_cast<Team*>(argument);
    omp_set_dynamic(0);
    for (int started = 0; !team.isEnding_;) {
      const int wanted = team.size_;
      started += Trial::startable(wanted - started);
      if (started < wanted) team.settleFor(started);
      team.serveUntilResized(started);
    }
    omp_pause_resource_all(omp_pause_soft);
    return nullptr;
  }

  void serveUntilResized(int size) {
    std::atomic<bool> isDismissed = false;
#pragma omp parallel num_threads(size + 1)
    if (const int member = omp_get_thread_num(); member > 0) {
      workers_[member - 1].serve(isDismissed);
    } else {
      sizeChanged_.wait();
      isDismissed = true;
      for (Worker& worker : std::span(workers_).first(size)) worker.wake();
    }
  }

  static void watchForks();

  std::array<Worker, kMaxThreads - 1> workers_;
  std::atomic<int> size_ = 0;
  std::atomic<int> callsUntilAttempt_ = 0;
  std::atomic<bool> isEnding_ = false;
  std::atomic<bool> isChanging_ = false;  // a lock for which no call waits. It guards primary_
  std::optional<pthread_t> primary_;      // the thread that opens the region
  Semaphore sizeChanged_;
};

// It has no destructor, so its threads may outlive the process's clean-up.
Team theTeam;  // NOLINT(bugprone-throwing-static-initialization): nothing in it throws
static_assert(std::is_trivially_destructible_v<Team>);

void Team::watchForks() {
  static constinit bool isWatching = false;
  if (std::exchange(isWatching, true)) return;
  // This starts LLVM's runtime. Its own handler takes locks, and must come after ours.
  omp_get_num_procs();
  // A child has none of its parent's threads.
  onFork([] { theTeam.beforeFork(); }, [] { theTeam.afterFork(); },
         [] { std::construct_at(&theTeam); });
}

}  // namespace

std::span<Worker> teamWorkers(int wanted) { return theTeam.workers(wanted); }

}  // namespace opnum
