#include <algorithm>
#include <vector>

#include "gpu/drivers/drivers.h"
#include "gpu/drivers/reduce_kernel.h"
#include "ops/backend/reduce_geometry.h"

namespace opnum::gpu {
namespace {

using Axis = IterationPlan::Axis;
using enum ReductionTask::Operand;

static_assert(kMostGroups <= 2 * kBlockThreads && kFoldColumns == kWarpSize);

int bitsOf(int64_t powerOfTwo) { return std::countr_zero(static_cast<uint64_t>(powerOfTwo)); }

Offsets<kMaxOperands> offsetsOf(const Axis& axis) {
  return std::bit_cast<Offsets<kMaxOperands>>(axis.strides);
}

// With the static shared memory of any reduction, it is within what every GPU gives a block.
constexpr int64_t kMostStagedBytes = 12 << 10;

StagedRows stagingFor(const ReduceGeometry& geometry, int64_t size) {
  constexpr auto kWord = static_cast<int64_t>(sizeof(StagedRows::Word));
  const int64_t rowBytes = geometry.rowAxis.size * size;
  // An odd number of elements keeps the threads' rows in different banks.
  const int64_t unit = std::max(size, kWord);
  const int64_t pitch = ((rowBytes / unit) | 1) * unit;
  const bool areDense = geometry.form == ReduceGeometry::Form::kOutputsAcross &&
                        geometry.outerKeptRank + geometry.outerReducedRank == 0 &&
                        geometry.rowAxis.strides[kX] == size &&
                        geometry.outputAxis.strides[kX] == rowBytes;
  const bool areWords = (reinterpret_cast<uintptr_t>(geometry.data[kX]) | rowBytes) % kWord == 0;
  if (!areDense || !areWords || rowBytes <= kPackBytes || pitch * kWarpSize > kMostStagedBytes)
    return {};
  return {static_cast<int32_t>(pitch), Divisor(rowBytes / kWord)};
}

// The passes of one geometry. Accumulators lie in the order [block of steps][output][group].
class Passes {
 public:
  Passes(const GpuBackend& device, const ReductionTask& task, const ReduceGeometry& geometry)
      : device_(device),
        kernel_(reduceKernel(task.op, task.computeType)),
        outputs_{geometry.outputAxis},
        group_(geometry.groupAxis),
        outputCount_(geometry.outputAxis.size * geometry.outerKeptCount),
        isInterleaved_(geometry.form == ReduceGeometry::Form::kInterleaved && group_.size > 1),
        z_{geometry.data[kZ], task.plan.dtypes[kZ]} {
    outputs_.insert(outputs_.end(), geometry.outerKept().begin(), geometry.outerKept().end());
    next_.x = {geometry.data[kX], task.plan.dtypes[kX]};
    next_.y = {geometry.data[kY], task.plan.dtypes[kY]};
    next_.functor = kernel_.functor;
    next_.staged = stagingFor(geometry, sizeOf(next_.x.dtype));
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
    branches_ = {next_.x.dtype, next_.y.dtype, z_.dtype};
    branches_.addFunctor(kernel_.functor);
    branches_.shareIfFew(task.plan.length);
  }

  // One accumulator for each output and group.
  Memory toAccumulators() && {
    while (stepCount() > 1 || !accumulators_) mergeSteps();
    return std::move(accumulators_);
  }

  void finish(const std::byte* leftovers) && {
    if (group_.size > device_.limits().blockThreads) halveGroups();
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
    const int64_t threads = std::min<int64_t>(accumulators_ ? kMostReduceThreads : kBlockThreads,
                                              device_.limits().blockThreads);
    return std::max<int64_t>(threads / width, 1);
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
    Memory merged = device_.scratch(blocks * blockBytes);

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
    next_.staged = {};
    next_.readsAccumulators = true;
    next_.steps = {};
    next_.steps.addAxis(blocks, PerOperand<int64_t>{blockBytes});
  }

  // The first round of merging groups, in place, for a device whose blocks cannot hold them all.
  void halveGroups() {
    while (stepCount() > 1 || !accumulators_) mergeSteps();
    std::vector<Axis> axes = outputs_;
    axes.insert(axes.begin(), {group_.size / 2, group_.strides});
    for (Axis& axis : axes) axis.strides[kZ] = axis.strides[kX];
    group_.size -= axes[0].size;
    ReduceArguments arguments = next_;
    arguments.z.data = accumulators_.get();
    arguments.groups = 1;
    arguments.outputs.addAxes(axes);
    arguments.steps = {};
    arguments.steps.addAxis(2, PerOperand<int64_t>{group_.size * group_.strides[kX]});
    launch(arguments, outputCount_ * axes[0].size, 1, 2);
  }

  void launch(ReduceArguments& arguments, int64_t columns, int64_t groupSlots,
              int64_t height) const {
    const int64_t pitch = arguments.staged.pitch;
    int64_t mostWidth = kBlockThreads / height;
    while (mostWidth * pitch > kMostStagedBytes) mostWidth /= 2;
    if (!device_.limits().compilesOnFirstUse)
      mostWidth = std::min(mostWidth, powerOfTwoFor(columns));
    // Shuffles need whole warps.
    const int64_t width =
        std::max({mostWidth, groupSlots, leastWidth(columns), kWarpSize / height});
    const int64_t columnBlocks = divideUp(columns, width);
    arguments.widthBits = bitsOf(width);
    arguments.columnBlocks = Divisor(columnBlocks);
    device_.launch(kernel_.function,
                   {columnBlocks * divideUp(stepCount(), height), width * height, width * pitch},
                   arguments, branches_);
  }

  const GpuBackend& device_;
  ReduceKernel kernel_;
  std::vector<Axis> outputs_;
  Axis group_;
  int64_t outputCount_;
  bool isInterleaved_;
  Operand z_;
  Branches branches_;
  ReduceArguments next_{};
  Memory accumulators_;
};

}  // namespace

void runReduction(const GpuBackend& device, const ReductionTask& task) {
  const ReduceGeometry geometry(task);
  const Memory leftovers = geometry.leftoverRows > 0
                               ? Passes(device, task, geometry.leftovers()).toAccumulators()
                               : Memory();
  Passes(device, task, geometry).finish(leftovers.get());
}

}  // namespace opnum::gpu
