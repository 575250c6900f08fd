// The largest or smallest element of a contiguous run, and where it first is. No order of work can
// change those, so these kernels need not follow ReduceGeometry.
#pragma once

#include <cstddef>
#include <cstdint>

#include "helpers/dtype.h"

namespace opnum {

inline constexpr int64_t kShortestRunBytes = 32;

struct ExtremeRuns {
  const std::byte* x;
  int64_t xStep;  // in bytes, from one run to the next
  int64_t length;
  int64_t count;
  std::byte* z;  // gets the elements, or their positions as int64
  int64_t zStep;
};

// NaN beats any number. False if an element that it should give is a zero, and its run has zeros of
// both signs: then the order does decide.
using ExtremeKernel = bool (*)(const ExtremeRuns& runs);

// Null for halves and complex numbers, and without vectors.
ExtremeKernel extremeKernel(DType dtype, int64_t length, bool seeksLargest, bool givesPosition);

// Gives the row of each column's extreme. There are at least kShortestRunBytes of columns.
using ColumnSearchKernel = void (*)(const std::byte* x, int64_t rowStep, int64_t rows,
                                    int64_t columns, int64_t* z);

// For float32 or float64. Null without vectors.
ColumnSearchKernel columnSearchKernel(DType dtype, bool seeksLargest);

}  // namespace opnum
