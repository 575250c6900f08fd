#include <algorithm>
#include <vector>

#include "cuda/drivers/drivers.h"
#include "cuda/drivers/reduce_kernel.h"
#include "ops/backend/reduce_geometry.h"

namespace opnum::cuda {
namespace {

using Axis = IterationPlan::Axis;
using enum ReductionTask::Operand;

static_assert(kMostGroups <= kMostReduceThreads && kFoldColumns == kWarpSize);

int bitsOf(int64_t powerOfTwo) { return std::countr_zero(static_cast<uint64_t>(powerOfTwo)); }

Offsets<kMaxOperands> offsetsOf(const Axis& axis) {
  return std::bit_cast<Offsets<kMaxOperands>>(axis.strides);
}

ReduceKernel kernelFor(const ReductionTask& task) {
  const Family family = task.op.family;
  const bool counts = family == Family::REDUCE_BOOL || family == Family::REDUCE_LONG ||
                      family == Family::INDEX_REDUCE;
  return (counts ? countingReduceKernel : arithmeticReduceKernel)(task.op, task.computeType);
}

// The passes of one geometry. Accumulators lie in the order [block of steps][output][group].
class Passes {
 public:
  Passes(const Stream& stream, const ReductionTask& task, const ReduceGeometry& geometry)
      : stream_(stream),
        kernel_(kernelFor(task)),
        outputs_{geometry.outputAxis},
        group_(geometry.groupAxis),
        outputCount_(geometry.outputAxis.size * geometry.outerKeptCount),
        isInterleaved_(geometry.form == ReduceGeometry::Form::kInterleaved && group_.size > 1),
        z_{geometry.data[kZ], task.plan.dtypes[kZ]} {
    outputs_.insert(outputs_.end(), geometry.outerKept().begin(), geometry.outerKept().end());
    next_.x = {geometry.data[kX], task.plan.dtypes[kX]};
    next_.y = {geometry.data[kY], task.plan.dtypes[kY]};
    next_.rows = static_cast<int32_t>(geometry.blockRows);
    next_.lastRows = static_cast<int32_t>(((geometry.rowAxis.size - 1) % geometry.blockRows) + 1);
    next_.rowBlocks = Divisor(geometry.rowBlocks());
    next_.rowStep = offsetsOf(geometry.rowAxis);
    next_.firstPosition = geometry.data[kPosition] - task.firstPosition;
    next_.reducedLength = geometry.reducedLength;
    next_.foldParameters = KernelParameters::of(task.parameters.castTo(task.computeType));
    next_.wideParameters = KernelParameters::of(task.parameters.castTo(kernel_.wideType));
    Axis blocks = geometry.rowAxis;
    for (int64_t& stride : blocks.strides) stride *= geometry.blockRows;
    next_.steps.addAxis(geometry.rowBlocks(), blocks.strides);
    next_.steps.addAxes(geometry.outerReduced());
  }

  // One accumulator for each output and group.
  Memory toAccumulators() && {
    while (stepCount() > 1 || !accumulators_) mergeSteps();
    return std::move(accumulators_);
  }

  void finish(const std::byte* leftovers) && {
    const int64_t slots = powerOfTwoFor(group_.size);
    // Interleaved groups lie apart, so a pass in the memory's order comes first.
    while ((isInterleaved_ && !accumulators_) ||
           stepCount() > mostHeight(std::max(slots, leastWidth(outputCount_ * slots))))
      mergeSteps();
    ReduceArguments arguments = next_;
    arguments.z = z_;
    arguments.finishes = true;
    arguments.leftovers = leftovers;
    arguments.groupBits = bitsOf(slots);
    arguments.groups = static_cast<int32_t>(group_.size);
    arguments.groupStep = offsetsOf(group_);
    arguments.outputs.addAxes(outputs_);
    launch(arguments, outputCount_ * slots, slots, powerOfTwoFor(stepCount()));
  }

 private:
  [[nodiscard]] int64_t stepCount() const { return static_cast<int64_t>(next_.steps.length()); }

  // Of a block. Elements are read by whole warps, and accumulators a 32-byte sector at a time.
  [[nodiscard]] int64_t leastWidth(int64_t columns) const {
    return std::min<int64_t>(accumulators_ ? 4 : kWarpSize, powerOfTwoFor(columns));
  }

  // Smaller blocks fill a multiprocessor better, which the pass over the elements needs.
  [[nodiscard]] int64_t mostHeight(int64_t width) const {
    return std::max<int64_t>((accumulators_ ? kMostReduceThreads : kBlockThreads) / width, 1);
  }

  // Gives that operand the strides of a block's accumulators.
  void addressAccumulators(std::span<Axis> outputs, Axis& group, int operand) const {
    int64_t stride = group.strides[operand] = kernel_.accumulatorBytes;
    stride *= group.size;
    for (Axis& axis : outputs) {
      axis.strides[operand] = stride;
      stride *= axis.size;
    }
  }

  void mergeSteps() {
    const int64_t columns = outputCount_ * group_.size;
    const int64_t height = std::min(powerOfTwoFor(stepCount()), mostHeight(leastWidth(columns)));
    const int64_t blocks = divideUp(stepCount(), height);
    const int64_t blockBytes = columns * kernel_.accumulatorBytes;
    Memory merged = stream_.allocate(blocks * blockBytes);

    std::vector<Axis> axes = outputs_;
    Axis group = group_;
    addressAccumulators(axes, group, kZ);
    axes.insert(axes.begin() + (isInterleaved_ && !accumulators_ ? 1 : 0), group);
    ReduceArguments arguments = next_;
    arguments.z.data = merged.get();
    arguments.zBlockStep = blockBytes;
    arguments.groups = 1;
    arguments.outputs.addAxes(axes);
    launch(arguments, columns, 1, height);

    accumulators_ = std::move(merged);
    addressAccumulators(outputs_, group_, kX);
    next_.x.data = accumulators_.get();
    next_.readsAccumulators = true;
    next_.steps = {};
    next_.steps.addAxis(blocks, PerOperand<int64_t>{blockBytes});
  }

  void launch(ReduceArguments& arguments, int64_t columns, int64_t groupSlots,
              int64_t height) const {
    // Shuffles need whole warps.
    const int64_t width = std::max({std::min(powerOfTwoFor(columns), kBlockThreads / height),
                                    groupSlots, leastWidth(columns), kWarpSize / height});
    const int64_t columnBlocks = divideUp(columns, width);
    arguments.widthBits = bitsOf(width);
    arguments.columnBlocks = Divisor(columnBlocks);
    stream_.launch(kernel_.function, {columnBlocks * divideUp(stepCount(), height), width * height},
                   arguments);
  }

  const Stream& stream_;
  ReduceKernel kernel_;
  std::vector<Axis> outputs_;
  Axis group_;
  int64_t outputCount_;
  bool isInterleaved_;
  Operand z_;
  ReduceArguments next_{};
  Memory accumulators_{nullptr, release};
};

}  // namespace

void runReduction(const Stream& stream, const ReductionTask& task) {
  const ReduceGeometry geometry(task);
  const Memory leftovers = geometry.leftoverRows > 0
                               ? Passes(stream, task, geometry.leftovers()).toAccumulators()
                               : Memory(nullptr, release);
  Passes(stream, task, geometry).finish(leftovers.get());
}

}  // namespace opnum::cuda
