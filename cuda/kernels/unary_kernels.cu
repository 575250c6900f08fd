// Kernels of the transform families that take every dtype.

#include "cuda/kernels/transform_loops.cuh"
#include "ops/catalogue/family_dispatch.h"

namespace opnum::gpu {

TransformKernel unaryKernel(const OpInfo& op, DType computeType) {
  DISPATCH_BY_FAMILY(OPNUM_UNARY_FAMILIES, op, computeType);
}

}  // namespace opnum::gpu
