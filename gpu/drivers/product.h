#pragma once

#include <vector>

#include "helpers/iteration_plan.h"

namespace opnum::gpu {

// z[outer..., n] is the sum of x[outer..., depth...] y[outer..., k, n]: both a MatmulTask and a
// ContractionTask. Axes are innermost first, with the strides of z, x and y in bytes.
struct Product {
  using Axis = IterationPlan::Axis;

  DType dtype;  // of x and y. That of z is the same, but float32 for halves
  std::vector<Axis> outer;
  std::vector<Axis> depth;  // of x alone
  int64_t columns;          // contiguous in z
  int64_t yDepthStep;
  int64_t yColumnStep;
};

}  // namespace opnum::gpu
