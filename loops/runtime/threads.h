#pragma once

#include <cstdint>

#include "helpers/function_ref.h"

namespace opnum {

int defaultThreadLimit();

// 0 restores the first limit.
void setDefaultThreadLimit(int count);
void checkThreadLimit(int count);

// Handing work to a waiting thread costs a microsecond or two, so each must get at least this much
// work.
inline constexpr double kNanosecondsPerThread = 3000;

// How many threads pay for work that would take one thread this long. A limit of 0 is the default.
int threadsFor(double nanoseconds, int limit);

// (first item, end item, worker)
using RangeWork = FunctionRef<int64_t, int64_t, int>;

// Covers items [0, count) with up to `threads` workers, numbered from 0. Which worker gets which
// range varies from run to run. `work` must not throw.
void parallelFor(int64_t count, int threads, RangeWork work);

}  // namespace opnum
