#pragma once

#include "loops/elementwise/kernel.h"

namespace opnum {

// For float32, float64 and the complex dtypes. Most ops have none, and other targets none at all.
Kernel avx2Kernel(const OpInfo& op, DType computeType);

}  // namespace opnum
