#pragma once

#include "ops/backend.h"

namespace opnum {

void runMatmul(const MatmulTask& task, int threadLimit);

}  // namespace opnum
