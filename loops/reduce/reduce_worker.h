#pragma once

#include "loops/elementwise/staging.h"
#include "loops/reduce/reduce_kernel.h"

namespace opnum {

// What the threads of one reduction share.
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

// One thread's part in a reduction. Accumulators merge as a binary counter carries, so the tree is
// the same however the steps are divided into aligned segments of a power of 2.
class ReduceWorker {
 public:
  // `memory` has reduction.workerBytes.
  ReduceWorker(const Reduction& reduction, std::byte* memory);

  void startUnit(int64_t unit);

  // The merged accumulators of steps [first, end), valid until the next call.
  Planes foldSteps(int64_t first, int64_t end) { return foldSteps(geometry_, first, end, 0); }

  // The same from `count` segments that were folded before, and lie side by side.
  Planes mergeSegments(std::byte* segments, int64_t count);

  void finishUnit(Planes totals);

 private:
  template <class Fill>
  Planes mergePairwise(const ReduceGeometry& geometry, int64_t count, int base, const Fill& fill);
  Planes foldSteps(const ReduceGeometry& geometry, int64_t first, int64_t end, int base);
  void widen(Planes to, Planes from, int64_t count) const;
  void foldBatch(int64_t firstStep, Planes accumulators);
  void foldAhead(int64_t first, int64_t end);
  void foldStep(const ReduceGeometry& geometry, int64_t step, Planes accumulators);
  [[nodiscard]] FoldArguments argumentsFor(const IterationPlan::Axis& rows,
                                           const IterationPlan::Axis& columns) const;
  void foldColumns(FoldArguments arguments, const PerOperand<std::byte*>& data,
                   const IterationPlan::Axis& columns, Planes accumulators);
  void locate(const ReduceGeometry& geometry, int64_t firstPosition, Planes accumulators) const;
  void mergeGroups(Planes accumulators);
  [[nodiscard]] int64_t accumulatorCount(const ReduceGeometry& geometry) const;

  const Reduction& reduction_;
  const ReduceGeometry& geometry_;
  const ReduceKernel& kernel_;
  std::array<std::byte*, 3> panels_;  // x, y and a spare
  std::byte* batch_;
  std::byte* ahead_;
  Planes block_;
  std::byte* stack_;
  PerOperand<int64_t> unitOffsets_{};
  PerOperand<std::byte*> start_{};
  int64_t bundled_ = 1;
  int64_t outputs_ = 0;  // of all that are bundled
};

}  // namespace opnum
