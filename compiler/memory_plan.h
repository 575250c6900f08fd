#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace opnum {

// A buffer that is needed from one step to another, both included.
struct Lifetime {
  int64_t bytes;
  int32_t first;
  int32_t last;
};

// Places buffers in one range of memory. Those that are never needed together may share a place.
struct MemoryPlan {
  MemoryPlan(std::span<const Lifetime> buffers, int32_t stepCount);

  std::vector<int64_t> offsets;    // on cache lines
  std::vector<int64_t> liveBytes;  // during each step
  int64_t bytes = 0;
};

}  // namespace opnum
