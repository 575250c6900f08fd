// A layer's ending, applied to a tile of float32 sums, each of which then goes to its column of its
// row of z.

#include "loops/gemm/ending-inl.h"

template <class Lane, int kRows, int kVectors>
struct EndedTile {
  Lane sums[kRows][kVectors];
  std::byte* zRows[kRows];
  int64_t columns[kVectors];

  // For an ending that does not quantise.
  OPNUM_INLINE void endAndStore(const BoundEnding& ending) {
    for (int i = 0; i < ending.stageCount; ++i) applyUsual(ending.stages[i]);
    storeFloats();
  }

  // For any. It is a call, so that the many kernels that end here stay short.
  OPNUM_OUTLINE static void quantiseAndStore(const BoundEnding& ending, bool storesBytes,
                                             const EndedTile& given) {
    EndedTile tile = given.copy();
    for (int i = 0; i < ending.stageCount; ++i) tile.applyAny(ending.stages[i]);
    if (!storesBytes) return tile.storeFloats();
    tile.forEachSum([&](Lane sum, int64_t row, int64_t column) OPNUM_INLINE_LAMBDA {
      storeLowBytes(reinterpret_cast<uint8_t*>(tile.zRows[row] + column), sum);
    });
  }

  // Element by element, which lets the sums of both stay in registers.
  [[nodiscard]] OPNUM_INLINE EndedTile copy() const {
    EndedTile other;
    unrolled<kRows * kVectors>([&](int i) OPNUM_INLINE_LAMBDA {
      other.sums[i / kVectors][i % kVectors] = sums[i / kVectors][i % kVectors];
    });
    unrolled<kRows>([&](int i) OPNUM_INLINE_LAMBDA { other.zRows[i] = zRows[i]; });
    unrolled<kVectors>([&](int i) OPNUM_INLINE_LAMBDA { other.columns[i] = columns[i]; });
    return other;
  }

  template <class Visit>
  OPNUM_INLINE void forEachSum(const Visit& visit) {
    unrolled<kRows * kVectors>([&](int i) OPNUM_INLINE_LAMBDA {
      visit(sums[i / kVectors][i % kVectors], i / kVectors, columns[i % kVectors]);
    });
  }

 private:
  OPNUM_INLINE void storeFloats() {
    forEachSum([&](Lane sum, int64_t row, int64_t column) OPNUM_INLINE_LAMBDA {
      Access<Lane>::store(reinterpret_cast<float*>(zRows[row]) + column, sum);
    });
  }

  OPNUM_INLINE void applyUsual(const BoundEnding::Stage& stage) {
    applyStage<float, Lane>(
        stage, [&](const auto& visit) OPNUM_INLINE_LAMBDA { forEachSum(visit); },
        [](const std::byte* row, int64_t column) OPNUM_INLINE_LAMBDA {
          return Access<Lane>::load(reinterpret_cast<const float*>(row) + column);
        },
        [&](int64_t row) OPNUM_INLINE_LAMBDA { return zRows[row]; });
  }

  OPNUM_INLINE void applyAny(const BoundEnding::Stage& stage) {
    using enum ProductEnding::Op;
    const Lane number = static_cast<float>(stage.number);
    const auto change = [&](const auto& op) OPNUM_INLINE_LAMBDA {
      forEachSum([&](Lane& sum, auto...) OPNUM_INLINE_LAMBDA { sum = op(sum); });
    };
    if (stage.op == kAdd && !stage.hasArray) {
      change([&](Lane sum) OPNUM_INLINE_LAMBDA { return sum + number; });
    } else if (stage.op == kDivide) {
      change([&](Lane sum) OPNUM_INLINE_LAMBDA { return sum / number; });
    } else if (stage.op == kRound) {
      change([&](Lane sum) OPNUM_INLINE_LAMBDA { return rint(sum); });
    } else if (stage.op == kCastToUint8 || stage.op == kCastToInt8) {
      const Lane least = stage.op == kCastToInt8 ? -128.0F : 0.0F;
      const Lane most = least + Lane(255.0F);
      // As a cast does, it saturates, and gives 0 for NaN and for -0.
      change([&](Lane sum) OPNUM_INLINE_LAMBDA {
        return select(isNan(sum), Lane(0.0F), trunc(min(max(sum, least), most)) + Lane(0.0F));
      });
    } else {
      applyUsual(stage);
    }
  }

  OPNUM_INLINE static void storeLowBytes(uint8_t* to, Lane whole) {
    if constexpr (Access<Lane>::kCount == 1) {
      *to = static_cast<uint8_t>(static_cast<int32_t>(whole.value));
    } else {
#if OPNUM_HAS_VECTORS
      const hn::Rebind<uint8_t, typename Lane::Tag> bytes;
      const auto words = hn::ConvertTo(hn::RebindToSigned<typename Lane::Tag>(), whole.parts[0]);
      hn::StoreU(
          hn::TruncateTo(bytes, hn::BitCast(hn::RebindToUnsigned<typename Lane::Tag>(), words)),
          bytes, to);
#endif
    }
  }
};
