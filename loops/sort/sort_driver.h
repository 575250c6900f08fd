#pragma once

#include "ops/backend/backend.h"

namespace opnum {

void runSort(const SortTask& task, int threadLimit);

}  // namespace opnum
