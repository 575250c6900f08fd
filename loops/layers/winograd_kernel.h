// The transforms of Winograd's F(2 x 2, 3 x 3). A tile is 4 x 4 pixels of x and 2 x 2 of z.
// Transformed, it has 16 points, which lie `pointStride` apart.
#pragma once

#include "loops/gemm/bound_ending.h"

namespace opnum {

inline constexpr int kWinogradPoints = 16;

// Row-major. The padding is a pixel of zeros.
using TilePixels = std::array<const float*, kWinogradPoints>;

// Some columns of weights[3, 3, channels, columns].
struct WinogradWeights {
  const float* data;
  int64_t channels;
  int64_t channelStride;
  int64_t width;
};

struct WinogradTile {
  const float* sums;  // of the first point
  int64_t pointStride;
  const TilePixels& pixels;
  std::array<float*, 4> z;  // null beyond the image's edge, which the first is not
  int64_t firstColumn;
};

struct WinogradKernel {
  void (*transformTile)(float* to, int64_t pointStride, const TilePixels& pixels, int64_t channels);
  // Each point gets a row-major [count, width].
  void (*transformWeights)(float* to, int64_t pointStride, const WinogradWeights& weights,
                           int64_t firstChannel, int64_t count);
  void (*finishTile)(const WinogradTile& tile, const WinogradWeights& weights,
                     const BoundEnding& ending);
};

WinogradKernel winogradKernel();

}  // namespace opnum
