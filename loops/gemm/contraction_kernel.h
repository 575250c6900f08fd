// The register-tiled core of a contraction. It reads x one element at a time, through a table of
// rows and one of offsets, so the windows of a convolution need no copying.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "helpers/dtype.h"
#include "loops/gemm/bound_ending.h"

namespace opnum {

// Sums restart after this many terms, which bounds both a panel and the rounding error.
inline constexpr int64_t kContractionDepth = 256;

// The columns are covered by vectors. The last steps back to fit, unless it is the only one.
struct VectorColumns {
  int64_t columns;
  int64_t lanes;

  [[nodiscard]] int64_t count() const { return (columns + lanes - 1) / lanes; }
  [[nodiscard]] int64_t firstColumn(int64_t vector) const {
    return std::min(vector * lanes, std::max<int64_t>(columns - lanes, 0));
  }
};

// Vectors [firstVector, endVector) of some rows of z, over part of the depth. Steps are in bytes.
struct ContractionBlock {
  const std::byte* const* xRows;
  std::byte* const* zRows;
  int64_t rows;
  int64_t listedRows;  // as many, and those that come next
  const int64_t* depthOffsets;
  int64_t depth;
  const std::byte* y;  // at the first vector if it is packed, and else at column 0
  int64_t yRowStep;
  int64_t yPanelStep;   // 0 if y is not packed
  int64_t columns;      // of all z
  int64_t firstColumn;  // at which zRows point
  int64_t firstVector;
  int64_t endVector;  // never one short of the last, which may overlap its neighbour
  bool accumulates;
  const BoundEnding* ending;  // null if it is empty, or more of the depth follows
  const std::byte* const* addendRows;
  // If it is not 0, y is one panel, and the bytes after it are fetched meanwhile: so many for each
  // row and each step of the depth.
  int64_t fetchedBytes;
  const std::byte* const* begunRows;  // sums to go on with, or null
};

// Packed, y is panels of `panelVectors` vectors by the depth. An element's sum has the same order
// for any number of rows, and on every instruction set.
struct ContractionKernel {
  void (*multiply)(const ContractionBlock& block);
  // Ends some sums that are in a row of z already.
  void (*end)(std::byte* zRow, const std::byte* addendRow, int64_t first, int64_t count,
              const BoundEnding& ending);
  // Copies whole panels from some contiguous rows of y.
  void (*pack)(std::byte* to, int64_t panelStep, const std::byte* y, int64_t yRowStep, int64_t rows,
               int64_t panels);
  int64_t lanes;
  int64_t panelVectors;
};

// For float32 or float64, and a z of that many columns.
ContractionKernel contractionKernel(DType dtype, int64_t columns);

}  // namespace opnum
