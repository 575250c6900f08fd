#pragma once

#include <vector>

#include "ops/backend/fused_axes.h"

namespace opnum {

// Cuts the elements of fused operands into tiles of a few rows and columns.
struct Tiling {
  using Axis = FusedAxis;

  explicit Tiling(const FusedTask& task);

  // A tile has up to that many elements.
  void chooseSizes(int64_t elements);

  // Whether all of a tile is one element of the operand.
  [[nodiscard]] bool isUniform(int operand) const {
    return columns.steps[operand] == 0 && (!spansRows || rows.steps[operand] == 0);
  }

  // Whether a tile's elements follow each other in memory.
  [[nodiscard]] bool isContiguous(int operand) const {
    const int64_t size = sizes[operand];
    return columns.steps[operand] == size &&
           (!spansRows ||
            (tileColumns == columns.size && rows.steps[operand] == size * columns.size));
  }

  // Whether a tile of it is transposed into a panel, from which the rows are then taken.
  [[nodiscard]] bool needsPanel(int operand) const {
    return goesByRows && rows.steps[operand] == sizes[operand] && columns.steps[operand] != 0;
  }

  std::vector<int64_t> sizes;  // of each operand's elements
  Axis columns;
  Axis rows;
  std::vector<Axis> outer;
  int64_t outerCount = 1;
  bool sumsRuns;
  bool spansRows = false;
  bool isTransposed = false;
  bool goesByRows = false;  // a tile is large, and its rows are computed one at a time
  int64_t tileColumns = 1;
  int64_t tileRows = 1;
};

}  // namespace opnum
