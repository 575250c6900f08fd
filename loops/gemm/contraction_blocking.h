// Chooses which operands of a product are packed, and how it is cut into units for threads. These
// choices follow the shape and the cache, and change no result.
#pragma once

#include "loops/gemm/packed_weights.h"
#include "loops/gemm/product_shape.h"
#include "loops/runtime/prefetch.h"

namespace opnum {

// The sizes on which the blocking and the driver must agree.
namespace contraction {

inline constexpr int64_t kUnitRows = 96;
// A unit that packs its own part of y needs more rows to repay that. No unit has more.
inline constexpr int64_t kPackingUnitRows = 1056;
inline constexpr int64_t kRowGranule = 12;
// Packed, x is strips of a few rows by the depth. This is one step along a strip.
inline constexpr int64_t kStripBytes = 48;
// The extra line keeps the strips in different cache sets.
inline constexpr int64_t kStripStep = (kContractionDepth * kStripBytes) + kCacheLine;
// Up to this many rows do not repay packing y.
inline constexpr int64_t kFewRows = 8;
// The hardware prefetcher follows only so many rows of y at once.
inline constexpr int64_t kStreamedRows = 12;

}  // namespace contraction

// A unit is a rectangle of one matrix of z, which one worker computes.
struct ContractionUnits {
  int64_t rows;
  int64_t vectors;  // its width
  int64_t down;     // how many units cover a matrix, each way
  int64_t across;
  int64_t packedDepth;  // how much of y a worker packs at once
  int64_t yBytes;       // a worker's scratch memory for each operand
  int64_t xBytes;
  int64_t zBytes;
};

class ContractionBlocking {
 public:
  // The shape and the packing must outlive it.
  ContractionBlocking(const ProductShape& shape, const Packing& packing, bool hasPackedCopy);

  [[nodiscard]] ContractionUnits unitsFor(int threads) const;

  // Whether threads take parts of the depth instead, each of which gives a partial matrix.
  [[nodiscard]] bool shouldShareDepth(int threads) const;
  [[nodiscard]] int64_t partialsAtOnce(int threads) const;
  [[nodiscard]] int64_t matrixBytes() const {
    return shape_.rows.length * shape_.columns.size * size_;
  }

  // At most one of these three holds. With none, the kernel reads y where it is.
  bool isYPacked;  // before the run: y is given as panels, or has a packed copy
  bool packsY;     // each worker packs the part that it needs
  bool streamsY;   // a large y is read where it is, kStreamedRows at a time

  bool readsYOnce;  // a large packed y meets few rows, so each panel prefetches the next
  bool packsX;
  double nanoseconds;  // an estimate, for one thread

 private:
  [[nodiscard]] ContractionUnits wideUnitsFor(int threads) const;

  const ProductShape& shape_;
  const Packing& packing_;
  int64_t size_;
};

// Few columns leave lanes idle. If x's rows lie side by side, those fill them instead.
bool isBetterTransposed(const ProductShape& shape);

}  // namespace opnum
