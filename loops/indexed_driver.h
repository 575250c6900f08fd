#pragma once

#include "ops/backend.h"

namespace opnum {

void runIndexed(const IndexedTask& task, int threadLimit);

}  // namespace opnum
