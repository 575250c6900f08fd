// Kernels of the scalar, pairwise and broadcast families, which share them.

#include "loops/simd/prelude.h"
#include "ops/catalogue/family_dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/elementwise/arithmetic_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opnum::HWY_NAMESPACE {
namespace {

#include "loops/elementwise/transform_loops-inl.h"

Kernel findKernel(const OpInfo& op, DType computeType) {
  DISPATCH_BY_FAMILY(OPNUM_ARITHMETIC_FAMILIES, op, computeType);
}

}  // namespace
}  // namespace opnum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
opnum::Kernel opnum::arithmeticKernel(const OpInfo& op, DType computeType) {
  return OPNUM_FOR_CURRENT_TARGET(findKernel)(op, computeType);
}
#endif
