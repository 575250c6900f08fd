#include "cuda/runtime/memory.h"

#include <map>
#include <mutex>
#include <unordered_map>

#include "cuda/runtime/stream.h"

namespace opnum::cuda {
namespace {

struct Owner {
  int device;
  const Stream* stream;  // null if no one stream orders its uses
};

struct Ledger {
  std::mutex mutex;
  std::unordered_map<std::byte*, Owner> owners;
  std::map<int, cudaMemPool_t> pools;
};

// Never destroyed, since a host's own destructors may still release memory.
Ledger& ledger() {
  static Ledger& instance = *new Ledger;
  return instance;
}

cudaMemPool_t poolOf(const Stream& stream) {
  const std::scoped_lock lock(ledger().mutex);
  cudaMemPool_t& pool = ledger().pools[stream.device()];
  if (pool != nullptr) return pool;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = stream.device();
  cudaMemPool_t made = nullptr;
  check(cudaMemPoolCreate(&made, &properties), "making a memory pool");
  pool = made;
  // By default a pool gives everything back whenever the host waits. Other libraries need room too.
  uint64_t keptBytes = stream.memoryBytes() / 4;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keptBytes),
        "setting up a memory pool");
  return pool;
}

template <class Allocate>
std::byte* allocateWith(const Stream& stream, const Stream* orderedBy, int64_t bytes,
                        const Allocate& allocate) {
  const auto size = static_cast<size_t>(std::max<int64_t>(bytes, 1));
  void* memory = nullptr;
  cudaError_t status = allocate(&memory, size);
  if (status == cudaErrorMemoryAllocation) {
    // Releases that are still queued, and what the pool keeps, may be enough.
    dismiss(status);
    stream.synchronize();
    check(cudaMemPoolTrimTo(poolOf(stream), 0), "trimming the memory pool");
    status = allocate(&memory, size);
  }
  if (status == cudaErrorMemoryAllocation) {
    dismiss(status);
    fail(OPNUM_OUT_OF_MEMORY, "out of memory: cannot allocate ", bytes, " bytes on CUDA device ",
         stream.device());
  }
  check(status, "allocating memory");
  try {
    const std::scoped_lock lock(ledger().mutex);
    ledger().owners[static_cast<std::byte*>(memory)] = {stream.device(), orderedBy};
  } catch (...) {
    dismiss(orderedBy != nullptr ? cudaFreeAsync(memory, stream.handle()) : cudaFree(memory));
    throw;
  }
  return static_cast<std::byte*>(memory);
}

}  // namespace

std::byte* allocateInOrder(const Stream& stream, int64_t bytes) {
  cudaMemPool_t pool = poolOf(stream);
  return allocateWith(stream, &stream, bytes, [&](void** memory, size_t size) {
    return cudaMallocFromPoolAsync(memory, size, pool, stream.handle());
  });
}

std::byte* allocateShared(const Stream& stream, int64_t bytes) {
  return allocateWith(stream, nullptr, bytes,
                      [](void** memory, size_t size) { return cudaMalloc(memory, size); });
}

void release(std::byte* memory) noexcept {
  std::unique_lock lock(ledger().mutex);
  const auto found = ledger().owners.find(memory);
  if (found == ledger().owners.end()) return;
  const Owner owner = found->second;
  ledger().owners.erase(found);
  try {
    const ScopedDevice device(owner.device);
    if (owner.stream != nullptr) return dismiss(cudaFreeAsync(memory, owner.stream->handle()));
    lock.unlock();
    dismiss(cudaDeviceSynchronize());
    dismiss(cudaFree(memory));
  } catch (...) {  // NOLINT(bugprone-empty-catch): CUDA has shut down, and taken the memory along
  }
}

void trimPools() {
  std::unique_lock lock(ledger().mutex);
  const std::map<int, cudaMemPool_t> pools = ledger().pools;
  lock.unlock();
  for (const auto& [device, pool] : pools) {
    if (pool == nullptr) continue;
    const ScopedDevice current(device);
    synchronizeDevice();
    check(cudaMemPoolTrimTo(pool, 0), "trimming the memory pool");
  }
}

void forgetStream(const Stream& stream) noexcept {
  const std::scoped_lock lock(ledger().mutex);
  for (auto& [memory, owner] : ledger().owners) {
    if (owner.stream == &stream) owner.stream = nullptr;
  }
}

}  // namespace opnum::cuda
