#pragma once

#include "helpers/rounding.h"
#include "loops/elementwise/staging.h"
#include "loops/reduce/reduce_kernel.h"

namespace opnum {

inline constexpr int64_t kBatchSteps = 8;

// Folds write at least kFoldColumns accumulators.
inline int64_t paddedColumns(int64_t columns) { return roundUp(columns, kFoldColumns); }

// What the threads of one reduction share: its kernel, its blocking and the sizes of its buffers.
struct Reduction {
  explicit Reduction(const ReductionTask& source);

  [[nodiscard]] Planes accumulators(std::byte* memory, int64_t index) const {
    return {memory + (index * accumulatorBytes), planePitch};
  }

  [[nodiscard]] int64_t unitCount() const;

  const ReductionTask& task;
  ReduceGeometry geometry;
  ReduceKernel kernel;
  Kernel widen;  // none if blocks are wide already
  std::array<Staging, 2> inputs;
  Staging output;
  ParameterValues foldParameters;
  ParameterValues wideParameters;
  bool isBeyondCache;  // by far
  bool isInCoreCache;
  // A unit with few outputs costs more to start and finish than to fold. So that many, along the
  // next kept axis, count as one. Each output's arithmetic stays the same.
  int64_t bundle = 1;
  int64_t planePitch;
  int64_t accumulatorBytes;  // of all the fields of one step
  int64_t panelBytes;
  int64_t batchPitch = 0;  // 0 unless steps are folded in batches
  // Then all the steps of one output are folded before the next output's, to read memory in order.
  bool foldsAhead;
  int64_t aheadBytes;
  int64_t workerBytes;
  std::array<const std::byte*, 2> inputEnds;
};

}  // namespace opnum
