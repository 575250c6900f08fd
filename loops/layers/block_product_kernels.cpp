// Kernels of products with weights that are quantised in blocks.

#include "loops/layers/block_product_kernel.h"
#include "loops/simd/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/layers/block_product_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opnum::HWY_NAMESPACE {
namespace {

#include "loops/simd/vocabulary-inl.h"

#include "loops/simd/access-inl.h"

#include "loops/layers/float_lanes-inl.h"

constexpr int64_t kHalfRun = BlockProduct::kRun / 2;
// A dot product has half a run of partial sums on every instruction set.
constexpr int kGroup = kHalfRun / kLanes;

// The bits of each byte from `kShift` on, under the mask.
template <int kShift, int kMask>
OPNUM_INLINE V codesAt(const uint8_t* bytes) {
#if OPNUM_HAS_VECTORS
  const hn::ScalableTag<int32_t> words;
  auto codes = hn::PromoteTo(words, hn::LoadU(hn::Rebind<uint8_t, decltype(words)>(), bytes));
  if constexpr (kShift > 0) codes = hn::ShiftRight<kShift>(codes);
  if constexpr (kShift == 0 && kMask < 255) codes = hn::And(codes, hn::Set(words, kMask));
  return V::of(hn::ConvertTo(V::Tag(), codes));
#else
  return (*bytes >> kShift) & kMask;
#endif
}

template <int kBits>
struct Blocks {
  // Calls visit(column, vector of its half run, place in the depth, weights).
  template <int kColumns, class Visit>
  OPNUM_INLINE static void forEachVector(const QuantisedColumns& columns, int64_t first,
                                         const Visit& visit) {
    const int64_t columnBytes = columns.blocks * columns.blockSize * kBits / 8;
    const uint8_t* codes = columns.codes + (first * columnBytes);
    for (int64_t block = 0, k = 0; block < columns.blocks; ++block) {
      V scales[kColumns];
      V zeros[kColumns];
      unrolled<kColumns>([&](int column) OPNUM_INLINE_LAMBDA {
        const int64_t place = ((first + column) * columns.blocks) + block;
        scales[column] = columns.scales[place];
        zeros[column] = kByteValues[columns.zeros[place]];
      });
      for (const int64_t end = k + columns.blockSize; k < end;
           k += BlockProduct::kRun, codes += 4 * kBits) {
        unrolled<kColumns * kGroup>([&](int each) OPNUM_INLINE_LAMBDA {
          const int column = each / kGroup;
          const int i = each % kGroup;
          const uint8_t* bytes = codes + (column * columnBytes) + (i * kLanes);
          const V low = kBits == 4 ? codesAt<0, 15>(bytes) : codesAt<0, 255>(bytes);
          const V high = kBits == 4 ? codesAt<4, 15>(bytes) : codesAt<0, 255>(bytes + kHalfRun);
          visit(column, i, k + (i * kLanes), (low - zeros[column]) * scales[column]);
          visit(column, i, k + kHalfRun + (i * kLanes), (high - zeros[column]) * scales[column]);
        });
        prefetch(codes, (2 * kColumns * columnBytes) + ((kColumns - 1) * k * kBits / 8),
                 4 * kBits * kColumns);
      }
    }
  }

  template <int kColumns>
  OPNUM_INLINE static void dotsOf(float* z, const float* x, const QuantisedColumns& columns,
                                  int64_t first) {
    V sums[kColumns][kGroup];
    unrolled<kColumns * kGroup>([&](int i)
                                    OPNUM_INLINE_LAMBDA { sums[i / kGroup][i % kGroup] = 0; });
    forEachVector<kColumns>(columns, first,
                            [&](int column, int i, int64_t k, V weights) OPNUM_INLINE_LAMBDA {
                              sums[column][i] = fma(weights, load(x + k), sums[column][i]);
                            });
    unrolled<kColumns>([&](int column) OPNUM_INLINE_LAMBDA {
      float parts[kHalfRun];
      unrolled<kGroup>([&](int i)
                           OPNUM_INLINE_LAMBDA { store(parts + (i * kLanes), sums[column][i]); });
      float quarters[4];
      for (int i = 0; i < 4; ++i)
        quarters[i] = (parts[i] + parts[i + 8]) + (parts[i + 4] + parts[i + 12]);
      z[first + column] = (quarters[0] + quarters[2]) + (quarters[1] + quarters[3]);
    });
  }

  static void dots(float* z, const float* x, const QuantisedColumns& given) {
    constexpr int kColumns = std::max(kSums / 6 / kGroup, 2);
    const QuantisedColumns columns = given;
    int64_t first = 0;
    for (; first + kColumns <= columns.count; first += kColumns)
      dotsOf<kColumns>(z, x, columns, first);
    for (; first < columns.count; ++first) dotsOf<1>(z, x, columns, first);
  }

  static void widen(float* to, int64_t rowStride, const QuantisedColumns& given) {
    const QuantisedColumns columns = given;
    for (int64_t first = 0; first < columns.count; ++first, to += rowStride)
      forEachVector<1>(columns, first,
                       [&](int /*column*/, int /*i*/, int64_t k, V weights)
                           OPNUM_INLINE_LAMBDA { store(to + k, weights); });
  }

  // A load from here spreads a zero point over the lanes in one instruction.
  static constexpr auto kByteValues = [] {
    std::array<float, 256> values{};
    for (int i = 0; i < 256; ++i) values[i] = static_cast<float>(i);
    return values;
  }();
};

BlockProductKernel findKernel(int bits) {
  return bits == 4 ? BlockProductKernel{Blocks<4>::dots, Blocks<4>::widen}
                   : BlockProductKernel{Blocks<8>::dots, Blocks<8>::widen};
}

}  // namespace
}  // namespace opnum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
opnum::BlockProductKernel opnum::blockProductKernel(int bits) {
  return OPNUM_FOR_CURRENT_TARGET(findKernel)(bits);
}
#endif
