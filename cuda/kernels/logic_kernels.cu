// Kernels of the _bool, _int and ternary families.

#include "cuda/kernels/transform_loops.cuh"

namespace opnum::cuda {

TransformKernel logicKernel(const OpInfo& op, DType computeType) {
  switch (op.family) {
    case Family::SCALAR_BOOL:
      DISPATCH_BY_OPNUM(OPNUM_SCALAR_BOOL_OPS, op.number, pairwise, BinaryLoops, computeType);
    case Family::PAIRWISE_BOOL:
      DISPATCH_BY_OPNUM(OPNUM_PAIRWISE_BOOL_OPS, op.number, pairwise, BinaryLoops, computeType);
    case Family::BROADCAST_BOOL:
      DISPATCH_BY_OPNUM(OPNUM_BROADCAST_BOOL_OPS, op.number, pairwise, BinaryLoops, computeType);
    case Family::SCALAR_INT:
      DISPATCH_BY_OPNUM(OPNUM_SCALAR_INT_OPS, op.number, pairwise, BinaryLoops, computeType);
    case Family::PAIRWISE_INT:
      DISPATCH_BY_OPNUM(OPNUM_PAIRWISE_INT_OPS, op.number, pairwise, BinaryLoops, computeType);
    case Family::BROADCAST_INT:
      DISPATCH_BY_OPNUM(OPNUM_BROADCAST_INT_OPS, op.number, pairwise, BinaryLoops, computeType);
    case Family::TERNARY:
      DISPATCH_BY_OPNUM(OPNUM_TERNARY_OPS, op.number, ternary, TernaryLoops, computeType);
    default:
      fail(OPNUM_INTERNAL_ERROR, "no kernel here serves ", op.familyName);
  }
}

}  // namespace opnum::cuda
