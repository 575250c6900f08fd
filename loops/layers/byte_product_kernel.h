// Exact products of uint8 and int8.
#pragma once

#include "loops/gemm/bound_ending.h"
#include "ops/backend/layer_task.h"

namespace opnum {

// Some rows by one whole panel: see ByteProduct. Sums wrap, as int32 arithmetic does.
struct ByteBlock {
  const std::byte* const* xRows;
  std::byte* const* zRows;
  int64_t rows;
  int64_t depth;  // a multiple of 4
  const std::byte* panel;
  int64_t firstColumn;        // of the panel, in z's rows
  const int32_t* offsets;     // of the panel's columns
  const int32_t* rowFactors;  // likewise, or null
  const int32_t* rowSums;
  const BoundEnding* ending;  // null if z is int32
};

using ByteProductKernel = void (*)(const ByteBlock& block);

ByteProductKernel byteProductKernel();

}  // namespace opnum
