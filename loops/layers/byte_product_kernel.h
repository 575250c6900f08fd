// Exact products of uint8 and int8.
#pragma once

#include "loops/gemm/bound_ending.h"
#include "ops/backend/layer_task.h"

namespace opnum {

// Some rows by one panel: see ByteProduct. Sums wrap, as int32 arithmetic does.
struct ByteBlock {
  static constexpr int64_t kMostRows = 48;

  const std::byte* const* xRows;
  std::byte* const* zRows;
  int64_t rows;
  int64_t runs;
  int64_t runLength;
  int64_t runStep;
  const std::byte* panel;
  int64_t firstColumn;        // of the panel, in z's rows
  int64_t columns;            // that z has of the panel's
  const int32_t* offsets;     // of the panel's columns
  const int32_t* rowFactors;  // likewise, or null
  const int32_t* rowSums;
  const BoundEnding* ending;  // null if z is int32
  bool storesBytes;
};

using ByteProductKernel = void (*)(const ByteBlock& block);

ByteProductKernel byteProductKernel();

}  // namespace opnum
