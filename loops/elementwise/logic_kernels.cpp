// Kernels of the _bool, _int and ternary families.

#include "loops/simd/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/elementwise/logic_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opnum::HWY_NAMESPACE {
namespace {

#include "loops/elementwise/transform_loops-inl.h"

Kernel findKernel(const OpInfo& op, DType computeType) {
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

}  // namespace
}  // namespace opnum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
opnum::Kernel opnum::logicKernel(const OpInfo& op, DType computeType) {
  return OPNUM_FOR_CURRENT_TARGET(findKernel)(op, computeType);
}
#endif
