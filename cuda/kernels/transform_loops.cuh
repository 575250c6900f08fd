// The element-wise kernels: two for each functor and compute type.
#pragma once

#include "cuda/kernels/families.h"
#include "gpu/kernels/transform_operands.cuh"

namespace opnum::gpu {

template <class Op, class T, int... kInput>
struct FunctorTypes {
  // The condition of `where` is bool.
  template <int kWhich>
  using Input =
      std::conditional_t<kWhich == 0 && std::is_same_v<Op, simdOps::ternary::Where>, Bool, T>;
  using Result = ResultOf<Op, T, Input<kInput>...>;
  static constexpr bool kPacksHalves = std::is_same_v<T, float> || std::is_same_v<Result, float>;
  static constexpr int kLength =
      kPackLength<std::conditional_t<kPacksHalves, Float16, T>, Result, Input<kInput>...>;
};

template <class Op, class T, int... kInput>
OPNUM_KERNEL(kBlockThreads)
transformPacked(OPNUM_ARGUMENTS(PackedArguments)) {
  using Types = FunctorTypes<Op, T, kInput...>;
  const uint64_t index = threadNumber();
  if (index >= arguments.indexer.length()) return;
  const Addresses at = addressesAt(arguments, index);
  storePack(
      at.items[0], arguments.operands[0].dtype,
      applyToPacks<Op, T>(parametersAs<T>(arguments.parameters),
                          loadPack<typename Types::template Input<kInput>, Types::kLength, kInput>(
                              arguments, at.items[kInput + 1])...));
}

template <class Op, class T, int... kInput>
OPNUM_KERNEL(kBlockThreads)
transformStrided(OPNUM_ARGUMENTS(StridedArguments)) {
  const uint64_t index = threadNumber();
  if (index >= arguments.indexer.length()) return;
  const Addresses at = addressesAt(arguments, index);
  store(at.items[0], arguments.operands[0].dtype,
        fromLane<T>(applyFunctor<Op>(parametersAs<T>(arguments.parameters),
                                     toLane(loadInput<T>(arguments, at, kInput))...)));
}

// What DISPATCH_BY_OPNUM selects from. A functor that several families list is one instantiation.
template <int... kInput>
struct TransformLoops {
  template <class Op, class T>
  static TransformKernel kernel() {
    using Types = FunctorTypes<Op, T, kInput...>;
    return {transformPacked<Op, T, kInput...>,
            transformStrided<Op, T, kInput...>,
            Types::kLength,
            {kDTypeOf<typename Types::Result>, kDTypeOf<typename Types::template Input<kInput>>...},
            Types::kPacksHalves};
  }

  template <class Op, const TypeRule& kRule>
  static TransformKernel select(DType computeType) {
    return selectByDType<kRule>(computeType, []<class T>(T) { return kernel<Op, T>(); });
  }
};

using UnaryLoops = TransformLoops<0>;
using BinaryLoops = TransformLoops<0, 1>;
using TernaryLoops = TransformLoops<0, 1, 2>;

}  // namespace opnum::gpu
