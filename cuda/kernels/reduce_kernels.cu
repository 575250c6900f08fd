// Kernels of the reductions that compute.

#include "cuda/kernels/reduce_loops.cuh"

namespace opnum::cuda {

ReduceKernel arithmeticReduceKernel(const OpInfo& op, DType computeType) {
  switch (op.family) {
    case Family::REDUCE_SAME:
      DISPATCH_BY_OPNUM(OPNUM_REDUCE_SAME_OPS, op.number, reduce, SingleReduceLoops, computeType);
    case Family::REDUCE_FLOAT:
      DISPATCH_BY_OPNUM(OPNUM_REDUCE_FLOAT_OPS, op.number, reduce, SingleReduceLoops, computeType);
    case Family::SUMMARY_STATS:
      DISPATCH_BY_OPNUM(OPNUM_SUMMARY_STATS_OPS, op.number, reduce, SingleReduceLoops, computeType);
    case Family::REDUCE3:
      DISPATCH_BY_OPNUM(OPNUM_REDUCE3_OPS, op.number, reduce, PairedReduceLoops, computeType);
    default:
      fail(OPNUM_INTERNAL_ERROR, "no kernel here serves ", op.familyName);
  }
}

}  // namespace opnum::cuda
