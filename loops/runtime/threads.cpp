#include "loops/runtime/threads.h"

#include <omp.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <utility>

#include "helpers/error.h"
#include "helpers/lasting.h"
#include "loops/runtime/team.h"
#include "platform/resources.h"
#include "platform/threads.h"

namespace opnum {
namespace {

std::atomic<int> chosenLimit{0};

// Of all callers together, so that concurrent calls do not oversubscribe the cores.
std::atomic<int> busyThreads{0};

int firstLimit() {
  return static_cast<int>(lastingNumber([] {
    for (const char* variable : {"OPNUM_NUM_THREADS", "OMP_NUM_THREADS"}) {
      const char* text = std::getenv(variable);
      const int64_t count = text != nullptr ? std::strtoll(text, nullptr, 10) : 0;
      if (count > 0) return std::min<int64_t>(count, kMaxThreads);
    }
    const int64_t processors = std::min<int64_t>(omp_get_num_procs(), processorQuota());
    return std::clamp<int64_t>(processors, 1, kMaxThreads);
  }));
}

// A forked child has none of its parent's callers.
[[gnu::constructor]] void forgetCallersOnFork() {
  onFork(nullptr, nullptr, [] { busyThreads = 0; });
}

// Waking a worker costs the caller tens of microseconds, and it comes too late for short work. So
// it is woken once that much work has come without a pause, since it then stays awake for more.
bool repaysWorkers(double nanoseconds) {
  constexpr double kNanosecondsToWake = 150'000;
  const std::span<Worker> workers = teamWorkers(0);
  if (nanoseconds >= kNanosecondsToWake || workers.empty() || !workers[0].isAsleep()) return true;
  thread_local Worker::Clock::time_point lastCall;
  thread_local double burst = 0;
  const Worker::Clock::time_point now = Worker::Clock::now();
  if (now - std::exchange(lastCall, now) > Worker::kLongestSpin) burst = 0;
  burst += nanoseconds;
  return burst >= 2 * kNanosecondsToWake;
}

// Runs the job as number 0, and on up to `count` workers that are free and get a processor in time.
void runWithWorkers(std::span<Worker> workers, int count, const Job& job) {
  std::array<Worker*, kMaxThreads> helpers;
  int hired = 0;
  for (Worker& worker : workers) {
    if (hired == count) break;
    if (!worker.tryHire()) continue;
    if (worker.offer(job, hired + 1)) {
      helpers[hired++] = &worker;
    } else {
      worker.release();
    }
  }
  const Worker::Clock::time_point offeredAt = Worker::Clock::now();
  job(0);
  for (Worker* helper : std::span(helpers).first(hired)) {
    helper->finish(offeredAt);
    helper->release();
  }
}

// A worker starts on its own range, which keeps repeated calls in the same caches, and then helps
// with the others', which absorbs a slow or late core.
struct alignas(64) Range {
  std::atomic<int64_t> next;
  int64_t start;
  int64_t end;
};

void shareOut(int64_t count, int threads, std::span<Worker> workers, RangeWork work) {
  constexpr int64_t kChunksPerRange = 16;
  std::array<Range, kMaxThreads> ranges;
  const int64_t share = count / threads;
  for (int i = 0; i < threads; ++i) {
    const auto start = [&](int64_t worker) {
      return (worker * share) + std::min(worker, count % threads);
    };
    ranges[i].next.store(start(i), std::memory_order_relaxed);
    ranges[i].start = start(i);
    ranges[i].end = start(i + 1);
  }
  // What the last call touched last is still in the cache, and the next op often reads it.
  thread_local bool wentBackward = false;
  const bool goesBackward = wentBackward = !wentBackward;
  const int64_t chunk = std::max<int64_t>(1, share / kChunksPerRange);
  runWithWorkers(workers, threads - 1, [&](int worker) {
    for (int i = 0; i < threads; ++i) {
      Range& range = ranges[(worker + i) % threads];
      while (range.next.load(std::memory_order_relaxed) < range.end) {
        const int64_t first = range.next.fetch_add(chunk, std::memory_order_relaxed);
        if (first >= range.end) break;
        const int64_t end = std::min(first + chunk, range.end);
        const int64_t mirror = range.start + range.end;
        work(goesBackward ? mirror - end : first, goesBackward ? mirror - first : end, worker);
      }
    }
  });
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
  if (most == 1 || !repaysWorkers(nanoseconds)) return 1;
  return static_cast<int>(std::min<double>(most, nanoseconds / kNanosecondsPerThread));
}

void parallelFor(int64_t count, int threads, RangeWork work) {
  const int wanted = static_cast<int>(std::min<int64_t>(threads, count));
  if (wanted <= 1) {
    work(0, count, 0);
    return;
  }
  const int busy = busyThreads.fetch_add(wanted);
  const int granted = std::clamp(std::max(wanted, defaultThreadLimit()) - busy, 1, wanted);
  if (granted != wanted) busyThreads -= wanted - granted;
  if (granted == 1) {
    work(0, count, 0);
  } else {
    shareOut(count, granted, teamWorkers(busy + granted - 1), work);
  }
  busyThreads -= granted;
}

}  // namespace opnum
