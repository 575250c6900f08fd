#pragma once

#include <algorithm>

#include "ops/backend/backend.h"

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

// A kernel for any strides. It does `count` products, each `batchSteps` (z, x, y) on from the
// last. An element's sum has the same order on every instruction set.
using MatmulKernel = void (*)(const Product& first, int64_t count,
                              const PerOperand<int64_t>& batchSteps, std::byte* scratch);

MatmulKernel matmulKernel(DType dtype, int64_t columns);

// z = matrix vector, where the matrix is `length` by `depth`.
struct VectorProduct {
  std::byte* z;
  const std::byte* matrix;
  const std::byte* vector;
  int64_t zStep;
  MatrixSteps steps;
  int64_t vectorStep;
  int64_t length;
  int64_t depth;

  // Up to `count` elements of z.
  [[nodiscard]] VectorProduct part(int64_t first, int64_t count) const {
    VectorProduct p = *this;
    p.z += first * zStep;
    p.matrix += first * steps.row;
    p.length = std::min(count, length - first);
    return p;
  }
};

// In these too, a sum has the same order on every instruction set.
struct VectorProductKernels {
  using Kernel = void (*)(const VectorProduct& product, std::byte* scratch);

  Kernel dots;           // the matrix's rows, and the vector, are contiguous
  Kernel scaledColumns;  // its columns are contiguous
};

// For float32 or float64.
VectorProductKernels vectorProductKernels(DType dtype);

}  // namespace opnum
