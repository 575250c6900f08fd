// Kernels of the transform families that take every dtype.

#include "loops/simd/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/elementwise/unary_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opnum::HWY_NAMESPACE {
namespace {

#include "loops/elementwise/transform_loops-inl.h"

Kernel findKernel(const OpInfo& op, DType computeType) {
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

}  // namespace
}  // namespace opnum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
opnum::Kernel opnum::unaryKernel(const OpInfo& op, DType computeType) {
  return OPNUM_FOR_CURRENT_TARGET(findKernel)(op, computeType);
}
#endif
