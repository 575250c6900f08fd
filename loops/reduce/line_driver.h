#pragma once

#include "ops/backend/backend.h"

namespace opnum {

void runLines(const LineTask& task, int threadLimit);

}  // namespace opnum
