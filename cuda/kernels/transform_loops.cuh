// The generic element-wise kernels.
#pragma once

#include "cuda/drivers/transform_kernel.h"
#include "cuda/kernels/pack.cuh"

namespace opnum::cuda {

using Addresses = Pack<std::byte*, kMaxOperands>;

template <int kAxes>
OPNUM_DEVICE Addresses addressesAt(const TransformArguments<kAxes>& arguments, uint64_t index) {
  Offsets<kMaxOperands> offsets{};
  const uint64_t item = arguments.indexer.advance(offsets, index);
  if (arguments.items != nullptr) {
    const auto shifts = *global<Offsets<kMaxOperands>>(arguments.items + (item * sizeof(offsets)));
#pragma unroll
    for (int i = 0; i < kMaxOperands; ++i) offsets.of[i] += shifts.of[i];
  }
  Addresses addresses;
#pragma unroll
  for (int i = 0; i < kMaxOperands; ++i)
    addresses.items[i] = arguments.operands[i].data + offsets.of[i];
  return addresses;
}

template <class T, int kLength, int kInput>
OPNUM_DEVICE Pack<T, kLength> loadOwnPack(const PackedArguments& arguments,
                                          const std::byte* address) {
  using Result = Pack<T, kLength>;
  if ((arguments.repeating & (2 << kInput)) == 0) return Result::load(address);
  const bool isLiteral = arguments.operands[kInput + 1].data == nullptr;
  return Result::filledWith(isLiteral ? as<T>(arguments.literals[kInput]) : *global<T>(address));
}

template <class T, int kLength, int kInput>
OPNUM_DEVICE Pack<T, kLength> loadPack(const PackedArguments& arguments, const std::byte* address) {
  if constexpr (std::is_same_v<T, float>) {
    const DType dtype = arguments.operands[kInput + 1].dtype;
    if (dtype != DType::FLOAT32)
      return widenHalves(loadOwnPack<uint16_t, kLength, kInput>(arguments, address), dtype);
  }
  return loadOwnPack<T, kLength, kInput>(arguments, address);
}

// As many elements as give the narrowest operand 128 bits.
template <class... Types>
inline constexpr int kPackLength = kPackBytes / std::min({sizeof(Types)...});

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
__global__ void __launch_bounds__(kBlockThreads)
    transformPacked(const __grid_constant__ PackedArguments arguments) {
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
__global__ void __launch_bounds__(kBlockThreads)
    transformStrided(const __grid_constant__ StridedArguments arguments) {
  const uint64_t index = threadNumber();
  if (index >= arguments.indexer.length()) return;
  const Addresses at = addressesAt(arguments, index);
  const Operand* operands = arguments.operands;
  store(at.items[0], operands[0].dtype,
        fromLane<T>(applyFunctor<Op>(
            parametersAs<T>(arguments.parameters),
            toLane(operands[kInput + 1].data == nullptr
                       ? as<T>(arguments.literals[kInput])
                       : load<T>(at.items[kInput + 1], operands[kInput + 1].dtype))...)));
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

}  // namespace opnum::cuda
