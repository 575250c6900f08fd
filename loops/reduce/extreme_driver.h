#pragma once

#include "ops/backend/backend.h"

namespace opnum {

// max, min, argmax and argmin along one contiguous axis. False for any other task, and for one
// whose zeros have both signs.
bool tryExtremes(const ReductionTask& task, int threadLimit);

}  // namespace opnum
