// Kernels of the _bool, _int and ternary families.

#include "cuda/kernels/transform_loops.cuh"
#include "ops/catalogue/family_dispatch.h"

namespace opnum::gpu {

TransformKernel logicKernel(const OpInfo& op, DType computeType) {
  DISPATCH_BY_FAMILY(OPNUM_LOGIC_FAMILIES, op, computeType);
}

}  // namespace opnum::gpu
