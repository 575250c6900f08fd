// Depthwise convolution and pooling. Taps that would read the padding are left out.

#include <algorithm>

#include "helpers/rounding.h"
#include "loops/cpu_backend.h"
#include "loops/layers/drivers.h"
#include "loops/layers/images.h"
#include "loops/layers/window_kernel.h"
#include "loops/runtime/threads.h"

namespace opnum {
namespace {

// The taps of one window that lie inside the image, along one axis.
struct InnerTaps {
  InnerTaps(const WindowAxis& axis, int64_t position, int64_t size) {
    const int64_t start = (position * axis.stride) - axis.before;
    const int64_t skipped = divideUp(std::max<int64_t>(-start, 0), axis.dilation);
    count = std::min(axis.kernel, divideUp(std::max<int64_t>(size - start, 0), axis.dilation)) -
            skipped;
    if (count <= 0) return;
    first = skipped;
    place = start + (skipped * axis.dilation);
  }

  int64_t count;
  int64_t first = 0;
  int64_t place = 0;  // of the first, in the image
};

class WindowRoutine final : public Routine {
 public:
  WindowRoutine(const ChannelWindows& layer, const LayerTask& task)
      : axes_(layer.axes),
        hasWeights_(layer.fold == ChannelWindows::Fold::kWeightedSum),
        ending_(task.ending),
        kernel_(windowKernel(layer.fold)),
        x_(task.inputs[0]),
        z_(task.z),
        zElementSize_(sizeOf(task.z.dtype)),
        parts_(divideUp(z_.width, kUnitPixels)),
        nanoseconds_(static_cast<double>(task.z.length) *
                     static_cast<double>((axes_[0].kernel * axes_[1].kernel) + 4) / 40) {}

  void run(const Backend& backend, std::byte* const* data) const override {
    const BoundEnding ending(ending_, DType::FLOAT32, data + (hasWeights_ ? 2 : 1));
    const int threads = threadsFor(nanoseconds_, threadLimitOf(backend));
    parallelFor(z_.batch * z_.height * parts_, threads,
                [&](int64_t first, int64_t end, int /*worker*/) {
                  for (; first < end; ++first)
                    runUnit(data, ending, first / parts_, first % parts_ * kUnitPixels);
                });
  }

 private:
  static constexpr int64_t kUnitPixels = 256;

  // `line` counts the rows of all images.
  void runUnit(std::byte* const* data, const BoundEnding& ending, int64_t line,
               int64_t column) const {
    const int64_t image = line / z_.height;
    const int64_t row = line % z_.height;
    const WindowAxis& axis = axes_[1];
    const InnerTaps down(axes_[0], row, x_.height);
    std::byte* z = data[(hasWeights_ ? 2 : 1) + ending_.inputCount()];
    WindowRun run{};
    run.channels = z_.channels;
    run.tapStrides = {axes_[0].dilation * x_.rowStride, axis.dilation * x_.pixelStride};
    run.weightRowStride = axis.kernel * z_.channels;
    run.xPixelStride = axis.stride * x_.pixelStride;
    run.zPixelStep = z_.pixelStride * zElementSize_;
    run.storesBytes = zElementSize_ == 1;
    for (const int64_t end = std::min(column + kUnitPixels, z_.width); column < end;
         column += run.pixels) {
      const InnerTaps across(axis, column, x_.width);
      const int64_t columnsLeft = x_.width - 1 - across.place - ((axis.kernel - 1) * axis.dilation);
      run.pixels =
          across.count == axis.kernel ? std::min((columnsLeft / axis.stride) + 1, end - column) : 1;
      run.taps = {down.count, across.count};
      run.x = x_.pixel(data[0], image, down.place, across.place);
      run.z = z + (z_.placeOf(image, row, column) * zElementSize_);
      if (hasWeights_)
        run.weights = reinterpret_cast<const float*>(data[1]) + (down.first * run.weightRowStride) +
                      (across.first * z_.channels);
      kernel_(run, ending);
    }
  }

  std::array<WindowAxis, 2> axes_;
  bool hasWeights_;
  ProductEnding ending_;
  WindowKernel kernel_;
  Images x_;
  Images z_;
  int64_t zElementSize_;
  int64_t parts_;  // of a row
  double nanoseconds_;
};

}  // namespace

std::unique_ptr<Routine> routineFor(const ChannelWindows& layer, const LayerTask& task) {
  return std::make_unique<WindowRoutine>(layer, task);
}

}  // namespace opnum
