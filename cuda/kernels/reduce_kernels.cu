// Kernels of the reductions that compute.

#include "cuda/kernels/reduce_loops.cuh"
#include "ops/catalogue/family_dispatch.h"

namespace opnum::gpu {

ReduceKernel arithmeticReduceKernel(const OpInfo& op, DType computeType) {
  DISPATCH_BY_FAMILY(OPNUM_ARITHMETIC_REDUCE_FAMILIES, op, computeType);
}

}  // namespace opnum::gpu
