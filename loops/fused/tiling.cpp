#include "loops/fused/tiling.h"

#include <algorithm>
#include <cstdlib>

#include "loops/elementwise/kernel.h"
#include "loops/runtime/memory.h"

namespace opnum {
namespace {

// Shorter rows do not repay the calls of the kernels, and are gathered several at a time.
constexpr int64_t kLongRow = 192;
constexpr int64_t kPanelColumns = 384;
constexpr int64_t kPanelColumnBytes = 512;

}  // namespace

Tiling::Tiling(const FusedTask& task) : sumsRuns(task.code.runScale != 0) {
  std::vector<ArrayView> operands(task.inputs.begin(), task.inputs.end());
  operands.insert(operands.end(), task.outputs.begin(), task.outputs.end());
  for (const ArrayView& operand : operands) sizes.push_back(sizeOf(operand.dtype));
  // Sums stand still along the last axis, which so becomes the columns and merges with no other.
  Layout still(task.outputs[0]);
  if (sumsRuns) {
    still.setStride(still.rank() - 1, 0);
    operands[task.inputs.size()].shape = task.inputs[0].shape;
    operands[task.inputs.size()].strides = still.strides();
  }
  outer = fusedAxesOf(operands, task.inputs.size());
  const auto take = [&](std::vector<Axis>::iterator axis) {
    const Axis taken = *axis;
    outer.erase(axis);
    return taken;
  };
  if (outer.empty()) {
    std::ranges::copy(sizes, columns.steps.begin());
    return;
  }
  columns = take(outer.begin());
  if (outer.empty()) return;

  // Rows run along the axis on which some far-striding operand is contiguous, so that a tile uses
  // all of each cache line.
  auto across = outer.end();
  for (size_t i = 0; i < sizes.size() && across == outer.end(); ++i) {
    if (std::abs(columns.steps[i]) < kCacheLine) continue;
    across =
        std::ranges::find_if(outer, [&](const Axis& axis) { return axis.steps[i] == sizes[i]; });
  }
  isTransposed = across != outer.end() && !sumsRuns;
  rows = take(isTransposed ? across : outer.begin());
  spansRows = columns.size < kLongRow && !sumsRuns;
  goesByRows = isTransposed && !spansRows;
  for (const Axis& axis : outer) outerCount *= axis.size;
}

void Tiling::chooseSizes(int64_t elements) {
  if (sumsRuns) {
    tileColumns = std::min(columns.size, roundUp(elements, kRunLength));
    return;
  }
  const int64_t leastRows = isTransposed ? std::min<int64_t>(rows.size, 16) : 1;
  int64_t widest = std::max(elements, spansRows ? kLongRow : kMaxGranule);
  if (goesByRows) {
    // Both ways, the runs must be long enough for main memory.
    tileRows = std::min(rows.size, kPanelColumnBytes / std::ranges::max(sizes));
    widest = kPanelColumns;
  }
  const int64_t pieces = divideUp(columns.size, widest + (widest / 2));
  tileColumns = pieces == 1 ? columns.size
                            : std::min(roundUp(divideUp(columns.size, pieces), 2 * kMaxGranule),
                                       widest / kMaxGranule * kMaxGranule);
  if (!spansRows) return;
  tileRows = std::max(elements / tileColumns, leastRows);
  // Whole granules, so that kernels have no tails.
  if (tileRows > kMaxGranule) tileRows -= tileRows % kMaxGranule;
  if (tileRows > 8) tileRows -= tileRows % 8;
  tileRows = std::min(tileRows, rows.size);
}

}  // namespace opnum
