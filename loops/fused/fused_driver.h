#pragma once

#include <memory>

#include "ops/backend/routine.h"

namespace opnum {

std::unique_ptr<Routine> compileFused(const FusedTask& task);

}  // namespace opnum
