// The kernel of layer normalisation.

#include "loops/layers/normalisation_kernel.h"
#include "loops/simd/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/layers/normalisation_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opnum::HWY_NAMESPACE {
namespace {

#include "loops/simd/vocabulary-inl.h"

#include "loops/simd/access-inl.h"

#include "loops/layers/float_lanes-inl.h"

#include "loops/layers/ending-inl.h"

// A sum has this many parts on every instruction set.
constexpr int kParts = 32;

// Of term(x - centre).
template <class Term>
OPNUM_INLINE double meanOf(const float* x, int64_t length, float centre, const Term& term) {
  constexpr int kVectors = kParts / kLanes;
  // Sums restart after this many elements, which bounds the rounding error.
  constexpr int64_t kRun = 32 * kParts;
  const int64_t whole = length - (length % kParts);
  double total = 0;
  for (int64_t i = 0; i < whole;) {
    V sums[kVectors];
    unrolled<kVectors>([&](int k) OPNUM_INLINE_LAMBDA { sums[k] = 0; });
    for (const int64_t end = std::min(whole, i + kRun); i < end; i += kParts)
      unrolled<kVectors>([&](int k) OPNUM_INLINE_LAMBDA {
        sums[k] = sums[k] + term(load(x + i + (k * kLanes)) - centre);
      });
    float parts[kParts];
    unrolled<kVectors>([&](int k) OPNUM_INLINE_LAMBDA { store(parts + (k * kLanes), sums[k]); });
    double wide[kParts / 4];
    for (int k = 0; k < kParts / 4; ++k)
      wide[k] = (double{parts[k]} + parts[k + 8]) + (double{parts[k + 16]} + parts[k + 24]);
    total +=
        ((wide[0] + wide[4]) + (wide[2] + wide[6])) + ((wide[1] + wide[5]) + (wide[3] + wide[7]));
  }
  for (int64_t i = whole; i < length; ++i) total += term(Scalar<float>(x[i]) - centre).value;
  return total / static_cast<double>(length);
}

void normalise(float* z, const float* x, int64_t length, const Normalisation& layer,
               const BoundEnding& ending) {
  constexpr int kVectors = 4;
  const auto itself = [](auto value) OPNUM_INLINE_LAMBDA { return value; };
  float mean = layer.centres ? static_cast<float>(meanOf(x, length, 0, itself)) : 0;
  const auto squared = [](auto value) OPNUM_INLINE_LAMBDA { return value * value; };
  auto variance = static_cast<float>(meanOf(x, length, mean, squared));
  // Far from zero, the rounding of the sums is much of the spread. A second mean is what it lost.
  if (OPNUM_RARELY(mean * mean > variance)) {
    mean = static_cast<float>(mean + meanOf(x, length, mean, itself));
    variance = static_cast<float>(meanOf(x, length, mean, squared));
  }
  const float root = std::sqrt(variance + static_cast<float>(layer.epsilon));
  const V scale = layer.divides ? root : 1 / root;
  EndedTile<V, 1, kVectors> tile;
  tile.zRows[0] = reinterpret_cast<std::byte*>(z);
  // The last vectors step back to fit.
  for (int64_t done = 0; done < length; done += kVectors * kLanes) {
    unrolled<kVectors>([&](int i) OPNUM_INLINE_LAMBDA {
      tile.columns[i] = std::min(done, length - (kVectors * kLanes)) + (i * kLanes);
      const V deviation = load(x + tile.columns[i]) - mean;
      tile.sums[0][i] = layer.divides ? deviation / scale : deviation * scale;
    });
    tile.endAndStore(ending);
  }
}

NormalisationKernel findKernel() { return normalise; }

}  // namespace
}  // namespace opnum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
opnum::NormalisationKernel opnum::normalisationKernel() {
  return OPNUM_FOR_CURRENT_TARGET(findKernel)();
}
#endif
