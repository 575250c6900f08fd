// Kernels of the reductions that test, count or locate.

#include "cuda/kernels/reduce_loops.cuh"
#include "ops/catalogue/family_dispatch.h"

namespace opnum::gpu {

ReduceKernel countingReduceKernel(const OpInfo& op, DType computeType) {
  DISPATCH_BY_FAMILY(OPNUM_COUNTING_REDUCE_FAMILIES, op, computeType);
}

}  // namespace opnum::gpu
