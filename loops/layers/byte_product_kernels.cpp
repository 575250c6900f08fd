// Kernels of int8 products. Each lane adds up the products of four bytes at a time.

#include "loops/layers/byte_product_kernel.h"
#include "loops/simd/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/layers/byte_product_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opnum::HWY_NAMESPACE {
namespace {

#include "loops/simd/vocabulary-inl.h"

#include "loops/simd/access-inl.h"

#include "loops/layers/float_lanes-inl.h"

#include "loops/layers/ending-inl.h"

#if OPNUM_HAS_VECTORS
using Words = hn::Vec<hn::ScalableTag<int32_t>>;
constexpr hn::ScalableTag<int32_t> kWords;

OPNUM_INLINE Words loadWords(const void* from) {
  return hn::BitCast(kWords,
                     hn::LoadU(hn::ScalableTag<uint8_t>(), static_cast<const uint8_t*>(from)));
}
OPNUM_INLINE void storeWords(int32_t* to, Words words) { hn::StoreU(words, kWords, to); }
OPNUM_INLINE Words splatWord(int32_t word) { return hn::Set(kWords, word); }
OPNUM_INLINE Words addProduct(Words sum, Words a, Words b) { return hn::Add(sum, hn::Mul(a, b)); }
OPNUM_INLINE V toFloats(Words words) { return V::of(hn::ConvertTo(V::Tag(), words)); }

// Without an instruction for four bytes, the even and the odd ones are widened apart. x86's
// vpmaddubsw would be quicker, but it saturates.
struct WidenedBytes {
  static constexpr int kRows = 4;
  static constexpr int kVectors = kSums / 6;
  using Halves = hn::Vec<hn::ScalableTag<int16_t>>;

  struct Bytes {
    Halves even;
    Halves odd;
  };

  OPNUM_INLINE static Bytes ofSigned(Words words) {
    const Halves pairs = hn::BitCast(hn::ScalableTag<int16_t>(), words);
    return {hn::ShiftRight<8>(hn::ShiftLeft<8>(pairs)), hn::ShiftRight<8>(pairs)};
  }

  OPNUM_INLINE static Bytes ofUnsigned(Words words) {
    const hn::ScalableTag<int16_t> tag;
    const auto pairs = hn::BitCast(hn::ScalableTag<uint16_t>(), words);
    return {hn::And(hn::BitCast(tag, pairs), hn::Set(tag, 0xFF)),
            hn::BitCast(tag, hn::ShiftRight<8>(pairs))};
  }

  OPNUM_INLINE static Words addPairs(Words sum, Halves x, Halves y) {
#if HWY_ARCH_ARM
    // Each product fits 16 bits.
    return Words(vpadalq_s16(sum.raw, vmulq_s16(x.raw, y.raw)));
#elif HWY_TARGET == HWY_AVX3
    return hn::Add(sum, Words{_mm512_madd_epi16(x.raw, y.raw)});
#else
    return hn::Add(sum, Words{_mm256_madd_epi16(x.raw, y.raw)});
#endif
  }

  OPNUM_INLINE static Words add(Words sum, Bytes x, Bytes y) {
    return addPairs(addPairs(sum, x.even, y.even), x.odd, y.odd);
  }
};
#else
using Words = uint32_t;

OPNUM_INLINE Words loadWords(const void* from) {
  Words words;
  std::memcpy(&words, from, sizeof(words));
  return words;
}
OPNUM_INLINE void storeWords(int32_t* to, Words words) { *to = static_cast<int32_t>(words); }
OPNUM_INLINE Words splatWord(int32_t word) { return static_cast<Words>(word); }
OPNUM_INLINE Words addProduct(Words sum, Words a, Words b) { return sum + (a * b); }
OPNUM_INLINE V toFloats(Words words) { return static_cast<int32_t>(words); }

struct WidenedBytes {
  static constexpr int kRows = 2;
  static constexpr int kVectors = 2;
  using Bytes = Words;

  OPNUM_INLINE static Bytes ofSigned(Words words) { return words; }
  OPNUM_INLINE static Bytes ofUnsigned(Words words) { return words; }
  OPNUM_INLINE static Words add(Words sum, Bytes x, Bytes y) {
    for (int shift = 0; shift < 32; shift += 8)
      sum += static_cast<uint8_t>(x >> shift) * static_cast<int8_t>(y >> shift);
    return sum;
  }
};
#endif

#if OPNUM_HAS_VECTORS && HWY_ARCH_X86
// In assembly, since the target that this is compiled for does not promise it.
struct Vnni {
  static constexpr int kRows = 6;
  static constexpr int kVectors = kSums / 6;
  using Bytes = Words;

  OPNUM_INLINE static Bytes ofSigned(Words words) { return words; }
  OPNUM_INLINE static Bytes ofUnsigned(Words words) { return words; }
  OPNUM_INLINE static Words add(Words sum, Bytes x, Bytes y) {
#if HWY_TARGET == HWY_AVX3
    asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(x.raw), "v"(y.raw));
#else
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum.raw) : "x"(x.raw), "x"(y.raw));
#endif
    return sum;
  }

  // With AVX-512 at hand, AVX2 is chosen only to see what older processors do.
  static bool isAvailable() {
    if (HWY_TARGET == HWY_AVX3) return __builtin_cpu_supports("avx512vnni");
    return __builtin_cpu_supports("avxvnni") && !__builtin_cpu_supports("avx512f");
  }
};
#endif

// The last vector steps back to fit.
template <class Dots, int kRows, int kVectors>
OPNUM_OUTLINE void multiplyTile(const ByteBlock& block, int64_t firstRow, int64_t firstColumn) {
  Words sums[kRows][kVectors];
  const std::byte* x[kRows];
  const int64_t lastColumn =
      std::min(firstColumn + ((kVectors - 1) * kLanes), block.columns - kLanes);
  const auto columnOf = [&](int i) OPNUM_INLINE_LAMBDA {
    return i + 1 < kVectors ? firstColumn + (i * kLanes) : lastColumn;
  };
  const auto forEachSum = [&](const auto& visit) OPNUM_INLINE_LAMBDA {
    unrolled<kRows * kVectors>([&](int i) OPNUM_INLINE_LAMBDA {
      visit(sums[i / kVectors][i % kVectors], i / kVectors, i % kVectors);
    });
  };
  unrolled<kRows>([&](int row) OPNUM_INLINE_LAMBDA { x[row] = block.xRows[firstRow + row]; });
  forEachSum([&](Words& sum, int /*row*/, int i)
                 OPNUM_INLINE_LAMBDA { sum = loadWords(block.offsets + columnOf(i)); });
  const std::byte* y = block.panel + (4 * firstColumn);
  // One loop, since with two the compiler moves the sums between registers.
  int64_t k = 0;
  int64_t endOfRun = block.runLength;
  const int64_t runStep = block.runStep;
  const int64_t gap = runStep - block.runLength;
  for (const std::byte* end = y + (block.runs * block.runLength * kWidestPanel); y < end;
       y += 4 * kWidestPanel) {
    prefetch(y, 32 * kWidestPanel, 4 * kVectors * kLanes);
    Words factors[kVectors];
    unrolled<kVectors>([&](int i) OPNUM_INLINE_LAMBDA {
      factors[i] = loadWords(y + (4 * (columnOf(i) - firstColumn)));
    });
    unrolled<kRows>([&](int row) OPNUM_INLINE_LAMBDA {
      int32_t word = 0;
      std::memcpy(&word, x[row] + k, sizeof(word));
      const typename Dots::Bytes bytes = Dots::ofUnsigned(splatWord(word));
      unrolled<kVectors>([&](int i) OPNUM_INLINE_LAMBDA {
        sums[row][i] = Dots::add(sums[row][i], bytes, Dots::ofSigned(factors[i]));
      });
    });
    k += 4;
    if (k == endOfRun) {
      k += gap;
      endOfRun += runStep;
    }
  }
  if (block.rowFactors != nullptr) {
    forEachSum([&](Words& sum, int row, int i) OPNUM_INLINE_LAMBDA {
      sum = addProduct(sum, splatWord(block.rowSums[firstRow + row]),
                       loadWords(block.rowFactors + columnOf(i)));
    });
  }
  using Tile = EndedTile<V, kRows, kVectors>;
  Tile tile;
  unrolled<kRows>([&](int row)
                      OPNUM_INLINE_LAMBDA { tile.zRows[row] = block.zRows[firstRow + row]; });
  unrolled<kVectors>(
      [&](int i) OPNUM_INLINE_LAMBDA { tile.columns[i] = block.firstColumn + columnOf(i); });
  if (block.ending == nullptr) {
    return forEachSum([&](Words sum, int row, int i) OPNUM_INLINE_LAMBDA {
      storeWords(reinterpret_cast<int32_t*>(tile.zRows[row]) + tile.columns[i], sum);
    });
  }
  forEachSum([&](Words sum, int row, int i)
                 OPNUM_INLINE_LAMBDA { tile.sums[row][i] = toFloats(sum); });
  Tile::quantiseAndStore(*block.ending, block.storesBytes, tile);
}

// The columns from that one on, in tiles as wide as will be filled.
template <class Dots, int kVectors = Dots::kVectors>
void multiplyColumns(const ByteBlock& block, int64_t column) {
  for (; column + ((kVectors - 1) * kLanes) < block.columns; column += kVectors * kLanes) {
    int64_t row = 0;
    for (; row + Dots::kRows <= block.rows; row += Dots::kRows)
      multiplyTile<Dots, Dots::kRows, kVectors>(block, row, column);
    if constexpr (kVectors == Dots::kVectors) {
      for (; row + 2 <= block.rows; row += 2) multiplyTile<Dots, 2, kVectors>(block, row, column);
    }
    for (; row < block.rows; ++row) multiplyTile<Dots, 1, kVectors>(block, row, column);
  }
  if constexpr (kVectors > 1) multiplyColumns<Dots, kVectors / 2>(block, column);
}

// Less than a vector of them is ended one by one.
template <class Dots>
void multiplyFewColumns(const ByteBlock& block) {
  std::array<std::array<int32_t, kLanes>, ByteBlock::kMostRows> sums;
  std::array<std::byte*, ByteBlock::kMostRows> rows;
  for (int64_t row = 0; row < block.rows; ++row)
    rows[row] = reinterpret_cast<std::byte*>(sums[row].data());
  ByteBlock apart = block;
  apart.zRows = rows.data();
  apart.firstColumn = 0;
  apart.columns = kLanes;
  apart.ending = nullptr;
  multiplyColumns<Dots, 1>(apart, 0);
  using Tile = EndedTile<Scalar<float>, 1, 1>;
  for (int64_t row = 0; row < block.rows; ++row) {
    for (int64_t i = 0; i < block.columns; ++i) {
      const int64_t column = block.firstColumn + i;
      if (block.ending == nullptr) {
        reinterpret_cast<int32_t*>(block.zRows[row])[column] = sums[row][i];
      } else {
        const Tile tile{{{static_cast<float>(sums[row][i])}}, {block.zRows[row]}, {column}};
        Tile::quantiseAndStore(*block.ending, block.storesBytes, tile);
      }
    }
  }
}

template <class Dots>
void multiply(const ByteBlock& block) {
  block.columns < kLanes ? multiplyFewColumns<Dots>(block) : multiplyColumns<Dots>(block, 0);
}

ByteProductKernel findKernel() {
#if OPNUM_HAS_VECTORS && HWY_ARCH_X86
  if (Vnni::isAvailable()) return multiply<Vnni>;
#endif
  return multiply<WidenedBytes>;
}

}  // namespace
}  // namespace opnum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
opnum::ByteProductKernel opnum::byteProductKernel() {
  return OPNUM_FOR_CURRENT_TARGET(findKernel)();
}
#endif
