// The kernel of products with one panel.

#include "loops/layers/panel_product.h"
#include "loops/simd/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/layers/panel_product_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opnum::HWY_NAMESPACE {
namespace {

#include "loops/simd/vocabulary-inl.h"

#include "loops/simd/access-inl.h"

#include "loops/layers/float_lanes-inl.h"

constexpr int kPanelVectors = kSums / 6;

template <int kRows, int kVectors>
OPNUM_INLINE void multiplyTile(const PanelProduct& product, int64_t firstRow,
                               int64_t fetchedBytes) {
  constexpr int64_t kWidth = kVectors * kLanes;
  V sums[kRows][kVectors];
  float* z = product.z + (firstRow * kWidth);
  const auto forEachSum = [&](const auto& visit) OPNUM_INLINE_LAMBDA {
    unrolled<kRows * kVectors>(
        [&](int i) OPNUM_INLINE_LAMBDA { visit(sums[i / kVectors][i % kVectors], i); });
  };
  if (!product.continuesSums) {
    forEachSum([](V& sum, int /*i*/) OPNUM_INLINE_LAMBDA { sum = 0; });
  } else {
    forEachSum([&](V& sum, int i) OPNUM_INLINE_LAMBDA { sum = load(z + (i * kLanes)); });
    if (const float* factors = product.factors) {
      forEachSum([&](V& sum, int i)
                     OPNUM_INLINE_LAMBDA { sum = sum * load(factors + (i % kVectors * kLanes)); });
    }
  }
  const float* x = product.x + (firstRow * product.xRowStride);
  const int64_t rowStride = product.xRowStride;
  const int64_t depthStride = product.xDepthStride;
  const float* end = product.y + (product.depth * kWidth);
  int64_t along = 0;
  const std::byte* fetched =
      addressAhead(product.upcoming, firstRow * product.depth * fetchedBytes);
#pragma GCC unroll 2
  for (const float* y = product.y; y != end; y += kWidth, along += depthStride) {
    prefetch<2>(fetched, 0, 1);
    fetched = addressAhead(fetched, kRows * fetchedBytes);
    V factors[kVectors];
    unrolled<kVectors>([&](int i) OPNUM_INLINE_LAMBDA { factors[i] = load(y + (i * kLanes)); });
    unrolled<kRows>([&](int row) OPNUM_INLINE_LAMBDA {
      const V element = x[(row * rowStride) + along];
      unrolled<kVectors>([&](int i) OPNUM_INLINE_LAMBDA {
        sums[row][i] = fma(element, factors[i], sums[row][i]);
      });
    });
  }
  forEachSum([&](V sum, int i) OPNUM_INLINE_LAMBDA { store(z + (i * kLanes), sum); });
}

template <int kVectors>
OPNUM_OUTLINE void multiplyRows(const PanelProduct& given) {
  constexpr int kRows = std::min(kSums / kVectors, 8);
  PanelProduct product = given;
  // For each row and each step of the depth.
  const int64_t fetchedBytes = divideUp(product.upcomingBytes, product.rows * product.depth);
  if (fetchedBytes == 0) product.upcoming = product.y;
  int64_t row = 0;
  // Tiles of 4 and 3 keep the multipliers busy, where one of 6 and one of 1 or 2 would not.
  for (; row + kRows <= product.rows; row += kRows) {
    if (kRows == 6 && (product.rows - row == 7 || product.rows - row == 8)) break;
    multiplyTile<kRows, kVectors>(product, row, fetchedBytes);
  }
  for (; row + 4 <= product.rows; row += 4) multiplyTile<4, kVectors>(product, row, fetchedBytes);
  for (; row + 3 <= product.rows; row += 3) multiplyTile<3, kVectors>(product, row, fetchedBytes);
  for (; row < product.rows; ++row) multiplyTile<1, kVectors>(product, row, fetchedBytes);
}

template <int kVectors>
void multiplyUpTo(const PanelProduct& product) {
  if constexpr (kVectors > 1) {
    if (product.width < kVectors * kLanes) return multiplyUpTo<kVectors - 1>(product);
  }
  multiplyRows<kVectors>(product);
}

PanelKernel findKernel() { return {multiplyUpTo<kPanelVectors>, kLanes, kPanelVectors * kLanes}; }

}  // namespace
}  // namespace opnum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
opnum::PanelKernel opnum::panelKernel() { return OPNUM_FOR_CURRENT_TARGET(findKernel)(); }
#endif
