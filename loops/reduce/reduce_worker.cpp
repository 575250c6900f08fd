#include "loops/reduce/reduce_worker.h"

#include <algorithm>
#include <cstring>

#include "loops/runtime/memory.h"

namespace opnum {
namespace {

using Axis = IterationPlan::Axis;
using Form = ReduceGeometry::Form;
using enum ReductionTask::Operand;

constexpr int64_t kNearBlockBytes = 32 << 10;
constexpr int64_t kLeastLookAhead = 4 << 10;

// Where a batch keeps each step, so that merging its halves merges neighbouring steps.
constexpr std::array<int, kBatchSteps> kBatchSlots = {0, 4, 2, 6, 1, 5, 3, 7};

// `plane` holds rows, laid out as `outer` x `inner`. Each axis's stride is its weight in a
// position.
template <class T>
void rowsToPositions(std::byte* plane, int64_t first, int64_t rowWeight, const Axis& outer,
                     const Axis& inner, int64_t pitch) {
  const auto innerCount = static_cast<int>(inner.size);
  const auto innerWeight = static_cast<T>(inner.strides[kPosition]);
  for (int64_t i = 0; i < outer.size; ++i) {
    T* rows = reinterpret_cast<T*>(plane) + (i * pitch);
    const auto start = static_cast<T>(first + (i * outer.strides[kPosition]));
    for (int j = 0; j < innerCount; ++j) {
      rows[j] = start + (static_cast<T>(j) * innerWeight) + (rows[j] * static_cast<T>(rowWeight));
    }
  }
}

}  // namespace

ReduceWorker::ReduceWorker(const Reduction& reduction, std::byte* memory)
    : reduction_(reduction),
      geometry_(reduction.geometry),
      kernel_(reduction.kernel),
      panels_{memory, memory + reduction.panelBytes, memory + (2 * reduction.panelBytes)},
      batch_(memory + (3 * reduction.panelBytes)),
      ahead_(batch_ + (2 * kernel_.fieldCount * reduction.batchPitch)),
      block_(reduction.accumulators(ahead_ + reduction.aheadBytes, 0)),
      stack_(block_.data + reduction.accumulatorBytes) {}

void ReduceWorker::startUnit(int64_t unit) {
  if (const int64_t bundle = reduction_.bundle; bundle > 1) {
    const int64_t size = geometry_.outer[0].size;
    const int64_t first = unit % divideUp(size, bundle) * bundle;
    bundled_ = std::min(bundle, size - first);
    unit = (unit / divideUp(size, bundle) * size) + first;
  }
  PerOperand<std::byte*> data = geometry_.data;
  outputs_ = geometry_.unitOutputs;
  if (unit > 0) {
    const ReduceGeometry::UnitPlace place = geometry_.placeOf(unit);
    geometry_.outputAxis.advance(data, place.along * outputs_);
    IterationPlan::advance(data, geometry_.outerKept(), place.outer);
    outputs_ = std::min(outputs_, geometry_.outputAxis.size - (place.along * outputs_));
  }
  outputs_ *= bundled_;
  for (int i = 0; i < kMaxOperands; ++i) unitOffsets_[i] = data[i] - geometry_.data[i];
}

int64_t ReduceWorker::accumulatorCount(const ReduceGeometry& geometry) const {
  const int64_t groups = geometry.groupAxis.size;
  return outputs_ * (geometry.form == Form::kGroupsAcross ? paddedColumns(groups) : groups);
}

template <class Fill>
Planes ReduceWorker::mergePairwise(const ReduceGeometry& geometry, int64_t count, int base,
                                   const Fill& fill) {
  int top = base - 1;
  const auto mergeDown = [&](int level) {
    kernel_.merge(reduction_.accumulators(stack_, level - 1),
                  reduction_.accumulators(stack_, level), accumulatorCount(geometry),
                  reduction_.wideParameters);
  };
  for (int64_t i = 0; i < count; ++i) {
    fill(i, ++top);
    for (int64_t carries = i; (carries & 1) != 0; carries >>= 1) mergeDown(top--);
  }
  for (; top > base; --top) mergeDown(top);
  return reduction_.accumulators(stack_, base);
}

Planes ReduceWorker::foldSteps(const ReduceGeometry& geometry, int64_t first, int64_t end,
                               int base) {
  start_ = geometry.data;
  Axis{1, unitOffsets_}.advance(start_, 1);
  if (reduction_.foldsAhead && geometry.form == Form::kGroupsAcross) foldAhead(first, end);
  const auto foldEach = [&](int64_t from, int64_t to, int bottom) {
    return mergePairwise(geometry, to - from, bottom, [&](int64_t i, int level) {
      foldStep(geometry, from + i, reduction_.accumulators(stack_, level));
    });
  };
  if (reduction_.batchPitch == 0 || end - first < kBatchSteps) return foldEach(first, end, base);
  const int64_t wholeSteps = std::min(end, geometry.rowAxis.size / geometry.blockRows);
  return mergePairwise(geometry, divideUp(end - first, kBatchSteps), base,
                       [&](int64_t i, int level) {
                         const int64_t from = first + (i * kBatchSteps);
                         if (from + kBatchSteps <= wholeSteps) {
                           foldBatch(from, reduction_.accumulators(stack_, level));
                         } else {
                           foldEach(from, end, level);
                         }
                       });
}

void ReduceWorker::widen(Planes to, Planes from, int64_t count) const {
  for (int field = 0; reduction_.widen && field < kernel_.fieldCount; ++field)
    reduction_.widen.run(to.data + (field * to.pitch), from.data + (field * from.pitch), count);
}

void ReduceWorker::foldBatch(int64_t firstStep, Planes accumulators) {
  const int64_t pitch = reduction_.batchPitch;
  const Planes wide{batch_, pitch};
  const Planes blocks = reduction_.widen ? wide.shifted(kernel_.fieldCount * pitch) : wide;
  const Axis rows{geometry_.blockRows, geometry_.rowAxis.strides};
  const Axis columns{kFoldColumns, geometry_.form == Form::kGroupsAcross
                                       ? geometry_.groupAxis.strides
                                       : geometry_.outputAxis.strides};
  PerOperand<std::byte*> data = start_;
  rows.advance(data, firstStep * rows.size);
  const FoldArguments arguments = argumentsFor(rows, columns);
  for (const int64_t slot : kBatchSlots) {
    foldColumns(arguments, data, columns,
                blocks.shifted(slot * kFoldColumns * sizeOf(kernel_.blockType)));
    rows.advance(data, rows.size);
  }
  widen(wide, blocks, kBatchSteps * kFoldColumns);
  const int64_t size = sizeOf(kernel_.wideType);
  for (int64_t half = kBatchSteps * kFoldColumns / 2; half >= kFoldColumns; half /= 2)
    kernel_.merge(wide, wide.shifted(half * size), half, reduction_.wideParameters);
  for (int field = 0; field < kernel_.fieldCount; ++field)
    std::memcpy(accumulators.data + (field * accumulators.pitch), wide.data + (field * pitch),
                kFoldColumns * size);
}

Planes ReduceWorker::mergeSegments(std::byte* segments, int64_t count) {
  return mergePairwise(geometry_, count, 0, [&](int64_t i, int level) {
    std::memcpy(reduction_.accumulators(stack_, level).data,
                reduction_.accumulators(segments, i).data, reduction_.accumulatorBytes);
  });
}

void ReduceWorker::foldAhead(int64_t first, int64_t end) {
  const Axis rows{geometry_.blockRows, geometry_.rowAxis.strides};
  FoldArguments arguments = argumentsFor(rows, geometry_.groupAxis);
  const int64_t pitch = paddedColumns(geometry_.groupAxis.size) * sizeOf(kernel_.blockType);
  for (int64_t output = 0; output < outputs_; ++output) {
    PerOperand<std::byte*> data = start_;
    geometry_.outputAxis.advance(data, output);
    rows.advance(data, first * rows.size);
    for (int64_t step = first; step < end; ++step, rows.advance(data, rows.size)) {
      arguments.rows =
          static_cast<int>(std::min(rows.size, geometry_.rowAxis.size - (step * rows.size)));
      foldColumns(arguments, data, geometry_.groupAxis,
                  reduction_.accumulators(ahead_, step).shifted(output * pitch));
    }
  }
}

void ReduceWorker::foldStep(const ReduceGeometry& geometry, int64_t step, Planes accumulators) {
  PerOperand<std::byte*> data = start_;
  if (geometry.outerReducedCount > 1) {
    IterationPlan::advance(data, geometry.outerReduced(), step / geometry.rowBlocks());
    step %= geometry.rowBlocks();
  }
  const int64_t firstRow = step * geometry.blockRows;
  geometry.rowAxis.advance(data, firstRow);
  const Axis rows{std::min(geometry.blockRows, geometry.rowAxis.size - firstRow),
                  geometry.rowAxis.strides};

  Planes block = reduction_.widen ? block_ : accumulators;
  if (geometry.form != Form::kGroupsAcross) {
    const Axis columns{outputs_ / bundled_ * geometry.groupAxis.size, geometry.outputAxis.strides};
    const FoldArguments arguments = argumentsFor(rows, columns);
    foldColumns(arguments, data, columns, block);
    PerOperand<std::byte*> next = data;
    for (int64_t i = 1; i < bundled_; ++i) {
      geometry.outer[0].advance(next, 1);
      foldColumns(arguments, next, columns,
                  block.shifted(i * columns.size * sizeOf(kernel_.blockType)));
    }
  } else if (reduction_.foldsAhead) {
    block = reduction_.accumulators(ahead_, step);
    if (!reduction_.widen) std::memcpy(accumulators.data, block.data, reduction_.accumulatorBytes);
  } else {
    const FoldArguments arguments = argumentsFor(rows, geometry.groupAxis);
    const int64_t pitch = paddedColumns(geometry.groupAxis.size) * sizeOf(kernel_.blockType);
    PerOperand<std::byte*> next = data;
    for (int64_t output = 0; output < outputs_; ++output, geometry.outputAxis.advance(next, 1))
      foldColumns(arguments, next, geometry.groupAxis, block.shifted(output * pitch));
  }
  widen(accumulators, block, paddedColumns(accumulatorCount(geometry)));
  if (kernel_.hasPosition)
    locate(geometry, data[kPosition] - reduction_.task.firstPosition, accumulators);
}

FoldArguments ReduceWorker::argumentsFor(const Axis& rows, const Axis& columns) const {
  FoldArguments arguments{{},
                          {rows.strides[kX], rows.strides[kY]},
                          static_cast<int>(rows.size),
                          std::max(columns.size, kFoldColumns),
                          &reduction_.foldParameters,
                          0,
                          false};
  // To a later block where blocks are short and follow each other, and else along the rows.
  const int64_t blockBytes = rows.size * rows.strides[kX];
  const bool isDense = rows.strides[kX] == columns.size * columns.strides[kX];
  if (std::abs(blockBytes) > kNearBlockBytes) {
    arguments.lookAhead = 2 * kCacheLine;
  } else {
    arguments.lookAhead = isDense && blockBytes > 0
                              ? kLeastLookAhead
                              : blockBytes * divideUp(kLeastLookAhead, std::abs(blockBytes) + 1);
  }
  arguments.readsMemoryInOrder =
      reduction_.isBeyondCache && blockBytes <= kNearBlockBytes && isDense;
  const bool isPlainStream = arguments.readsMemoryInOrder && kernel_.picoseconds == 0;
  if ((isPlainStream && cacheParameters().followsStreamsAlone) || reduction_.isInCoreCache) {
    arguments.readsMemoryInOrder = false;
    arguments.lookAhead = 0;
  }
  return arguments;
}

void ReduceWorker::foldColumns(FoldArguments arguments, const PerOperand<std::byte*>& data,
                               const Axis& columns, Planes accumulators) {
  const int64_t pitch = arguments.columns * sizeOf(reduction_.task.computeType);
  arguments.inputs = {data[kX], data[kY]};
  for (int i = 0; i < reduction_.task.op.operandCount; ++i) {
    const Staging& staging = reduction_.inputs[i];
    const int64_t rowStep = arguments.rowSteps[i];
    // A fold of few columns also takes the elements after them, whose results nothing uses.
    const int64_t reach = std::max<int64_t>((arguments.rows - 1) * rowStep, 0) + pitch;
    if (staging.isDirect(columns.strides[i]) && reach <= reduction_.inputEnds[i] - data[i])
      continue;
    arguments.lookAhead = 0;
    arguments.readsMemoryInOrder = false;
    // Stale bytes could be subnormal, which is slow.
    if (columns.size < kFoldColumns) std::memset(panels_[i], 0, pitch * arguments.rows);
    staging.read(panels_[i], pitch, {data[i], rowStep, columns.strides[i]}, arguments.rows,
                 columns.size, panels_[2]);
    arguments.inputs[i] = panels_[i];
    arguments.rowSteps[i] = pitch;
  }
  // Rows that lie whole pages apart fall in one set of the L1 cache, which holds only so many.
  constexpr int kCacheWays = 8;
  if (arguments.rows > kCacheWays && arguments.rowSteps[kX] % 4096 == 0 && kernel_.resumes) {
    FoldArguments first = arguments;
    first.rows = kCacheWays;
    arguments.begun = {panels_[2], pitch};
    kernel_.fold(first, arguments.begun);
    arguments.rows -= kCacheWays;
    for (int i = 0; i < reduction_.task.op.operandCount; ++i)
      arguments.inputs[i] += kCacheWays * arguments.rowSteps[i];
  }
  kernel_.fold(arguments, accumulators);
}

void ReduceWorker::locate(const ReduceGeometry& geometry, int64_t firstPosition,
                          Planes accumulators) const {
  const Axis outputs{outputs_, {}};
  const bool groupsAreInner = geometry.form == Form::kGroupsAcross;
  const auto toPositions =
      kernel_.wideType == DType::FLOAT64 ? rowsToPositions<double> : rowsToPositions<int64_t>;
  toPositions(accumulators.data + ((kernel_.fieldCount - 1) * accumulators.pitch), firstPosition,
              geometry.rowAxis.strides[kPosition], groupsAreInner ? outputs : geometry.groupAxis,
              groupsAreInner ? geometry.groupAxis : outputs,
              groupsAreInner ? paddedColumns(geometry.groupAxis.size) : outputs_);
}

// Gives each group a row of its own, and halves the rows until one is left.
void ReduceWorker::mergeGroups(Planes accumulators) {
  int64_t groups = geometry_.groupAxis.size;
  const int64_t size = sizeOf(kernel_.wideType);
  const int64_t width = roundUp(outputs_, kAccumulatorGranule);
  const bool groupsAreInner = geometry_.form == Form::kGroupsAcross;
  const GridCopy copy = gridCopyFor(size);
  for (int field = 0; field < kernel_.fieldCount; ++field) {
    std::byte* from = accumulators.data + (field * accumulators.pitch);
    std::byte* to = block_.data + (field * block_.pitch);
    if (width != outputs_) std::memset(to, 0, groups * width * size);
    copy({to, width * size, size},
         groupsAreInner ? Grid{from, size, paddedColumns(groups) * size}
                        : Grid{from, outputs_ * size, size},
         groups, outputs_);
  }
  while (groups > 1) {
    const int64_t merged = groups / 2;
    groups -= merged;
    kernel_.merge(block_, block_.shifted(groups * width * size), merged * width,
                  reduction_.wideParameters);
  }
  for (int field = 0; field < kernel_.fieldCount; ++field) {
    std::memcpy(accumulators.data + (field * accumulators.pitch),
                block_.data + (field * block_.pitch), width * size);
  }
}

void ReduceWorker::finishUnit(Planes totals) {
  if (geometry_.groupAxis.size > 1) mergeGroups(totals);
  if (geometry_.leftoverRows > 0) {
    const ReduceGeometry rest = geometry_.leftovers();
    kernel_.merge(totals, foldSteps(rest, 0, rest.stepCount(), 1), outputs_,
                  reduction_.wideParameters);
  }
  kernel_.finish(panels_[0], totals, outputs_, geometry_.reducedLength, reduction_.wideParameters);
  const int64_t columns = outputs_ / bundled_;
  const Grid to{
      geometry_.data[kZ] + unitOffsets_[kZ], bundled_ > 1 ? geometry_.outer[0].strides[kZ] : 0,
      columns > 1 ? geometry_.outputAxis.strides[kZ] : sizeOf(reduction_.task.plan.dtypes[kZ])};
  reduction_.output.write(to, panels_[0], columns * sizeOf(kernel_.resultType), bundled_, columns,
                          panels_[2]);
}

}  // namespace opnum
