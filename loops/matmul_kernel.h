#pragma once

#include "ops/backend.h"

namespace opnum {

// One product z = x y. z's columns are contiguous.
struct Product {
  std::byte* z;
  std::byte* x;
  std::byte* y;
  int64_t zRowStep;
  MatrixSteps xSteps;
  MatrixSteps ySteps;
  int64_t rows;
  int64_t columns;
  int64_t depth;
};

inline constexpr int64_t kMatmulScratchBytes = 48 << 10;

// Our own kernel, for any steps. It does `count` products, each `batchSteps` (z, x, y) on from the
// last. An element's sum has the same order on every instruction set.
using MatmulKernel = void (*)(const Product& first, int64_t count,
                              const PerOperand<int64_t>& batchSteps, std::byte* scratch);

MatmulKernel matmulKernel(DType dtype);

}  // namespace opnum
