// The generic loops of the random and stateless families.

#include "loops/random/random_kernel.h"
#include "loops/simd/prelude.h"
#include "ops/backend/wide_types.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/random/random_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opnum::HWY_NAMESPACE {
namespace {

#include "loops/simd/vocabulary-inl.h"

#include "loops/simd/access-inl.h"

// 0, 1, 2, ...
template <class T>
OPNUM_INLINE auto laneNumbers() {
  T numbers[kMaxGranule];
  for (int i = 0; i < kMaxGranule; ++i) numbers[i] = i;
  return Access<TwoVectors<T>>::load(numbers);
}

#include "loops/random/stateless_loops-inl.h"

// What DISPATCH_BY_OPNUM selects from.
struct RandomLoops {
  template <class Op, class T>
  static void run(const RandomArguments& given) {
    constexpr bool kHasOneLane = std::is_same_v<Op, simdOps::random::Choice>;
    using V = std::conditional_t<kHasOneLane, Scalar<T>, TwoVectors<T>>;
    const RandomArguments arguments = given;
    auto elements = [](const std::byte* bytes) { return reinterpret_cast<const T*>(bytes); };
    const simdOps::random::Source<T> source{arguments.state.root,
                                            arguments.state.node,
                                            {arguments.state.root, arguments.state.node},
                                            arguments.length,
                                            arguments.inputs[0] != nullptr,
                                            elements(arguments.tables[0]),
                                            elements(arguments.tables[1]),
                                            arguments.tableLength};
    Parameters<V> parameters = splatParameters<V, T>(*arguments.parameters);
    typename V::Bits index = arguments.first;
    if constexpr (!kHasOneLane) index = index + laneNumbers<BitsOf<T>>();
    for (int64_t i = 0; i < arguments.count; i += Access<V>::kCount) {
      V x = arguments.inputs[0] != nullptr ? Access<V>::load(elements(arguments.inputs[0]) + i)
                                           : V(0);
      V y = arguments.inputs[1] != nullptr ? Access<V>::load(elements(arguments.inputs[1]) + i)
                                           : V(0);
      simdOps::random::Draw<V> draw{
          source, parameters, index, 2 * arguments.first >= arguments.length, x, y};
      Access<V>::store(reinterpret_cast<T*>(arguments.output) + i, Op::op(draw));
      index = index + Access<V>::kCount;
    }
  }

  template <class Op, const TypeRule& kRule>
  static RandomKernel select(DType computeType) {
    return selectByDType<kRule>(
        computeType, []<class T>(T) { return RandomKernel{run<Op, T>, kDTypeOf<T>, Op::kCost}; });
  }
};

RandomKernel findKernel(const OpInfo& op, DType computeType) {
  if (op.family == Family::RANDOM)
    DISPATCH_BY_OPNUM(OPNUM_RANDOM_OPS, op.number, random, RandomLoops, computeType);
  DISPATCH_BY_OPNUM(OPNUM_STATELESS_OPS, op.number, stateless, StatelessLoops, computeType);
}

}  // namespace
}  // namespace opnum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
opnum::RandomKernel opnum::randomKernel(const OpInfo& op, DType computeType) {
  return OPNUM_FOR_CURRENT_TARGET(findKernel)(op, computeType);
}
#endif
