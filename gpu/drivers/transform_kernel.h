// Element-wise work has two kernels for each type that it computes in.
#pragma once

#include "gpu/drivers/kernel.h"

namespace opnum::gpu {

inline constexpr int kMostPackedAxes = 4;

// Operand 0 is the output.
template <int kAxes>
struct TransformArguments {
  Operand operands[kMaxOperands];
  Element literals[kMaxInputs];  // for an input without data, in the type that the kernel reads
  KernelParameters parameters;
  // These two are for a kernel that serves many functors.
  int32_t functor;
  int32_t inputCount;
  // Null, or a PerOperand<int64_t> of shifts for each place on the last axis.
  const std::byte* items;
  uint8_t repeating;  // bit i: operand i stands still along axis 0
  Indexer<kMaxOperands, kAxes> indexer;
};

// A thread takes a pack of neighbours, which each operand moves in whole 128-bit accesses. The
// indexer counts packs.
using PackedArguments = TransformArguments<kMostPackedAxes>;

// A thread takes one element, from anywhere and of any dtype.
using StridedArguments = TransformArguments<kMaxRank>;

struct TransformKernel {
  Kernel<PackedArguments> packed;
  Kernel<StridedArguments> strided;
  int32_t packLength;
  PerOperand<DType> types;  // of the packed kernel's operands
  bool packsHalves;         // then halves will do for its float32 operands
  int32_t functor = -1;     // from functorNumber, if the kernels serve many
};

// Between equal dtypes, it copies bits.
TransformKernel castKernel(DType from, DType to);

// Each vendor defines it.
TransformKernel functorKernel(const OpInfo& op, DType computeType);

inline constexpr int kTransposeTile = 32;

// Copies matrices whose rows are contiguous in z, and whose columns are in x. Steps are in bytes.
struct TransposeArguments {
  std::byte* z;
  const std::byte* x;
  int64_t rows;
  int64_t columns;
  int64_t zRowStep;
  int64_t xColumnStep;
  Indexer<4> tiles;  // z, x, the first row and the first column
};

Kernel<TransposeArguments> transposeKernel(DType dtype);

// The dtype in which a copy moves it: the unsigned integer of its size, if it is not complex.
constexpr DType wordTypeOf(DType type) {
  if (contains(kComplexes, type)) return type;
  if (sizeOf(type) <= 2) return sizeOf(type) == 1 ? DType::UINT8 : DType::UINT16;
  return sizeOf(type) == 4 ? DType::UINT32 : DType::UINT64;
}

inline constexpr TypeRule kWords{kUnsigned | kComplexes};

}  // namespace opnum::gpu
