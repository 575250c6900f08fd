#include "loops/block_cache.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>

#include "helpers/host_resources.h"

namespace opnum {
namespace {

// From this size on, the kernel may take a kept block's pages back when it runs short.
constexpr int64_t kLeastReclaimableBytes = 32 << 20;

// Nobody waits for the lock, so neither a busy server nor a forked child can stall on it.
struct BlockCache {
  std::mutex mutex;
  std::array<HostBlock, 32> blocks{};  // the oldest first
  size_t count = 0;
  int64_t bytes = 0;

  HostBlock remove(size_t index) {
    const HostBlock block = blocks[index];
    std::shift_left(blocks.begin() + index, blocks.begin() + count--, 1);
    bytes -= block.bytes;
    return block;
  }
};

constinit BlockCache blockCache;

int64_t mostCachedBytes() {
  static const int64_t kMost = []() -> int64_t {
    if (const char* text = std::getenv("OPNUM_CACHE_BYTES")) return std::strtoll(text, nullptr, 10);

    return std::min<int64_t>(int64_t{1} << 30, usableMemoryBytes() / 8);
  }();
  return kMost;
}

}  // namespace

HostBlock takeCachedBlock(int64_t bytes) noexcept {
  const std::unique_lock lock(blockCache.mutex, std::try_to_lock);
  // The newest is the likeliest to be in the processor's cache.
  for (size_t index = lock ? blockCache.count : 0; index-- > 0;) {
    const int64_t spare = blockCache.blocks[index].bytes - bytes;
    if (spare >= 0 && spare <= bytes / 4) return blockCache.remove(index);
  }
  return {};
}

void cacheBlock(HostBlock block) noexcept {
  const auto [memory, bytes] = block;
  const bool fits = bytes <= mostCachedBytes();
  if (fits && bytes >= kLeastReclaimableBytes)
    madvise(memory, bytes - (bytes % kHugePageBytes), MADV_FREE);
  const std::unique_lock lock(blockCache.mutex, std::try_to_lock);
  if (!fits || !lock) {
    std::free(memory);
    return;
  }
  while (blockCache.count == blockCache.blocks.size() ||
         blockCache.bytes + bytes > mostCachedBytes())
    std::free(blockCache.remove(0).memory);
  blockCache.blocks[blockCache.count++] = block;
  blockCache.bytes += bytes;
}

void freeCachedBlocks() noexcept {
  const std::unique_lock lock(blockCache.mutex, std::try_to_lock);
  while (lock && blockCache.count > 0) std::free(blockCache.remove(0).memory);
}

}  // namespace opnum
