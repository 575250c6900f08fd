#pragma once

#include "ops/backend/backend.h"

namespace opnum {

void runIndexed(const IndexedTask& task, int threadLimit);

}  // namespace opnum
