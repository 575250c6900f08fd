#pragma once

#include "helpers/array_view.h"

namespace opnum {

// The sizes and strides of [batch, height, width, channels], whose channels are contiguous.
struct Images {
  explicit Images(const ArrayView& array)
      : batch(array.shape[0]),
        height(array.shape[1]),
        width(array.shape[2]),
        channels(array.shape[3]),
        imageStride(array.strides[0]),
        rowStride(array.strides[1]),
        pixelStride(array.strides[2]) {}

  [[nodiscard]] bool has(int64_t row, int64_t column) const {
    return row >= 0 && row < height && column >= 0 && column < width;
  }

  [[nodiscard]] int64_t placeOf(int64_t image, int64_t row, int64_t column) const {
    return (image * imageStride) + (row * rowStride) + (column * pixelStride);
  }
  [[nodiscard]] float* pixel(std::byte* data, int64_t image, int64_t row, int64_t column) const {
    return reinterpret_cast<float*>(data) + placeOf(image, row, column);
  }

  int64_t batch;
  int64_t height;
  int64_t width;
  int64_t channels;
  int64_t imageStride;
  int64_t rowStride;
  int64_t pixelStride;
};

}  // namespace opnum
