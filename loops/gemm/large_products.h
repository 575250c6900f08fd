#pragma once

#include "loops/cpu_backend.h"

namespace opnum {

// Multiplies floats or complex numbers as contractions.
void runLargeProducts(const CpuBackend& backend, const MatmulTask& task);

}  // namespace opnum
