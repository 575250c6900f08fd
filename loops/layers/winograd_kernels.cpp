// Kernels of Winograd's convolution.

#include "loops/layers/winograd_kernel.h"
#include "loops/simd/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/layers/winograd_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opnum::HWY_NAMESPACE {
namespace {

#include "loops/simd/vocabulary-inl.h"

#include "loops/simd/access-inl.h"

#include "loops/layers/float_lanes-inl.h"

#include "loops/layers/ending-inl.h"

// Applies a transform of kFrom values to kTo along both axes. from(i) and to(i, value) count
// row-major.
template <int kFrom, int kTo, class Transform, class From, class To>
OPNUM_INLINE void alongBothAxes(const Transform& transform, const From& from, const To& to) {
  V columns[kFrom][kTo];
  unrolled<kFrom>([&](int column) OPNUM_INLINE_LAMBDA {
    V given[kFrom];
    unrolled<kFrom>([&](int row)
                        OPNUM_INLINE_LAMBDA { given[row] = from((row * kFrom) + column); });
    transform(given, columns[column]);
  });
  unrolled<kTo>([&](int row) OPNUM_INLINE_LAMBDA {
    V given[kFrom];
    V results[kTo];
    unrolled<kFrom>([&](int column) OPNUM_INLINE_LAMBDA { given[column] = columns[column][row]; });
    transform(given, results);
    unrolled<kTo>([&](int column)
                      OPNUM_INLINE_LAMBDA { to((row * kTo) + column, results[column]); });
  });
}

void transformTile(float* to, int64_t pointStride, const TilePixels& given, int64_t channels) {
  const TilePixels pixels = given;
  for (int64_t channel = 0; channel < channels; channel += kLanes) {
    alongBothAxes<4, 4>(
        [](const V* x, V* z) OPNUM_INLINE_LAMBDA {
          z[0] = x[0] - x[2];
          z[1] = x[1] + x[2];
          z[2] = x[2] - x[1];
          z[3] = x[1] - x[3];
        },
        [&](int i) OPNUM_INLINE_LAMBDA { return load(pixels[i] + channel); },
        [&](int i, V value)
            OPNUM_INLINE_LAMBDA { store(to + (i * pointStride) + channel, value); });
  }
}

void transformWeights(float* to, int64_t pointStride, const WinogradWeights& given,
                      int64_t firstChannel, int64_t count) {
  constexpr int64_t kChannelsAhead = 4;
  const WinogradWeights weights = given;
  const int64_t tapStride = weights.channels * weights.channelStride;
  for (int64_t channel = firstChannel; channel < firstChannel + count; ++channel) {
    for (int64_t column = 0; column < weights.width; column += kLanes, to += kLanes) {
      const float* from = weights.data + (channel * weights.channelStride) + column;
      alongBothAxes<3, 4>(
          [](const V* w, V* z) OPNUM_INLINE_LAMBDA {
            const V ends = (w[0] + w[2]) * 0.5;
            z[0] = w[0];
            z[1] = fma(w[1], V(0.5), ends);
            z[2] = fma(w[1], V(-0.5), ends);
            z[3] = w[2];
          },
          [&](int i) OPNUM_INLINE_LAMBDA {
            prefetch(from + (i * tapStride), kChannelsAhead * weights.channelStride * 4, 1);
            return load(from + (i * tapStride));
          },
          [&](int i, V value) OPNUM_INLINE_LAMBDA { store(to + (i * pointStride), value); });
    }
  }
}

// The transforms turn an infinity into NaN, and can overflow where the plain sum does not.
OPNUM_OUTLINE void redoWhereNotFinite(float* results, const TilePixels& pixels,
                                      const WinogradWeights& weights, int64_t column) {
  for (int place = 0; place < 4; ++place, results += kLanes) {
    V sum = 0;
    for (int tap = 0; tap < 9; ++tap) {
      const float* x = pixels[(((place / 2) + (tap / 3)) * 4) + (place % 2) + (tap % 3)];
      const float* w = weights.data + (tap * weights.channels * weights.channelStride) + column;
      for (int64_t i = 0; i < weights.channels; ++i)
        sum = fma(V(x[i]), load(w + (i * weights.channelStride)), sum);
    }
    store(results, select(isFinite(load(results)), load(results), sum));
  }
}

void finishTile(const WinogradTile& tile, const WinogradWeights& weights,
                const BoundEnding& ending) {
  // A place beyond the edge does the first one's work again.
  EndedTile<V, 4, 1> ended;
  auto& sums = ended.sums;
  unrolled<4>([&](int i) OPNUM_INLINE_LAMBDA {
    ended.zRows[i] = reinterpret_cast<std::byte*>(tile.z[tile.z[i] != nullptr ? i : 0]);
  });
  for (int64_t column = 0; column < weights.width; column += kLanes) {
    alongBothAxes<4, 2>(
        [](const V* m, V* y) OPNUM_INLINE_LAMBDA {
          y[0] = m[0] + (m[1] + m[2]);
          y[1] = (m[1] - m[2]) - m[3];
        },
        [&](int i)
            OPNUM_INLINE_LAMBDA { return load(tile.sums + (i * tile.pointStride) + column); },
        [&](int i, V value) OPNUM_INLINE_LAMBDA { sums[i][0] = value; });
    if (OPNUM_RARELY(!all(isFinite((sums[0][0] + sums[1][0]) + (sums[2][0] + sums[3][0]))))) {
      float results[4 * kLanes];
      unrolled<4>([&](int i) OPNUM_INLINE_LAMBDA { store(results + (i * kLanes), sums[i][0]); });
      redoWhereNotFinite(results, tile.pixels, weights, column);
      unrolled<4>([&](int i) OPNUM_INLINE_LAMBDA { sums[i][0] = load(results + (i * kLanes)); });
    }
    unrolled<4>([&](int i) OPNUM_INLINE_LAMBDA {
      if (tile.z[i] == nullptr) sums[i][0] = sums[0][0];
    });
    ended.columns[0] = tile.firstColumn + column;
    ended.endAndStore(ending);
  }
}

WinogradKernel findKernel() { return {transformTile, transformWeights, finishTile}; }

}  // namespace
}  // namespace opnum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
opnum::WinogradKernel opnum::winogradKernel() { return OPNUM_FOR_CURRENT_TARGET(findKernel)(); }
#endif
