#include "platform/threads.h"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace opnum {

void onFork(void (*before)(), void (*inParent)(), void (*inChild)()) noexcept {
  pthread_atfork(before, inParent, inChild);
}

// glibc has functions for these two calls only from 2.30 on.
int64_t threadId() noexcept { return syscall(SYS_gettid); }

void waitUntilGone(int64_t thread) noexcept {
  for (int wait = 0; wait < 1000 && syscall(SYS_tgkill, getpid(), thread, 0) == 0; ++wait)
    sched_yield();
}

void yieldProcessor() noexcept { sched_yield(); }

int64_t switchCount() noexcept {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nivcsw;
}

}  // namespace opnum
