// Kernels of the transform_strict family.

#include "loops/simd/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/elementwise/strict_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opnum::HWY_NAMESPACE {
namespace {

#include "loops/elementwise/transform_loops-inl.h"

Kernel findKernel(const OpInfo& op, DType computeType) {
  DISPATCH_BY_OPNUM(OPNUM_TRANSFORM_STRICT_OPS, op.number, transform, UnaryLoops, computeType);
}

}  // namespace
}  // namespace opnum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
opnum::Kernel opnum::strictKernel(const OpInfo& op, DType computeType) {
  return OPNUM_FOR_CURRENT_TARGET(findKernel)(op, computeType);
}
#endif
