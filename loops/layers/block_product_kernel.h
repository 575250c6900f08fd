// Reads weights that are quantised in blocks: see BlockProduct.
#pragma once

#include "ops/backend/layer_task.h"

namespace opnum {

// Those of some columns, one after the other.
struct QuantisedColumns {
  const uint8_t* codes;
  const float* scales;
  const uint8_t* zeros;
  int64_t count;
  int64_t blocks;  // of each
  int64_t blockSize;
};

struct BlockProductKernel {
  // z gets the product of x with each column.
  void (*dots)(float* z, const float* x, const QuantisedColumns& columns);
  // Each column becomes a row, in the order of x's elements.
  void (*widen)(float* to, int64_t rowStride, const QuantisedColumns& columns);
};

BlockProductKernel blockProductKernel(int bits);

}  // namespace opnum
