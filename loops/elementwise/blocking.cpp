#include "loops/elementwise/blocking.h"

#include <algorithm>
#include <cstdlib>

#include "loops/elementwise/kernel.h"
#include "loops/runtime/memory.h"

namespace opnum {
namespace {

// Below this, starting a run costs more than its elements do.
constexpr int64_t kShortRow = 48;
// Below this, that costs more than packing a broadcast operand does.
constexpr int64_t kShortRowBytes = 1024;
constexpr int64_t kLongestFlatRow = 512;
constexpr int64_t kFlatPanelBytes = 8 << 10;
constexpr int64_t kPlainBlockLength = 64 << 10;

constexpr int64_t kLeastTransposedBlock = 256;
// A transposing block must read and write long enough ranges for DRAM, and fit the L2 cache.
constexpr int64_t kTransposedReadBytes = 512;
constexpr int64_t kTransposedPanelBytes = 256 << 10;

// Whether each input is dense, or has one number for each row. RunLoop::runRows needs no panel for
// those, which pays while the operands fit the cache.
bool isDenseOrScalarPerRow(const IterationPlan& plan) {
  constexpr int64_t kLeastRows = 16;
  // A row is rounded up to whole granules.
  constexpr int64_t kLeastRowLength = 2 * kMaxGranule;
  const int64_t size = sizeOf(plan.dtypes[0]);
  const int64_t rowBytes = plan.axes[0].size * size;
  if (plan.rank < 2 || plan.operandCount < 3 || plan.axes[1].size < kLeastRows ||
      plan.axes[0].size < kLeastRowLength || exceedsCache(2 * plan.length * size))
    return false;
  for (int i = 0; i < plan.operandCount; ++i) {
    const bool isDense = plan.axes[0].strides[i] == size && plan.axes[1].strides[i] == rowBytes;
    if (plan.dtypes[i] != plan.dtypes[0] || contains(kHalves, plan.dtypes[i]) ||
        (!isDense && plan.axes[0].strides[i] != 0) || (i > 0 && plan.data[i] == plan.data[0]))
      return false;
  }
  return true;
}

}  // namespace

Blocking::Blocking(const IterationPlan& source, int threads)
    : plan(source), rowLength(plan.axes[0].size) {
  if (isDenseOrScalarPerRow(plan)) {
    chooseBlockSize(threads);
    return;
  }
  while (rowLength < kShortRow && axesInRow + 1 < plan.rank &&
         rowLength * plan.axes[axesInRow].size <= kLongestFlatRow) {
    rowLength *= plan.axes[axesInRow++].size;
  }
  if (plan.rank == 1) plan.axes[plan.rank++] = {1, {}};
  chooseRowAxis();
  choosePacking();
  // A block that holds all the rows still has room, so the next axis counts rows instead.
  while (isFlat && !transposes() && axesInRow + 1 < plan.rank &&
         2 * rowLength * rowAxis().size * sizeOf(plan.dtypes[0]) <= kFlatPanelBytes) {
    rowLength *= plan.axes[axesInRow++].size;
    choosePacking();
  }
  chooseNearAxis();
  chooseBlockSize(threads);
}

// A block may use only parts of an input's cache lines or pages. The blocks that use the rest come
// next, along the outer axis with that input's shortest step.
void Blocking::chooseNearAxis() {
  constexpr int64_t kLongRunBytes = 512;
  const std::span axes = std::span(plan.axes).first(plan.rank);
  const std::span outer = axes.subspan(axesInRow + 1);
  for (int i = 1; i < plan.operandCount && !outer.empty(); ++i) {
    const auto stepOf = [i](const IterationPlan::Axis& axis) { return std::abs(axis.strides[i]); };
    const auto nearest = std::ranges::min_element(outer, {}, stepOf);
    const int64_t farthest = stepOf(std::ranges::max(axes.first(axesInRow + 1), {}, stepOf));
    if (stepOf(*nearest) == 0 || stepOf(*nearest) >= std::min(farthest, kLongRunBytes)) continue;
    std::rotate(outer.begin(), nearest, nearest + 1);
    nearBlocks_ = outer[0].size;
    return;
  }
}

// Rows follow the axis along which a transposed input is closest to contiguous.
void Blocking::chooseRowAxis() {
  for (int i = 1; i < plan.operandCount; ++i) {
    int best = 0;
    for (int axis = 1; axis < plan.rank; ++axis) {
      const int64_t step = std::abs(plan.axes[axis].strides[i]);
      if (step != 0 && step < std::abs(plan.axes[best].strides[i])) best = axis;
    }
    // Setting up a block of two short axes would take longer than gathering its elements does.
    const int64_t length = rowLength * plan.axes[best].size;
    if (best >= axesInRow &&
        (length >= kLeastTransposedBlock || rowAxis().size <= plan.axes[best].size)) {
      std::rotate(&plan.axes[axesInRow], &plan.axes[best], &plan.axes[best] + 1);
      return;
    }
  }
}

bool Blocking::isTransposed(int operand) const {
  const int64_t step = std::abs(rowAxis().strides[operand]);
  return step != 0 && step < std::abs(plan.axes[0].strides[operand]);
}

bool Blocking::transposes() const {
  for (int i = 0; i < plan.operandCount; ++i) {
    if (isPacked[i] && isTransposed(i)) return true;
  }
  return false;
}

bool Blocking::continuesAcrossRows(int operand) const {
  for (int axis = 0; axis < axesInRow; ++axis) {
    const IterationPlan::Axis& inner = plan.axes[axis];
    if (plan.axes[axis + 1].strides[operand] != inner.strides[operand] * inner.size) return false;
  }
  return true;
}

void Blocking::choosePacking() {
  // Flattening is free if it packs only what repeats in every row, or is packed in any case.
  bool flattensFreely = rowLength <= kLongestFlatRow;
  for (int i = 0; i < plan.operandCount; ++i) {
    const bool isCheap = i > 0 && rowLength * sizeOf(plan.dtypes[i]) < kShortRowBytes;
    flattensFreely &=
        continuesAcrossRows(i) || rowAxis().strides[i] == 0 || isTransposed(i) || isCheap;
  }
  isFlat = rowAxis().size > 1 && (rowLength < kShortRow || axesInRow > 1 || flattensFreely);
  for (int i = 0; i < plan.operandCount; ++i) {
    isPacked[i] = isFlat ? !continuesAcrossRows(i) : isTransposed(i);
  }
}

void Blocking::chooseBlockSize(int threads) {
  int64_t widestPacked = 0;
  for (int i = 0; i < plan.operandCount; ++i) {
    if (isPacked[i]) widestPacked = std::max(widestPacked, sizeOf(plan.dtypes[i]));
  }
  const int64_t rowCount = rowAxis().size;
  const int64_t fairLength =
      threads > 1 ? roundUp(plan.length / (4 * threads) + 1, kCacheLine) : plan.length;
  if (isFlat) {
    blockColumns = rowLength;
    blockRows =
        std::min(kFlatPanelBytes / std::max<int64_t>(widestPacked, 1), fairLength) / rowLength;
    if (transposes()) blockRows = std::max(blockRows, 2 * kCacheLine / widestPacked);
    blockRows = blockRows >= kMaxGranule ? blockRows - (blockRows % kMaxGranule)
                                         : std::max<int64_t>(blockRows, 1);
  } else if (transposes()) {
    blockRows = std::min(rowCount, kTransposedReadBytes / widestPacked);
    // Few rows are read from one range of memory, and need no large panel.
    const int64_t bytes = std::min(kTransposedPanelBytes, blockRows * 4096);
    blockColumns = roundUp(std::min(bytes / widestPacked, fairLength) / blockRows + 1, kCacheLine) -
                   kCacheLine;
    blockColumns = std::max(blockColumns, kCacheLine);
  } else {
    blockColumns = std::min(threads > 1 ? kPlainBlockLength : plan.length, fairLength);
    blockRows = std::max<int64_t>(blockColumns / rowLength, 1);
  }
  blockRows = std::min(blockRows, rowCount);
  blockColumns = std::min(blockColumns, rowLength);
  if (blockColumns < rowLength && plan.axes[0].strides[0] == sizeOf(plan.dtypes[0])) {
    const auto address = reinterpret_cast<uintptr_t>(plan.data[0]);
    columnShift_ = static_cast<int64_t>(address % kCacheLine) / sizeOf(plan.dtypes[0]);
  }

  for (int i = 0; i < plan.operandCount; ++i) {
    if (!isPacked[i]) continue;
    // An odd number of cache lines keeps a column of the panel out of one cache set.
    const int64_t bytes = blockColumns * sizeOf(plan.dtypes[i]);
    panelPitch[i] = isFlat ? bytes : oddPitch(bytes);
    panelBytes = std::max(panelBytes, roundUp(panelPitch[i] * blockRows, kCacheLine));
  }
  columnBlocks_ = divideUp(rowLength + columnShift_, blockColumns);
  rowBlocks_ = divideUp(rowCount, blockRows);
  blockCount = columnBlocks_ * rowBlocks_ * (plan.length / (rowLength * rowCount));
}

Blocking::Block Blocking::block(int64_t index) const {
  int64_t near = 0;
  if (nearBlocks_ > 1) {
    near = index % nearBlocks_;
    index /= nearBlocks_;
  }
  const int64_t unclipped = ((index % columnBlocks_) * blockColumns) - columnShift_;
  const int64_t column = std::max<int64_t>(unclipped, 0);
  const int64_t band = index / columnBlocks_;
  const int64_t row = (band % rowBlocks_) * blockRows;
  Block block{plan.dataAt((band / rowBlocks_ * nearBlocks_) + near, axesInRow + 1),
              std::min(blockRows, rowAxis().size - row),
              std::min(unclipped + blockColumns, rowLength) - column};
  plan.axes[0].advance(block.data, column);
  rowAxis().advance(block.data, row);
  return block;
}

}  // namespace opnum
