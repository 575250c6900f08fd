// Kernels of the reductions.

#include "loops/reduce/reduce_kernel.h"
#include "loops/simd/prelude.h"
#include "ops/backend/wide_types.h"
#include "ops/catalogue/family_dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/reduce/reduce_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opnum::HWY_NAMESPACE {
namespace {

#include "loops/reduce/reduce_loops-inl.h"

ReduceKernel findKernel(const OpInfo& op, DType computeType) {
  DISPATCH_BY_FAMILY(OPNUM_REDUCE_FAMILIES, op, computeType);
}

}  // namespace
}  // namespace opnum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
opnum::ReduceKernel opnum::reduceKernel(const OpInfo& op, DType computeType) {
  return OPNUM_FOR_CURRENT_TARGET(findKernel)(op, computeType);
}
#endif
