#pragma once

#include "ops/backend/backend.h"

namespace opnum {

// False, with nothing done, unless the task is a float sum or mean of many short contiguous rows,
// or of one long run.
bool tryRowSums(const ReductionTask& task, int threadLimit);

}  // namespace opnum
