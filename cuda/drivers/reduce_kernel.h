// One kernel for each reduction and compute type. It follows ReduceGeometry, so it gives the CPU's
// bits.
//
// A thread folds one step of one column, or reads its accumulator from an earlier pass. A block
// merges its steps pairwise. In the last pass it also merges each output's groups, and finishes.
#pragma once

#include "cuda/drivers/kernel.h"

namespace opnum::cuda {

inline constexpr int kMostReduceThreads = 512;

// Offsets are those of ReductionTask's operands. x may hold accumulators, and z does unless it
// finishes.
struct ReduceArguments {
  Operand x;
  Operand y;
  Operand z;
  bool readsAccumulators;
  bool finishes;
  int32_t widthBits;  // a block has 2^widthBits columns, and the rest of its threads are steps
  int32_t groupBits;  // each output has 2^groupBits columns, of which `groups` are in use
  int32_t groups;
  int32_t rows;  // of a step, but for the last of each `rowBlocks`
  int32_t lastRows;
  Divisor rowBlocks;
  Divisor columnBlocks;
  Offsets<kMaxOperands> rowStep;
  Offsets<kMaxOperands> groupStep;
  int64_t firstPosition;
  int64_t zBlockStep;          // from the accumulators of one block of steps to those of the next
  const std::byte* leftovers;  // null, or an accumulator for each output to merge last
  int64_t reducedLength;
  KernelParameters foldParameters;
  KernelParameters wideParameters;
  Indexer<kMaxOperands> outputs;
  Indexer<kMaxOperands> steps;
};

struct ReduceKernel {
  Kernel<ReduceArguments> function;
  int64_t accumulatorBytes;
  DType wideType;
};

// They are compiled apart.
ReduceKernel arithmeticReduceKernel(const OpInfo& op, DType computeType);
ReduceKernel countingReduceKernel(const OpInfo& op, DType computeType);

}  // namespace opnum::cuda
