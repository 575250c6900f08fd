#pragma once

#include "ops/backend/backend.h"

namespace opnum {

void runRandom(const RandomTask& task, int threadLimit);

}  // namespace opnum
