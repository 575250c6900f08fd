#include "opencl/runtime/memory_pool.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "helpers/rounding.h"

namespace opnum::opencl {
namespace {

constexpr int64_t kAlignment = 128;
// Other programs need room too, and a device's memory is often the host's.
constexpr int64_t kMostIdleBytes = int64_t{1} << 30;

// Eight sizes for each power of two.
int64_t capacityFor(int64_t bytes) {
  const auto power = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(bytes)));
  return roundUp(bytes, std::max(power / 8, kAlignment));
}

}  // namespace

std::byte* MemoryPool::tryToAllocate(int64_t bytes) {
  if (bytes > hardware_.mostAllocationBytes) return nullptr;
  bytes = std::max<int64_t>(bytes, 1);
  const int64_t capacity = std::min(capacityFor(bytes), hardware_.mostAllocationBytes);
  const std::scoped_lock lock(mutex_);
  std::vector<std::byte*>& idle = shelves_[capacity].idle;
  std::byte* memory = nullptr;
  if (!idle.empty()) {
    memory = idle.back();
    idle.pop_back();
    idleBytes_ -= capacity;
  } else if (memory = tryNewBlock(capacity); memory == nullptr) {
    check(freeIdleBlocks(), "the work on its queue");
    memory = tryNewBlock(capacity);
  }
  if (memory != nullptr) blocks_.at(memory).usedBytes = bytes;
  return memory;
}

std::byte* MemoryPool::tryNewBlock(int64_t capacity) {
  // Drivers promise more than they have, and fail only when it is touched.
  if (capacity > hardware_.memoryBytes - heldBytes_) return nullptr;
  Shelf& shelf = shelves_[capacity];
  shelf.idle.reserve(std::bit_ceil(shelf.blockCount + 1));
  const auto free = [this](void* memory) { clSVMFree(context_, memory); };
  std::unique_ptr<void, decltype(free)> made(
      clSVMAlloc(context_, CL_MEM_READ_WRITE, static_cast<size_t>(capacity), kAlignment), free);
  if (!made) return nullptr;
  blocks_[static_cast<std::byte*>(made.get())] = {capacity, 0};
  ++shelf.blockCount;
  heldBytes_ += capacity;
  return static_cast<std::byte*>(made.release());
}

bool MemoryPool::release(std::byte* memory) noexcept {
  const std::scoped_lock lock(mutex_);
  const auto found = blocks_.find(memory);
  if (found == blocks_.end() || found->second.usedBytes == 0) return false;
  Block& block = found->second;
  block.usedBytes = 0;
  shelves_.find(block.capacity)->second.idle.push_back(memory);
  idleBytes_ += block.capacity;
  // A failure meets the next checked call again.
  if (idleBytes_ > std::min(hardware_.memoryBytes / 4, kMostIdleBytes)) freeIdleBlocks();
  return true;
}

void MemoryPool::trim() {
  const std::scoped_lock lock(mutex_);
  check(freeIdleBlocks(), "the work on its queue");
}

cl_int MemoryPool::freeIdleBlocks() noexcept {
  if (const cl_int status = clFinish(queue_); status != CL_SUCCESS) return status;
  for (auto& [capacity, shelf] : shelves_) {
    for (std::byte* memory : shelf.idle) {
      clSVMFree(context_, memory);
      blocks_.erase(memory);
    }
    shelf.blockCount -= shelf.idle.size();
    shelf.idle.clear();
  }
  heldBytes_ -= std::exchange(idleBytes_, 0);
  return CL_SUCCESS;
}

const MemoryPool::Blocks::value_type* MemoryPool::blockAt(const std::byte* address) const {
  auto found = blocks_.upper_bound(address);
  if (found == blocks_.begin()) return nullptr;
  --found;
  return std::less<>()(address, found->first + found->second.usedBytes) ? &*found : nullptr;
}

int64_t MemoryPool::bytesFrom(const std::byte* address) const {
  const std::scoped_lock lock(mutex_);
  const auto* block = blockAt(address);
  return block != nullptr ? block->first + block->second.usedBytes - address : 0;
}

std::vector<void*> MemoryPool::blocksNamedIn(std::span<const std::byte> bytes) const {
  std::vector<void*> named;
  const std::scoped_lock lock(mutex_);
  if (blocks_.empty()) return named;
  const std::byte* const lowest = blocks_.begin()->first;
  for (const std::byte* word = nullptr; bytes.size() >= sizeof(word);
       bytes = bytes.subspan(sizeof(word))) {
    std::memcpy(static_cast<void*>(&word), bytes.data(), sizeof(word));
    const auto* block = std::less<>()(word, lowest) ? nullptr : blockAt(word);
    if (block != nullptr && std::ranges::count(named, block->first) == 0)
      named.push_back(block->first);
  }
  return named;
}

}  // namespace opnum::opencl
