// Watches the library's calls to glibc. Sanitizers have their own versions of those functions, so
// under them nothing is counted.
#pragma once

#include <cstdint>

#if defined(__GLIBC__) && !defined(OPNUM_SANITIZED)
#define OPNUM_COUNTS_CALLS
#ifndef __clang__
#define OPNUM_COUNTS_TEAMS
#endif
#endif

namespace opnum::test {

// On any thread.
int64_t allocationCount();
int64_t unfreedCount();
int64_t lockCount();

// Allocations [first, end) of this thread fail, counted from now.
void failAllocations(int64_t first, int64_t end);
// Gives how many failed.
int64_t stopFailingAllocations();

// The most that GNU OpenMP's teams have had together since the last call.
int takeMostThreadsInTeams();

}  // namespace opnum::test
