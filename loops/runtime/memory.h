#pragma once

#include <cstddef>
#include <cstdint>

#include "helpers/rounding.h"
#include "loops/runtime/prefetch.h"

namespace opnum {

// Aligned to a cache line. Throws Error if there is not enough.
std::byte* allocateHost(int64_t bytes);
// Pages that nothing has touched yet. Null unless it is so large that this beats clearing a block.
std::byte* tryFreshZeros(int64_t bytes);
void releaseHost(std::byte* memory) noexcept;

// Working memory. A loop takes all that its workers need before it starts, so nothing can fail once
// it has begun to write. The calling thread keeps a modest amount for its next call.
class Scratch {
 public:
  explicit Scratch(int64_t bytes);
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  [[nodiscard]] std::byte* data() const { return memory_; }

 private:
  std::byte* memory_ = nullptr;
  int64_t capacity_ = 0;
};

// From one worker's memory to the next's. Hardware that prefetches within a page would otherwise
// take lines from the neighbour.
inline int64_t workerStride(int64_t bytes) { return bytes > 0 ? bytes + 4096 : 0; }

// From one row to the next: an odd number of cache lines, so that rows fall in different sets.
inline int64_t oddPitch(int64_t bytes) { return (divideUp(bytes, kCacheLine) | 1) * kCacheLine; }

// The L2 cache of one core.
int64_t coreCacheBytes();

// Whether work that touches this many bytes would push its own output out of the cache.
bool exceedsCache(int64_t bytes);

}  // namespace opnum
