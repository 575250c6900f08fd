// Sums of contiguous rows, in ReduceGeometry's order, but without leaving the registers.
#pragma once

#include "ops/backend/reduce_geometry.h"

namespace opnum {

inline constexpr int64_t kRowsSummedTogether = 16;

// Each has at least 16 bytes, and there are at least kRowsSummedTogether.
struct SummedRows {
  const std::byte* x;
  int64_t xStep;  // in bytes, from one row to the next
  int64_t count;
  int64_t length;
  int64_t groupedLength;  // of the start that is dealt to kFoldColumns groups
  int64_t lookAhead;      // in bytes, or 0
};

struct RowSumKernels {
  void (*sumRows)(const SummedRows& rows, double* sums);
  // The sums of the kFoldColumns groups of one run, whose length is a multiple of that.
  void (*sumGroups)(const std::byte* x, int64_t length, int64_t lookAhead, double* sums);
};

// For float32 or float64. Null without vectors.
const RowSumKernels* rowSumKernels(DType dtype);

}  // namespace opnum
