// Folds windows of an image, each channel by itself.
#pragma once

#include "loops/gemm/bound_ending.h"
#include "ops/backend/layer_task.h"

namespace opnum {

// Pixels of one row of z, whose windows have the same taps inside the image. The pointers are at
// the first such tap, and there are at least as many channels as lanes.
struct WindowRun {
  const float* x;
  const float* weights;  // null for a maximum
  std::byte* z;
  int64_t pixels;
  int64_t channels;
  std::array<int64_t, 2> taps;  // down and across
  std::array<int64_t, 2> tapStrides;
  int64_t weightRowStride;
  int64_t xPixelStride;
  int64_t zPixelStep;  // in bytes
  bool storesBytes;
};

using WindowKernel = void (*)(const WindowRun& run, const BoundEnding& ending);

WindowKernel windowKernel(ChannelWindows::Fold fold);

}  // namespace opnum
