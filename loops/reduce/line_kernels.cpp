// Softmax and running totals.

#include "loops/reduce/line_kernel.h"
#include "loops/simd/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/reduce/line_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opnum::HWY_NAMESPACE {
namespace {

#include "loops/simd/vocabulary-inl.h"

#include "loops/simd/access-inl.h"

#include "loops/reduce/scan_loops-inl.h"
#include "loops/reduce/softmax_loops-inl.h"

template <bool kIsLog>
LineKernel softmaxKernel(DType computeType) {
  return selectByDType<rules::Float>(computeType, []<class T>(T) {
    using Loops = SoftmaxLoops<T, kIsLog>;
    return LineKernel{Loops::single, Loops::sideBySide, true, 120 * sizeof(T)};
  });
}

template <bool kMultiplies>
LineKernel scanKernel(DType computeType) {
  return selectByDType<rules::AllAccumulating>(computeType, []<class T>(T) {
    using Wide = std::conditional_t<std::is_same_v<T, double>, ManyVectors<double>, LaneOf<T>>;
    return LineKernel{scan<T, LaneOf<T>, kMultiplies>, scan<T, Wide, kMultiplies>, false, 700};
  });
}

LineKernel findKernel(const OpInfo& op, DType computeType) {
  switch (op.number) {
    case opnumAlongAxisSoftmax:
      return softmaxKernel<false>(computeType);
    case opnumAlongAxisLogSoftmax:
      return softmaxKernel<true>(computeType);
    case opnumAlongAxisCumulativeSum:
      return scanKernel<false>(computeType);
    default:
      return scanKernel<true>(computeType);
  }
}

}  // namespace
}  // namespace opnum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
opnum::LineKernel opnum::lineKernel(const OpInfo& op, DType computeType) {
  return OPNUM_FOR_CURRENT_TARGET(findKernel)(op, computeType);
}
#endif
