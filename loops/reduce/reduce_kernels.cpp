// Kernels of the reductions.

#include "loops/reduce/reduce_kernel.h"
#include "loops/simd/prelude.h"
#include "ops/backend/wide_types.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/reduce/reduce_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opnum::HWY_NAMESPACE {
namespace {

#include "loops/reduce/reduce_loops-inl.h"

ReduceKernel findKernel(const OpInfo& op, DType computeType) {
  switch (op.family) {
    case Family::REDUCE_SAME:
      DISPATCH_BY_OPNUM(OPNUM_REDUCE_SAME_OPS, op.number, reduce, SingleReduceLoops, computeType);
    case Family::REDUCE_FLOAT:
      DISPATCH_BY_OPNUM(OPNUM_REDUCE_FLOAT_OPS, op.number, reduce, SingleReduceLoops, computeType);
    case Family::REDUCE_BOOL:
      DISPATCH_BY_OPNUM(OPNUM_REDUCE_BOOL_OPS, op.number, reduce, SingleReduceLoops, computeType);
    case Family::REDUCE_LONG:
      DISPATCH_BY_OPNUM(OPNUM_REDUCE_LONG_OPS, op.number, reduce, SingleReduceLoops, computeType);
    case Family::INDEX_REDUCE:
      DISPATCH_BY_OPNUM(OPNUM_INDEX_REDUCE_OPS, op.number, reduce, SingleReduceLoops, computeType);
    case Family::SUMMARY_STATS:
      DISPATCH_BY_OPNUM(OPNUM_SUMMARY_STATS_OPS, op.number, reduce, SingleReduceLoops, computeType);
    case Family::REDUCE3:
      DISPATCH_BY_OPNUM(OPNUM_REDUCE3_OPS, op.number, reduce, PairedReduceLoops, computeType);
    default:
      fail(OPNUM_INTERNAL_ERROR, "no kernel here serves ", op.familyName);
  }
}

}  // namespace
}  // namespace opnum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
opnum::ReduceKernel opnum::reduceKernel(const OpInfo& op, DType computeType) {
  return OPNUM_FOR_CURRENT_TARGET(findKernel)(op, computeType);
}
#endif
