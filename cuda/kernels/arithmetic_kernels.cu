// Kernels of the scalar, pairwise and broadcast families, which share them.

#include "cuda/kernels/transform_loops.cuh"
#include "ops/catalogue/family_dispatch.h"

namespace opnum::gpu {

TransformKernel arithmeticKernel(const OpInfo& op, DType computeType) {
  DISPATCH_BY_FAMILY(OPNUM_ARITHMETIC_FAMILIES, op, computeType);
}

}  // namespace opnum::gpu
