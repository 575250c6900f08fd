// The process's one OpenMP team, whose threads serve every caller.
//
// A parallel region ends only when each of its threads has run, which on a crowded machine takes
// milliseconds. So no caller is a member. The region stays open, a sleeping thread takes the
// caller's place in it, and callers offer their work to the other members: the workers.
#pragma once

#include <span>

#include "loops/runtime/worker.h"

namespace opnum {

inline constexpr int kMaxThreads = 256;

// The team's workers, after asking it to have at least `wanted`. It never waits, so some of them
// may not have started, and there are fewer if the system refuses threads.
std::span<Worker> teamWorkers(int wanted);

}  // namespace opnum
