// The reduction kernel follows ReduceGeometry, so it gives the CPU's bits.
//
// A thread folds one step of one column, or reads its accumulator from an earlier pass. A block
// merges its steps pairwise. In the last pass it also merges each output's groups, and finishes.
#pragma once

#include "gpu/drivers/kernel.h"

namespace opnum::gpu {

inline constexpr int kMostReduceThreads = 512;

// Short rows that lie end to end, one for each output. A warp's threads would each read their own,
// far apart, so the block first copies its rows to shared memory, with neighbours reading
// neighbours.
struct StagedRows {
  using Word = uint32_t;

  int32_t pitch;  // from one row to the next there, in bytes; 0 if nothing is staged
  Divisor words;  // of a row
};

// Offsets are those of ReductionTask's operands. x may hold accumulators, and z does unless it
// finishes.
struct ReduceArguments {
  Operand x;
  Operand y;
  Operand z;
  int32_t functor;  // for a kernel that serves many
  StagedRows staged;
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
  int32_t functor = -1;
};

// Each vendor defines it.
ReduceKernel reduceKernel(const OpInfo& op, DType computeType);

}  // namespace opnum::gpu
