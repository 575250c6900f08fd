#pragma once

#include <memory>

#include "ops/backend/routine.h"

namespace opnum {

std::unique_ptr<Routine> compileContraction(const ContractionTask& task);

}  // namespace opnum
