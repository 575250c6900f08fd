// Kernels of the transform_strict family.

#include "cuda/kernels/transform_loops.cuh"

namespace opnum::gpu {

TransformKernel strictKernel(const OpInfo& op, DType computeType) {
  DISPATCH_BY_OPNUM(OPNUM_TRANSFORM_STRICT_OPS, op.number, transform, UnaryLoops, computeType);
}

}  // namespace opnum::gpu
