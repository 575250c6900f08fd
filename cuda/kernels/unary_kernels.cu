// Kernels of the transform families that take every dtype.

#include "cuda/kernels/transform_loops.cuh"

namespace opnum::cuda {

TransformKernel unaryKernel(const OpInfo& op, DType computeType) {
  switch (op.family) {
    case Family::TRANSFORM_SAME:
      DISPATCH_BY_OPNUM(OPNUM_TRANSFORM_SAME_OPS, op.number, transform, UnaryLoops, computeType);
    case Family::TRANSFORM_FLOAT:
      DISPATCH_BY_OPNUM(OPNUM_TRANSFORM_FLOAT_OPS, op.number, transform, UnaryLoops, computeType);
    case Family::TRANSFORM_BOOL:
      DISPATCH_BY_OPNUM(OPNUM_TRANSFORM_BOOL_OPS, op.number, transform, UnaryLoops, computeType);
    default:
      fail(OPNUM_INTERNAL_ERROR, "no kernel here serves ", op.familyName);
  }
}

}  // namespace opnum::cuda
