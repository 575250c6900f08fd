// The product of a matrix and one panel, both of which are in the cache.
#pragma once

#include <cstdint>

namespace opnum {

// z[rows, width] gets x[rows, depth] y[depth, width]. y and z are row-major, and `width` is a whole
// number of vectors, up to a panel's. Each sum takes its terms in order.
struct PanelProduct {
  const float* x;
  int64_t xRowStride;
  int64_t xDepthStride;
  const float* y;
  float* z;
  int64_t rows;
  int64_t depth;
  int64_t width;
  bool continuesSums = false;      // those that are in z
  const float* factors = nullptr;  // for each column: what those are multiplied by first
  // Bytes that a later product needs, which are fetched into the L2 cache meanwhile.
  const float* upcoming = nullptr;
  int64_t upcomingBytes = 0;
};

struct PanelKernel {
  void (*multiply)(const PanelProduct& product);
  int64_t lanes;
  int64_t panelWidth;
};

PanelKernel panelKernel();

}  // namespace opnum
