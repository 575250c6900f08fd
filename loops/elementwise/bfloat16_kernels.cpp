// Basic arithmetic on bfloat16 itself, since the casts on either side would cost several times as
// much. A word holds two elements, and each becomes a float without leaving its lane.

#include "loops/simd/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/elementwise/bfloat16_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opnum::HWY_NAMESPACE {
namespace {

#include "loops/simd/vocabulary-inl.h"

// Of the floats that the upper halves of two words stand for.
template <class Op>
OPNUM_INLINE uint32_t applyToUpperHalves(uint32_t x, uint32_t y) {
  const auto widen = [](uint32_t word) {
    return Scalar<float>(std::bit_cast<float>(word & 0xFFFF0000));
  };
  return conversion::roundedToBFloat16(Op::op(widen(x), widen(y)).value);
}

template <class Op>
void run(const KernelArguments& arguments, int64_t count) {
  constexpr int64_t kBytes = kMaxGranule * sizeof(BFloat16);
  const auto masks = arguments.positionMasks;
  const auto inputs = arguments.inputs;
  std::byte* output = arguments.output;
  for (int64_t first = 0; first < count * int64_t{sizeof(BFloat16)}; first += kBytes) {
    OPNUM_INDEPENDENT_ITERATIONS
    for (int64_t i = 0; i < kBytes; i += sizeof(uint32_t)) {
      uint32_t x = 0;
      uint32_t y = 0;
      std::memcpy(&x, inputs[0] + (first & masks[0]) + i, sizeof(x));
      std::memcpy(&y, inputs[1] + (first & masks[1]) + i, sizeof(y));
      const uint32_t z = (applyToUpperHalves<Op>(x, y) & 0xFFFF0000) |
                         (applyToUpperHalves<Op>(x << 16, y << 16) >> 16);
      std::memcpy(output + first + i, &z, sizeof(z));
    }
  }
}

decltype(Kernel::function) findFunction(std::string_view functor) {
  if (functor == "Add") return run<simdOps::pairwise::Add>;
  if (functor == "Subtract") return run<simdOps::pairwise::Subtract>;
  return functor == "Multiply" ? run<simdOps::pairwise::Multiply> : nullptr;
}

}  // namespace
}  // namespace opnum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
opnum::Kernel opnum::bfloat16Kernel(const OpInfo& op) {
  return {OPNUM_FOR_CURRENT_TARGET(findFunction)(op.functor), kMaxGranule, 2, DType::BFLOAT16,
          DType::BFLOAT16};
}
#endif
