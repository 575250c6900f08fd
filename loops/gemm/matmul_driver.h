#pragma once

#include "loops/cpu_backend.h"

namespace opnum {

void runMatmul(const CpuBackend& backend, const MatmulTask& task);

}  // namespace opnum
