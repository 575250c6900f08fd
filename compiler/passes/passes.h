// Rewrites of a program that keep its results. Each takes about linear time in its steps.
#pragma once

#include <optional>

#include "compiler/pass_context.h"
#include "ops/program/overlap.h"

namespace opnum {

// Of steps that compute the same, keeps the first.
void mergeCommonSteps(Program& program);

// Removes the steps that neither an output nor a check needs.
void removeDeadSteps(Program& program);

// Runs the steps whose inputs are all constants, and keeps their results. What comes from a graph's
// weights is computed once for all its plans.
void foldConstants(const PassContext& context, Program& program);

// Makes one step of each attention and each layer normalisation. Then lets products and such layers
// scale their sums, add to them and rectify them before they store them.
void fuseLayers(Program& program);

// Joins connected element-wise steps into one pass over memory.
void fuseElementwise(Program& program);

// Lets an element-wise step add up runs of a result that only a sum or a mean reads.
void sumWhileComputing(Program& program);

// Removes a copy by letting its source be a view of its target.
void replaceCopiesWithViews(Program& program);

// Whether it copies elements between arrays of the same strides and dtype.
bool isPlainCopy(const Step& step);

// Copies a matrix that many short products read into the order in which they read it.
void cutSharedMatricesIntoPanels(Program& program);

// Groups connected steps that can run a few rows at a time.
void groupIntoBlocks(Program& program);

// All of them in this order, but for those that the context skips. The program comes with its
// constants on the host, and leaves with them on the backend.
void optimize(const PassContext& context, Program& program);

// For each buffer, the steps that use it, in order and once for each ref.
class BufferUses {
 public:
  explicit BufferUses(const Program& program);

  [[nodiscard]] std::span<const int32_t> readersOf(int32_t buffer) const {
    return std::span(readers_).subspan(starts_[buffer], starts_[buffer + 1] - starts_[buffer]);
  }
  [[nodiscard]] bool hasOneWriter(int32_t buffer) const { return writerCounts_[buffer] == 1; }

  // Whether the step has one output, which is all of a temporary that nothing else writes.
  [[nodiscard]] bool ownsOutput(const Program& program, const Step& step) const;

 private:
  std::vector<int32_t> readers_;  // of one buffer after another
  std::vector<int32_t> starts_;
  std::vector<int32_t> writerCounts_;
};

// Whether all its elements are the same one in memory.
inline bool isOneElement(const Ref& ref) {
  const ArrayView view = ref.view();
  return view.endByte - view.firstByte == sizeOf(ref.dtype);
}

void eraseSteps(Program& program, const std::vector<bool>& isErased);

}  // namespace opnum
