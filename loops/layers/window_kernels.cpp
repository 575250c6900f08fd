// Kernels of depthwise convolution and pooling.

#include "loops/layers/window_kernel.h"
#include "loops/simd/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/layers/window_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opnum::HWY_NAMESPACE {
namespace {

#include "loops/simd/vocabulary-inl.h"

#include "loops/simd/access-inl.h"

#include "loops/layers/float_lanes-inl.h"

#include "loops/layers/ending-inl.h"

template <bool kIsMaximum>
struct Windows {
  static constexpr int kMostVectors = kSums / 6;

  // The last vector steps back to fit.
  template <int kPixels, int kVectors>
  OPNUM_INLINE static void tile(const WindowRun& run, const BoundEnding& ending, int64_t pixel,
                                int64_t channel) {
    using Tile = EndedTile<V, kPixels, kVectors>;
    Tile ended;
    auto& sums = ended.sums;
    auto& columns = ended.columns;
    unrolled<kPixels>([&](int i) OPNUM_INLINE_LAMBDA {
      ended.zRows[i] = run.z + ((pixel + i) * run.zPixelStep);
    });
    unrolled<kVectors>([&](int i) OPNUM_INLINE_LAMBDA {
      columns[i] = channel + (i * kLanes);
      if (i + 1 == kVectors) columns[i] = std::min(columns[i], run.channels - kLanes);
    });
    unrolled<kPixels * kVectors>([&](int i) OPNUM_INLINE_LAMBDA {
      sums[i / kVectors][i % kVectors] = kIsMaximum ? V(-kInfinity) : V(0);
    });
    for (int64_t down = 0; down < run.taps[0]; ++down) {
      for (int64_t across = 0; across < run.taps[1]; ++across) {
        const float* x = run.x + ((pixel * run.xPixelStride) + (down * run.tapStrides[0]) +
                                  (across * run.tapStrides[1]));
        V weights[kVectors];
        if constexpr (!kIsMaximum) {
          const float* tap = run.weights + (down * run.weightRowStride) + (across * run.channels);
          unrolled<kVectors>([&](int i)
                                 OPNUM_INLINE_LAMBDA { weights[i] = load(tap + columns[i]); });
        }
        unrolled<kPixels * kVectors>([&](int i) OPNUM_INLINE_LAMBDA {
          V& sum = sums[i / kVectors][i % kVectors];
          const V element = load(x + (i / kVectors * run.xPixelStride) + columns[i % kVectors]);
          if constexpr (kIsMaximum) {
            sum = maximum(sum, element);
          } else {
            sum = fma(element, weights[i % kVectors], sum);
          }
        });
      }
    }
    if (ending.quantises) return Tile::quantiseAndStore(ending, run.storesBytes, ended.copy());
    ended.endAndStore(ending);
  }

  template <int kPixels>
  OPNUM_INLINE static void allChannels(const WindowRun& run, const BoundEnding& ending,
                                       int64_t pixel) {
    int64_t channel = 0;
    for (; channel + ((kMostVectors - 1) * kLanes) < run.channels; channel += kMostVectors * kLanes)
      tile<kPixels, kMostVectors>(run, ending, pixel, channel);
    for (; channel < run.channels; channel += kLanes) tile<kPixels, 1>(run, ending, pixel, channel);
  }

  static void fold(const WindowRun& given, const BoundEnding& ending) {
    constexpr int kPixels = 4;
    const WindowRun run = given;
    int64_t pixel = 0;
    for (; pixel + kPixels <= run.pixels; pixel += kPixels)
      allChannels<kPixels>(run, ending, pixel);
    for (; pixel < run.pixels; ++pixel) allChannels<1>(run, ending, pixel);
  }
};

WindowKernel findKernel(bool isMaximum) {
  return isMaximum ? Windows<true>::fold : Windows<false>::fold;
}

}  // namespace
}  // namespace opnum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
opnum::WindowKernel opnum::windowKernel(ChannelWindows::Fold fold) {
  return OPNUM_FOR_CURRENT_TARGET(findKernel)(fold == ChannelWindows::Fold::kMaximum);
}
#endif
