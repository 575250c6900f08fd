#include "loops/runtime/memory.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>

#include "helpers/error.h"
#include "helpers/lasting.h"
#include "loops/runtime/block_cache.h"
#include "platform/pages.h"
#include "platform/resources.h"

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

#ifdef OPNUM_SANITIZED
constexpr bool kIsSanitized = true;
#else
constexpr bool kIsSanitized = false;
#endif

// Null if there is not enough.
HostBlock newBlock(int64_t bytes) {
  if (bytes < 2 * kHugePageBytes) return {static_cast<std::byte*>(std::malloc(bytes)), bytes};
  auto* memory = static_cast<std::byte*>(allocateAligned(kHugePageBytes, bytes));
  if (memory != nullptr) preferHugePages({memory, memory + bytes});
  return {memory, bytes};
}

// An aligned allocation takes longer than a small op does. So we align within a block, and keep its
// description just before the memory.
std::byte* alignedWithin(const HostBlock& block) {
  std::byte* memory =
      block.memory + kCacheLine - (reinterpret_cast<uintptr_t>(block.memory) % kCacheLine);
  std::memcpy(memory - sizeof(HostBlock), &block, sizeof(HostBlock));
  return memory;
}

[[noreturn]] void refuseAllocation(int64_t bytes) {
  fail(OPNUM_OUT_OF_MEMORY, "out of memory: cannot allocate ", bytes, " bytes");
}

}  // namespace

std::byte* allocateHost(int64_t bytes) {
  if (kIsSanitized) {
    // Slack would hide an overrun, and a kept block a use after free.
    void* exact = allocateAligned(kCacheLine, std::max<int64_t>(bytes, 1));
    if (exact == nullptr) refuseAllocation(bytes);
    return static_cast<std::byte*>(exact);
  }
  static_assert(sizeof(HostBlock) <= alignof(std::max_align_t));
  if (bytes > INT64_MAX - kHugePageBytes) refuseAllocation(bytes);
  const int64_t room = bytes + kCacheLine;
  HostBlock block = room >= kLeastCachedBytes ? takeCachedBlock(room) : HostBlock{};
  if (block.memory == nullptr) block = newBlock(room);
  if (block.memory == nullptr) {
    freeCachedBlocks();
    block = newBlock(room);
  }
  if (block.memory == nullptr) refuseAllocation(bytes);
  return alignedWithin(block);
}

std::byte* tryFreshZeros(int64_t bytes) {
  constexpr int64_t kLeastBytes = 32 << 20;
  if (kIsSanitized || bytes < kLeastBytes || bytes > INT64_MAX - kHugePageBytes) return nullptr;
  const HostBlock block{static_cast<std::byte*>(std::calloc(bytes + kCacheLine, 1)),
                        bytes + kCacheLine};
  if (block.memory == nullptr) return nullptr;
  preferHugePages({block.memory, block.memory + block.bytes});
  return alignedWithin(block);
}

void releaseHost(std::byte* memory) noexcept {
  HostBlock block{memory, 0};
  if (!kIsSanitized && memory != nullptr)
    std::memcpy(&block, memory - sizeof(HostBlock), sizeof(HostBlock));
  block.bytes >= kLeastCachedBytes ? cacheBlock(block) : std::free(block.memory);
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

int64_t coreCacheBytes() {
  return lastingNumber([] { return std::clamp<int64_t>(cacheBytes(2), 256 << 10, 2 << 20); });
}

bool exceedsCache(int64_t bytes) {
  // Large servers report the sum of caches that no one core can use.
  const int64_t shared = lastingNumber(
      [] { return std::clamp<int64_t>(cacheBytes(3), int64_t{8} << 20, int64_t{32} << 20); });
  // Other cores and other data take their share of it.
  return bytes > shared * 7 / 8;
}

}  // namespace opnum
