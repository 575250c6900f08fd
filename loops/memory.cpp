#include "loops/memory.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <utility>

#include "helpers/error.h"
#include "loops/block_cache.h"

namespace opnum {
namespace {

// Pages that are never touched cost nothing, and a thread then rarely allocates twice.
constexpr int64_t kLeastKeptBytes = 1 << 20;
constexpr int64_t kMostKeptBytes = 16 << 20;

struct Kept {
  std::unique_ptr<std::byte, decltype(&releaseHost)> memory{nullptr, releaseHost};
  int64_t capacity = 0;
};

thread_local Kept kept;

}  // namespace

std::byte* allocateHost(int64_t bytes) {
  constexpr int64_t kHugePage = 2 << 20;
  const bool isLarge = bytes >= 2 * kHugePage;
  if (bytes >= kLeastCachedBytes) {
    if (std::byte* block = takeCachedBlock(bytes)) return block;
  }
  void* memory = nullptr;
  const auto size = static_cast<size_t>(std::max<int64_t>(bytes, 1));
  const auto allocates = [&] {
    return posix_memalign(&memory, isLarge ? kHugePage : kCacheLine, size) == 0;
  };
  if (!allocates()) {
    freeCachedBlocks();
    if (!allocates()) fail(OPNUM_OUT_OF_MEMORY, "out of memory: cannot allocate ", bytes, " bytes");
  }
  // Only a hint: with 4 KB pages, faults cost more than most ops do.
  if (isLarge) madvise(memory, size, MADV_HUGEPAGE);
  return static_cast<std::byte*>(memory);
}

void releaseHost(std::byte* memory) noexcept {
  const auto bytes = static_cast<int64_t>(malloc_usable_size(memory));
  bytes >= kLeastCachedBytes ? cacheBlock(memory, bytes) : std::free(memory);
}

Scratch::Scratch(int64_t bytes) {
  if (bytes == 0) return;
  Kept& own = kept;
  const bool reuses = bytes <= own.capacity;
  capacity_ = reuses ? std::exchange(own.capacity, 0) : std::max(bytes, kLeastKeptBytes);
  memory_ = reuses ? own.memory.release() : allocateHost(capacity_);
}

Scratch::~Scratch() {
  if (memory_ == nullptr) return;
  Kept& own = kept;
  if (capacity_ > own.capacity && capacity_ <= kMostKeptBytes) {
    own.memory.reset(memory_);
    own.capacity = capacity_;
  } else {
    releaseHost(memory_);
  }
}

bool exceedsCache(int64_t bytes) {
  // Large servers report the sum of caches that no one core can use.
  static const int64_t kCacheBytes =
      std::clamp<int64_t>(sysconf(_SC_LEVEL3_CACHE_SIZE), int64_t{8} << 20, int64_t{32} << 20);
  // Other cores and other data take their share of it.
  return bytes > kCacheBytes * 7 / 8;
}

}  // namespace opnum
