// A device's memory. It is OpenCL's coarse-grained shared virtual memory, so an array has an
// address, as under CUDA. One queue orders all its uses, so a released block can be reused at once.
#pragma once

#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "opencl/runtime/hardware.h"

namespace opnum::opencl {

class MemoryPool {
 public:
  MemoryPool(const Hardware& hardware, cl_context context, cl_command_queue queue)
      : hardware_(hardware), context_(context), queue_(queue) {}

  // Null if the device is full.
  std::byte* tryToAllocate(int64_t bytes);

  // False if the memory is not from this pool.
  bool release(std::byte* memory) noexcept;

  // Waits for the queue, and gives back what is idle.
  void trim();

  // From that address to the end of its allocation, or 0.
  [[nodiscard]] int64_t bytesFrom(const std::byte* address) const;

  // The blocks that any aligned word of those bytes points into.
  [[nodiscard]] std::vector<void*> blocksNamedIn(std::span<const std::byte> bytes) const;

 private:
  struct Block {
    int64_t capacity;
    int64_t usedBytes;  // 0 while it is idle
  };
  using Blocks = std::map<std::byte*, Block, std::less<>>;

  [[nodiscard]] const Blocks::value_type* blockAt(const std::byte* address) const;
  std::byte* tryNewBlock(int64_t capacity);
  cl_int freeIdleBlocks() noexcept;

  const Hardware& hardware_;
  cl_context context_;
  cl_command_queue queue_;
  mutable std::mutex mutex_;
  Blocks blocks_;
  // The idle blocks of each capacity. Each list has room for all, so a release cannot fail.
  struct Shelf {
    std::vector<std::byte*> idle;
    size_t blockCount = 0;
  };
  std::map<int64_t, Shelf> shelves_;
  int64_t heldBytes_ = 0;
  int64_t idleBytes_ = 0;
};

}  // namespace opnum::opencl
