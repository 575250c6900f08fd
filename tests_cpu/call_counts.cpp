#include "tests_cpu/call_counts.h"

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <cerrno>

namespace {

std::atomic<int64_t> allocations;
std::atomic<int64_t> locks;

}  // namespace

int64_t opnum::test::allocationCount() { return allocations; }
int64_t opnum::test::lockCount() { return locks; }

#ifndef __SANITIZE_ADDRESS__
// operator new ends in malloc, and the library's own buffers come from posix_memalign.
// NOLINTBEGIN: these are the C library's names
#pragma GCC visibility push(default)
extern "C" {
void* __libc_malloc(size_t size);
void* __libc_memalign(size_t alignment, size_t size);

void* malloc(size_t size) noexcept {
  ++allocations;
  return __libc_malloc(size);
}

int posix_memalign(void** memory, size_t alignment, size_t size) noexcept {
  ++allocations;
  *memory = __libc_memalign(alignment, size);
  return *memory != nullptr ? 0 : ENOMEM;
}

int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  static std::atomic<void*> real;
  if (real == nullptr) real = dlsym(RTLD_NEXT, "pthread_mutex_lock");
  ++locks;
  return reinterpret_cast<int (*)(pthread_mutex_t*)>(real.load())(mutex);
}
}
#pragma GCC visibility pop
// NOLINTEND
#endif
