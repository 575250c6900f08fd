#pragma once

#include <cstddef>
#include <cstdint>

#include "helpers/rounding.h"

namespace opnum {

inline constexpr int64_t kCacheLine = 64;

// A hint, which may point anywhere.
inline void prefetch(const void* start, int64_t ahead, int64_t bytes) {
  const auto first = reinterpret_cast<uintptr_t>(start) + static_cast<uintptr_t>(ahead);
  for (int64_t i = 0; i < bytes; i += kCacheLine) {
    __builtin_prefetch(reinterpret_cast<const void*>(first + i), 0, 2);
  }
}

// Aligned to a cache line. Throws Error if there is not enough.
std::byte* allocateHost(int64_t bytes);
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

// Whether work that touches this many bytes would push its own output out of the cache.
bool exceedsCache(int64_t bytes);

}  // namespace opnum
