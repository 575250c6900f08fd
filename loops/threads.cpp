#include "loops/threads.h"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>

#include "helpers/error.h"
#include "helpers/float_environment.h"
#include "helpers/host_resources.h"
#include "loops/team_size.h"

namespace opnum {
namespace {

constexpr int kMaxThreads = 256;

std::atomic<int> chosenLimit{0};

// Of all callers together, so that concurrent calls do not oversubscribe the cores.
std::atomic<int> busyThreads{0};

int firstLimit() {
  static const int kLimit = [] {
    for (const char* variable : {"OPNUM_NUM_THREADS", "OMP_NUM_THREADS"}) {
      const char* text = std::getenv(variable);
      const int64_t count = text != nullptr ? std::strtoll(text, nullptr, 10) : 0;
      if (count > 0) return static_cast<int>(std::min<int64_t>(count, kMaxThreads));
    }
    const int64_t processors = std::min<int64_t>(omp_get_num_procs(), processorQuota());
    return static_cast<int>(std::clamp<int64_t>(processors, 1, kMaxThreads));
  }();
  return kLimit;
}

// A forked child has none of its parent's threads, and libgomp would wait for them for ever.
void releasePoolOnFork() {
  [[maybe_unused]] static const int kRegistered =
      pthread_atfork(releaseTeam, nullptr, [] { busyThreads = 0; });
}

// A worker starts on its own stretch, which keeps repeated calls in the same caches, and then helps
// with the others', which absorbs a slow or late core.
struct alignas(64) Stretch {
  std::atomic<int64_t> next;
  int64_t start;
  int64_t end;
};

// Of a team of `members`, only the first `threads` work.
void runTeam(int64_t count, int threads, int members, RangeWork work) {
  constexpr int64_t kBitesPerStretch = 16;
  std::array<Stretch, kMaxThreads> stretches;
  const int64_t share = count / threads;
  for (int i = 0; i < threads; ++i) {
    const auto start = [&](int64_t worker) {
      return (worker * share) + std::min(worker, count % threads);
    };
    stretches[i].next.store(start(i), std::memory_order_relaxed);
    stretches[i].start = start(i);
    stretches[i].end = start(i + 1);
  }
  // What the last call touched last is still in the cache, and the next op often reads it.
  thread_local bool wentBackward = false;
  const bool goesBackward = wentBackward = !wentBackward;
  const int64_t bite = std::max<int64_t>(1, share / kBitesPerStretch);
#pragma omp parallel num_threads(members)
  {
    const StandardFloatEnvironment environment;
    const int worker = omp_get_thread_num();
    for (int i = 0; i < threads && worker < threads; ++i) {
      Stretch& stretch = stretches[(worker + i) % threads];
      while (stretch.next.load(std::memory_order_relaxed) < stretch.end) {
        const int64_t first = stretch.next.fetch_add(bite, std::memory_order_relaxed);
        if (first >= stretch.end) break;
        const int64_t end = std::min(first + bite, stretch.end);
        const int64_t mirror = stretch.start + stretch.end;
        work(goesBackward ? mirror - end : first, goesBackward ? mirror - first : end, worker);
      }
    }
  }
}

}  // namespace

int defaultThreadLimit() {
  const int chosen = chosenLimit.load(std::memory_order_relaxed);
  return chosen > 0 ? chosen : firstLimit();
}

void checkThreadLimit(int count) {
  if (count < 0 || count > kMaxThreads) {
    fail(OPNUM_INVALID_ARGUMENT, "the thread count is ", count, "; use 1 to ", kMaxThreads,
         ", or 0 for the default");
  }
}

void setDefaultThreadLimit(int count) {
  checkThreadLimit(count);
  chosenLimit = count;
}

int threadsFor(double nanoseconds, int limit) {
  if (nanoseconds < 2 * kNanosecondsPerThread) return 1;
  const int most = limit > 0 ? limit : defaultThreadLimit();
  return static_cast<int>(std::min<double>(most, nanoseconds / kNanosecondsPerThread));
}

void parallelFor(int64_t count, int threads, RangeWork work) {
  const int wanted = static_cast<int>(std::min<int64_t>(threads, count));
  if (wanted <= 1) {
    work(0, count, 0);
    return;
  }
  releasePoolOnFork();
  const int free = std::max(wanted, defaultThreadLimit()) - busyThreads.fetch_add(wanted);
  const int members = free > 1 ? chooseTeamSize(std::min(wanted, free), free) : 1;
  const int granted = std::min(wanted, members);
  if (granted != wanted) busyThreads -= wanted - granted;
  if (granted == 1) {
    work(0, count, 0);
  } else {
    runTeam(count, granted, members, work);
  }
  busyThreads -= granted;
}

}  // namespace opnum
