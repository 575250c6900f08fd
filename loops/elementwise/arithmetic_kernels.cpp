// Kernels of the scalar, pairwise and broadcast families, which share them.

#include "loops/simd/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/elementwise/arithmetic_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opnum::HWY_NAMESPACE {
namespace {

#include "loops/elementwise/transform_loops-inl.h"

Kernel findKernel(const OpInfo& op, DType computeType) {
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

}  // namespace
}  // namespace opnum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
opnum::Kernel opnum::arithmeticKernel(const OpInfo& op, DType computeType) {
  return OPNUM_FOR_CURRENT_TARGET(findKernel)(op, computeType);
}
#endif
