#include <cstdlib>
#include <cstring>
#include <map>
#include <utility>
#include <vector>

#include "tests_cuda/emulator/machine.h"

namespace emulator {
namespace {

// An address is this tag, the allocation's number, and an offset. Numbers are not used again for a
// long time, so a stale pointer is caught.
constexpr uint64_t kTag = uint64_t{1} << 62;
constexpr int kOffsetBits = 36;
constexpr uint64_t kNumbers = uint64_t{1} << 20;

struct Allocation {
  std::byte* bytes = nullptr;
  size_t size = 0;
  int device = -1;
};

struct Heap {
  std::vector<Allocation> allocations = std::vector<Allocation>(kNumbers);
  std::map<int, size_t> usedBytes;
  uint64_t lastNumber = 0;
};

Heap& heap = *new Heap;

uint64_t offsetIn(const void* address) {
  return reinterpret_cast<uint64_t>(address) % (uint64_t{1} << kOffsetBits);
}

// One that is not live if there is none.
Allocation& allocationAt(const void* address) {
  const uint64_t number = (reinterpret_cast<uint64_t>(address) ^ kTag) >> kOffsetBits;
  return heap.allocations[number < kNumbers ? number : 0];
}

[[gnu::noinline]] std::byte* refuseAccess(const void* address, size_t bytes, size_t alignment) {
  const Allocation& allocation = allocationAt(address);
  const std::string what =
      std::string("an access to ").append(std::to_string(bytes)).append(" bytes ");
  if (allocation.device < 0) {
    fault(what + "that are not allocated on a device");
  } else if (allocation.device != workingDevice()) {
    fault(what + "on another device");
  } else {
    fault(what + "at offset " + std::to_string(offsetIn(address)) + " of " +
          std::to_string(allocation.size) + ", which must be aligned to " +
          std::to_string(alignment));
  }
  // Never freed, since the thread goes on to use it.
  static std::vector<uint4>* sink = new std::vector<uint4>(1);
  if (sink->size() * sizeof(uint4) < bytes)
    sink = new std::vector<uint4>((bytes / sizeof(uint4)) + 1);
  return reinterpret_cast<std::byte*>(sink->data());
}

}  // namespace

void* allocate(int device, size_t bytes) {
  size_t& used = heap.usedBytes[device];
  if (bytes > kMemoryBytes - used) return nullptr;
  do {
    heap.lastNumber = (heap.lastNumber % (kNumbers - 1)) + 1;
  } while (heap.allocations[heap.lastNumber].device >= 0);
  auto* memory = static_cast<std::byte*>(std::malloc(std::max(bytes, sizeof(uint4))));
  if (memory == nullptr) return nullptr;
  // The start of a huge one is enough, and spares the host's memory.
  std::memset(memory, 0xDB, std::min(bytes, size_t{64} << 20));
  used += bytes;
  heap.allocations[heap.lastNumber] = {memory, bytes, device};
  return reinterpret_cast<void*>(kTag | (heap.lastNumber << kOffsetBits));
}

size_t release(const void* memory) {
  Allocation& allocation = allocationAt(memory);
  if (allocation.device < 0 || offsetIn(memory) != 0) {
    fault("a release of what is not allocated");
    return 0;
  }
  heap.usedBytes[allocation.device] -= allocation.size;
  std::free(allocation.bytes);
  return std::exchange(allocation, {}).size;
}

int deviceHolding(const void* address) {
  const Allocation& allocation = allocationAt(address);
  return offsetIn(address) < allocation.size ? allocation.device : -1;
}

std::byte* access(const void* address, size_t bytes, size_t alignment) {
  // As on a GPU, a pointer may be to shared memory.
  const std::span shared = dynamicShared();
  const uintptr_t inShared =
      reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(shared.data());
  if (inShared < shared.size() && inShared + bytes <= shared.size() && inShared % alignment == 0)
    return &shared[inShared];
  const Allocation& allocation = allocationAt(address);
  const uint64_t offset = offsetIn(address);
  const bool isGood = allocation.device == workingDevice() && offset + bytes <= allocation.size &&
                      (offset & (alignment - 1)) == 0;
  return isGood ? allocation.bytes + offset : refuseAccess(address, bytes, alignment);
}

}  // namespace emulator
