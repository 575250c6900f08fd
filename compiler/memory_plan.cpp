#include "compiler/memory_plan.h"

#include <map>
#include <set>

#include "ops/program/ref.h"

namespace opnum {
namespace {

// Takes the smallest gap that fits, and joins gaps that meet.
class Arena {
 public:
  int64_t take(int64_t bytes) {
    if (const auto fit = bySize_.lower_bound({bytes, 0}); fit != bySize_.end()) {
      const auto [size, start] = *fit;
      removeGap(start, size);
      if (size > bytes) addGap(start + bytes, size - bytes);
      return start;
    }
    const int64_t start = takeGapEndingAt(end);
    end = plus(start, bytes);
    return start;
  }

  void release(int64_t start, int64_t bytes) {
    int64_t stop = start + bytes;
    if (const auto next = byStart_.find(stop); next != byStart_.end()) {
      const int64_t size = next->second;
      removeGap(stop, size);
      stop += size;
    }
    start = takeGapEndingAt(start);
    addGap(start, stop - start);
  }

  int64_t end = 0;

 private:
  // Its start, or `stop` if there is none.
  int64_t takeGapEndingAt(int64_t stop) {
    const auto after = byStart_.lower_bound(stop);
    if (after == byStart_.begin()) return stop;
    const auto [start, size] = *std::prev(after);
    if (start + size != stop) return stop;
    removeGap(start, size);
    return start;
  }

  void addGap(int64_t start, int64_t size) {
    byStart_.emplace(start, size);
    bySize_.emplace(size, start);
  }

  void removeGap(int64_t start, int64_t size) {
    byStart_.erase(start);
    bySize_.erase({size, start});
  }

  std::map<int64_t, int64_t> byStart_;
  std::set<std::pair<int64_t, int64_t>> bySize_;
};

}  // namespace

MemoryPlan::MemoryPlan(std::span<const Lifetime> buffers, int32_t stepCount)
    : offsets(buffers.size()) {
  std::vector<std::vector<size_t>> starting(stepCount);
  std::vector<std::vector<size_t>> ending(stepCount);
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (buffers[i].bytes == 0) continue;
    starting[buffers[i].first].push_back(i);
    ending[buffers[i].last].push_back(i);
  }
  const auto padded = [&](size_t i) { return plus(buffers[i].bytes, 63) / 64 * 64; };
  Arena arena;
  int64_t live = 0;
  for (int32_t step = 0; step < stepCount; ++step) {
    for (const size_t i : starting[step]) {
      offsets[i] = arena.take(padded(i));
      live += padded(i);
    }
    liveBytes.push_back(live);
    for (const size_t i : ending[step]) {
      arena.release(offsets[i], padded(i));
      live -= padded(i);
    }
  }
  bytes = arena.end;
}

}  // namespace opnum
