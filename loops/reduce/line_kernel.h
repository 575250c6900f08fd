// Kernels that turn lines into lines: softmax and running totals.
#pragma once

#include "loops/elementwise/kernel.h"

namespace opnum {

// A chunk of a running total is a multiple of this long, unless it is the last.
inline constexpr int64_t kScanBlock = 16;

// Row r holds element r of each line. The output is the input, or apart from it.
struct LineArguments {
  std::byte* output;
  const std::byte* input;
  int64_t rows;
  int64_t columns;  // 1, or a multiple of kMaxGranule
  int64_t firstRow;
  std::byte* carries;  // two rows that a running total keeps between chunks
  bool isExclusive;
};

struct LineKernel {
  void (*single)(const LineArguments& arguments);
  void (*sideBySide)(const LineArguments& arguments);
  bool needsWholeLines;
  int picoseconds;
};

LineKernel lineKernel(const OpInfo& op, DType computeType);

}  // namespace opnum
