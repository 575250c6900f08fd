// Kernels of the scalar, pairwise and broadcast families, which share them.

#include "cuda/kernels/transform_loops.cuh"

namespace opnum::cuda {

TransformKernel arithmeticKernel(const OpInfo& op, DType computeType) {
  switch (op.family) {
    case Family::SCALAR:
      DISPATCH_BY_OPNUM(OPNUM_SCALAR_OPS, op.number, pairwise, BinaryLoops, computeType);
    case Family::PAIRWISE:
      DISPATCH_BY_OPNUM(OPNUM_PAIRWISE_OPS, op.number, pairwise, BinaryLoops, computeType);
    case Family::BROADCAST:
      DISPATCH_BY_OPNUM(OPNUM_BROADCAST_OPS, op.number, pairwise, BinaryLoops, computeType);
    default:
      fail(OPNUM_INTERNAL_ERROR, "no kernel here serves ", op.familyName);
  }
}

}  // namespace opnum::cuda
