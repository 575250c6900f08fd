// What the standard library lacks for threads. MinGW has pthreads, semaphores and OpenMP too.
#pragma once

#include <cstdint>

namespace opnum {

// As pthread_atfork. Windows has no forks.
void onFork(void (*before)(), void (*inParent)(), void (*inChild)()) noexcept;

int64_t threadId() noexcept;

// A thread counts against the process's limits for a moment after it is joined.
void waitUntilGone(int64_t thread) noexcept;

void yieldProcessor() noexcept;

// How often this thread has had to give way to another. Windows tells only of those that yielded.
int64_t switchCount() noexcept;

}  // namespace opnum
