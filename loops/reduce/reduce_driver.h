#pragma once

#include "ops/backend/backend.h"

namespace opnum {

void runReduction(const ReductionTask& task, int threadLimit);

}  // namespace opnum
