#include "tests_cpu/call_counts.h"

#include <atomic>
#include <cerrno>
#include <utility>

namespace {

std::atomic<int64_t> allocations;
std::atomic<int64_t> unfreed;
std::atomic<int64_t> locks;
std::atomic<int> mostInTeams;

struct Failures {
  int64_t first;
  int64_t end;
  int64_t seen;
  int64_t count;
};

thread_local constinit Failures failures{};

}  // namespace

namespace opnum::test {

int64_t allocationCount() { return allocations; }
int64_t unfreedCount() { return unfreed; }
int64_t lockCount() { return locks; }
void failAllocations(int64_t first, int64_t end) { failures = {first, end, 0, 0}; }
int64_t stopFailingAllocations() { return std::exchange(failures, {}).count; }
int takeMostThreadsInTeams() { return mostInTeams.exchange(0); }

}  // namespace opnum::test

#ifdef OPNUM_COUNTS_CALLS
#include <dlfcn.h>
#include <pthread.h>

namespace {

bool shouldFail() {
  const int64_t index = failures.seen++;
  const bool fails = index >= failures.first && index < failures.end;
  failures.count += fails ? 1 : 0;
  if (fails) errno = ENOMEM;
  return fails;
}

void* counted(void* memory) {
  ++allocations;
  unfreed += memory != nullptr ? 1 : 0;
  return memory;
}

}  // namespace

// operator new ends in malloc or aligned_alloc. Only the C library itself uses calloc and realloc.
// NOLINTBEGIN: these are the C library's names
#pragma GCC visibility push(default)
extern "C" {
void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* memory, size_t size);
void* __libc_memalign(size_t alignment, size_t size);
void __libc_free(void* memory);

void* malloc(size_t size) noexcept { return shouldFail() ? nullptr : counted(__libc_malloc(size)); }

void* calloc(size_t count, size_t size) noexcept { return counted(__libc_calloc(count, size)); }

void* realloc(void* memory, size_t size) noexcept {
  unfreed -= memory != nullptr ? 1 : 0;
  return counted(__libc_realloc(memory, size));
}

void* aligned_alloc(size_t alignment, size_t size) noexcept {
  return shouldFail() ? nullptr : counted(__libc_memalign(alignment, size));
}

int posix_memalign(void** memory, size_t alignment, size_t size) noexcept {
  *memory = aligned_alloc(alignment, size);
  return *memory != nullptr ? 0 : ENOMEM;
}

void free(void* memory) noexcept {
  unfreed -= memory != nullptr ? 1 : 0;
  __libc_free(memory);
}

int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  static std::atomic<void*> real;
  if (real == nullptr) real = dlsym(RTLD_NEXT, "pthread_mutex_lock");
  ++locks;
  return reinterpret_cast<int (*)(pthread_mutex_t*)>(real.load())(mutex);
}

#ifdef OPNUM_COUNTS_TEAMS
void GOMP_parallel(void (*work)(void*), void* data, unsigned threads, unsigned flags) {
  static const auto real = reinterpret_cast<decltype(&GOMP_parallel)>(dlsym(RTLD_NEXT, __func__));
  static std::atomic<int> inTeams;
  const int now = inTeams += threads;
  for (int most = mostInTeams; now > most && !mostInTeams.compare_exchange_weak(most, now);) {
  }
  real(work, data, threads, flags);
  inTeams -= threads;
}
#endif
}
#pragma GCC visibility pop
// NOLINTEND
#endif
