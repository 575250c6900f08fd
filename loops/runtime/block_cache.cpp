#include "loops/runtime/block_cache.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>

#include "helpers/lasting.h"
#include "platform/pages.h"
#include "platform/resources.h"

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

BlockCache blockCache;

int64_t findMostCachedBytes() {
  const int64_t chosen = lastingNumber([]() -> int64_t {
    const char* text = std::getenv("OPNUM_CACHE_BYTES");
    return text != nullptr ? std::max(std::strtoll(text, nullptr, 10), 0LL) : -1;
  });
  if (chosen >= 0) return chosen;
  return std::min(int64_t{1} << 30, std::min(usableMemoryBytes(), addressSpaceLimit()) / 8);
}

// A program may lower its own limit at any time. Asking takes too long beside a small block's work.
int64_t mostCachedBytes(int64_t blockBytes) {
  constexpr int64_t kLargeBlockBytes = 1 << 20;
  static constinit std::atomic<int64_t> most = -1;
  if (blockBytes >= kLargeBlockBytes || most < 0) most = findMostCachedBytes();
  return most;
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
  const int64_t most = mostCachedBytes(bytes);
  const bool fits = bytes <= most;
  if (fits && bytes >= kLeastReclaimableBytes) offerPages({memory, memory + bytes});
  const std::unique_lock lock(blockCache.mutex, std::try_to_lock);
  while (lock && blockCache.bytes > most) std::free(blockCache.remove(0).memory);
  if (!fits || !lock) {
    std::free(memory);
    return;
  }
  while (blockCache.count == blockCache.blocks.size() || blockCache.bytes + bytes > most)
    std::free(blockCache.remove(0).memory);
  blockCache.blocks[blockCache.count++] = block;
  blockCache.bytes += bytes;
}

void freeCachedBlocks() noexcept {
  const std::unique_lock lock(blockCache.mutex, std::try_to_lock);
  while (lock && blockCache.count > 0) std::free(blockCache.remove(0).memory);
}

}  // namespace opnum
