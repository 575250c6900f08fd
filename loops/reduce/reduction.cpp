#include "loops/reduce/reduction.h"

#include <algorithm>
#include <bit>

#include "loops/runtime/memory.h"

namespace opnum {
namespace {

using Axis = IterationPlan::Axis;
using Form = ReduceGeometry::Form;

int64_t bundleFor(const ReduceGeometry& geometry) {
  constexpr int64_t kOutputs = 1024;
  constexpr int64_t kElements = 16 << 10;
  if (geometry.form != Form::kOutputsAcross || geometry.outerKeptRank == 0 ||
      geometry.unitsAlongAxis() > 1)
    return 1;
  const int64_t wanted =
      std::min(kOutputs, kElements / geometry.reducedLength) / geometry.unitOutputs;
  return std::clamp<int64_t>(wanted, 1, geometry.outer[0].size);
}

}  // namespace

Reduction::Reduction(const ReductionTask& source)
    : task(source),
      geometry(source),
      kernel(reduceKernel(task.op, task.computeType)),
      widen(kernel.blockType == kernel.wideType ? Kernel{}
                                                : castKernel(kernel.blockType, kernel.wideType)),
      inputs{Staging::forInput(task.plan.dtypes[ReductionTask::kX], task.computeType),
             Staging::forInput(task.plan.dtypes[ReductionTask::kY], task.computeType)},
      output(Staging::forOutput(task.plan.dtypes[ReductionTask::kZ], kernel.resultType)),
      foldParameters(task.parameters.castTo(task.computeType)),
      wideParameters(task.parameters.castTo(kernel.wideType)),
      isBeyondCache(exceedsCache(task.plan.length / 2 * sizeOf(task.computeType))),
      isInCoreCache(task.plan.length <= coreCacheBytes() / sizeOf(task.computeType)) {
  // Where no order can change the result, longer folds need fewer merges. An int8 can count them.
  constexpr int64_t kExactFoldRows = 120;
  const bool isExact =
      kernel.hasPosition || kernel.onlyCompares || kindOf(task.computeType) <= Kind::kInteger;
  if (isExact && geometry.form != Form::kOutputsAcross && geometry.groupAxis.size <= kFoldColumns &&
      geometry.blockRows == kFoldRows)
    geometry.blockRows = std::min(geometry.rowAxis.size, kExactFoldRows);
  const int64_t groups = geometry.groupAxis.size;
  bundle = bundleFor(geometry);
  // The fold of a bundle's last unit writes beyond it.
  const int64_t outputs = (geometry.unitOutputs * bundle) + (bundle > 1 ? kFoldColumns : 0);
  const int64_t columns =
      geometry.form == Form::kGroupsAcross ? std::max(groups, outputs) : groups * outputs;
  const int64_t accumulatorCount = std::max(
      {paddedColumns(groups) * (geometry.form == Form::kGroupsAcross ? outputs : 0),
       paddedColumns(groups * roundUp(outputs, kAccumulatorGranule)), paddedColumns(columns)});
  planePitch = oddPitch(accumulatorCount * sizeOf(kernel.wideType));
  accumulatorBytes = planePitch * kernel.fieldCount;
  const int64_t widest =
      std::max({sizeOf(task.computeType), sizeOf(task.plan.dtypes[ReductionTask::kX]),
                sizeOf(task.plan.dtypes[ReductionTask::kY])});
  const int64_t rows = std::max(geometry.blockRows, geometry.leftoverRows);
  panelBytes = roundUp(
      paddedColumns(columns) * std::max<int64_t>(rows * widest, sizeof(Complex128)), kCacheLine);
  // The stack's first entry holds the merged groups while the leftovers are folded above it.
  const auto stackDepth =
      static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(geometry.stepCount()))) + 2;
  // A step of few columns is so short that it pays to widen and merge several at once, unless main
  // memory would stand idle meanwhile.
  const bool isNarrow =
      groups * outputs == kFoldColumns && (outputs == 1 || (geometry.form != Form::kGroupsAcross &&
                                                            outputs == geometry.outputAxis.size));
  if (isNarrow && !isBeyondCache && !kernel.hasPosition && geometry.outerReducedCount == 1 &&
      geometry.rowBlocks() >= kBatchSteps)
    batchPitch = kBatchSteps * kFoldColumns * sizeOf(kernel.wideType);
  foldsAhead = geometry.form == Form::kGroupsAcross && outputs > 1 && geometry.stepCount() > 1 &&
               geometry.outerReducedCount == 1;
  aheadBytes = foldsAhead ? geometry.stepCount() * accumulatorBytes : 0;
  workerBytes = workerStride((3 * panelBytes) + (2 * kernel.fieldCount * batchPitch) + aheadBytes +
                             ((1 + stackDepth) * accumulatorBytes));
  for (const int input : {ReductionTask::kX, ReductionTask::kY}) {
    inputEnds[input] = task.plan.data[input] + sizeOf(task.plan.dtypes[input]);
    for (const Axis& axis : std::span(task.plan.axes).first(task.plan.rank))
      inputEnds[input] += std::max<int64_t>((axis.size - 1) * axis.strides[input], 0);
  }
}

int64_t Reduction::unitCount() const {
  if (bundle == 1) return geometry.unitCount();
  return geometry.unitCount() / geometry.outer[0].size * divideUp(geometry.outer[0].size, bundle);
}

}  // namespace opnum
