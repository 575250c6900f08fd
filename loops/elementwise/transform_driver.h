#pragma once

#include "loops/elementwise/kernel.h"
#include "ops/backend/backend.h"

namespace opnum {

// Applies a kernel to every element of a plan, on as many threads as pay.
void runTransform(const Kernel& kernel, const IterationPlan& plan,
                  const ParameterValues& parameters, int threadLimit);

// See Backend::transformEach.
void runTransformEach(const Kernel& kernel, const ElementwiseTask& task,
                      std::span<const PerOperand<int64_t>> items, bool independent,
                      int threadLimit);

}  // namespace opnum
