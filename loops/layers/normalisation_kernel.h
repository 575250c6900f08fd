#pragma once

#include "loops/gemm/bound_ending.h"
#include "ops/backend/layer_task.h"

namespace opnum {

// For one line.
using NormalisationKernel = void (*)(float* z, const float* x, int64_t length,
                                     const Normalisation& layer, const BoundEnding& ending);

NormalisationKernel normalisationKernel();

}  // namespace opnum
