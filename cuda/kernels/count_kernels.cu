// Kernels of the reductions that test, count or locate.

#include "cuda/kernels/reduce_loops.cuh"

namespace opnum::cuda {

ReduceKernel countingReduceKernel(const OpInfo& op, DType computeType) {
  switch (op.family) {
    case Family::REDUCE_BOOL:
      DISPATCH_BY_OPNUM(OPNUM_REDUCE_BOOL_OPS, op.number, reduce, SingleReduceLoops, computeType);
    case Family::REDUCE_LONG:
      DISPATCH_BY_OPNUM(OPNUM_REDUCE_LONG_OPS, op.number, reduce, SingleReduceLoops, computeType);
    case Family::INDEX_REDUCE:
      DISPATCH_BY_OPNUM(OPNUM_INDEX_REDUCE_OPS, op.number, reduce, SingleReduceLoops, computeType);
    default:
      fail(OPNUM_INTERNAL_ERROR, "no kernel here serves ", op.familyName);
  }
}

}  // namespace opnum::cuda
