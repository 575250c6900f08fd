// The products that no vendor's library takes: of integers, over windows, with awkward strides.
#pragma once

#include "gpu/drivers/kernel.h"

namespace opnum::gpu {

inline constexpr int kProductTile = 64;

// z's columns are contiguous. Steps are in bytes.
struct ProductArguments {
  std::byte* z;
  const std::byte* x;
  const std::byte* y;
  int64_t columns;
  int64_t yDepthStep;
  int64_t yColumnStep;
  Divisor columnPieces;  // tiles, or single columns
  Divisor rowPieces;
  Indexer<3> batch;  // z, x and y
  Indexer<2> rows;   // z and x
  Indexer<1> depth;  // x
};

struct ProductKernel {
  Kernel<ProductArguments> tiled;  // a block for each tile
  Kernel<ProductArguments> plain;  // a thread for each element
};

ProductKernel productKernel(DType dtype);

}  // namespace opnum::gpu
