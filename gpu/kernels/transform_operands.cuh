// How an element-wise kernel finds and reads its operands.
#pragma once

#include "gpu/drivers/transform_kernel.h"
#include "gpu/kernels/pack.cuh"

namespace opnum::gpu {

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

template <class T>
OPNUM_DEVICE T loadInput(const StridedArguments& arguments, const Addresses& at, int input) {
  const Operand& operand = arguments.operands[input + 1];
  return operand.data == nullptr ? as<T>(arguments.literals[input])
                                 : load<T>(at.items[input + 1], operand.dtype);
}

}  // namespace opnum::gpu
