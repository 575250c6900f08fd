#include "helpers/shared_mutexes.h"

#include <array>
#include <cstdint>

#include "platform/threads.h"

namespace opnum {
namespace {

struct alignas(64) LoneMutex : std::mutex {};

std::array<LoneMutex, 31> sharedMutexes;

[[gnu::constructor]] void holdMutexesOnFork() {
  const auto lock = [] {
    for (std::mutex& mutex : sharedMutexes) mutex.lock();
  };
  const auto unlock = [] {
    for (std::mutex& mutex : sharedMutexes) mutex.unlock();
  };
  onFork(lock, unlock, unlock);
}

}  // namespace

std::mutex& mutexFor(const void* object) {
  return sharedMutexes[reinterpret_cast<uintptr_t>(object) % sharedMutexes.size()];
}

}  // namespace opnum
