#pragma once

#include "loops/reduce/reduction.h"

namespace opnum {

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
