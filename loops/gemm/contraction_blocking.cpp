#include "loops/gemm/contraction_blocking.h"

#include <algorithm>
#include <bit>

#include "loops/runtime/memory.h"

namespace opnum {
namespace {

using namespace contraction;

constexpr int64_t kVectorGranule = 8;
constexpr int64_t kLeastFetchedBytes = 128 << 10;
constexpr int64_t kStreamedRowBytes = 32 << 10;

bool hasTransposedX(const ProductShape& shape) {
  return shape.rows.only() != nullptr && shape.depth.only() != nullptr &&
         shape.rows.only()->x == sizeOf(shape.dtype) && shape.depth.only()->x > kCacheLine;
}

}  // namespace

bool isBetterTransposed(const ProductShape& shape) {
  const int64_t bytes = shape.columns.size * sizeOf(shape.dtype);
  return hasTransposedX(shape) && shape.depth.length >= 16 && shape.columns.size > 1 &&
         bytes < 4 * kCacheLine && bytes % kCacheLine != 0 &&
         shape.rows.length >= 8 * shape.columns.size;
}

ContractionBlocking::ContractionBlocking(const ProductShape& shape, const Packing& packing,
                                         bool hasPackedCopy)
    : shape_(shape), packing_(packing), size_(sizeOf(shape.dtype)) {
  const int64_t rows = shape.rows.length;
  const int64_t depth = shape.depth.length;
  const int64_t vectors = packing.vectors.count();
  isYPacked = hasPackedCopy || (shape.hasPanels && !shape.halves);
  packsY = !isYPacked && (rows > kFewRows || shape.columns.y != size_ ||
                          shape.columns.size < packing.kernel.lanes || shape.halves);
  streamsY = !isYPacked && !packsY && !shape.isTransposed && depth > kStreamedRows &&
             shape.yDepthStep >= 2048 &&
             shape.batches.length * depth * shape.columns.size > coreCacheBytes() * 16 / size_;
  // Far-apart lines of x would fight over cache sets each time that they are read again.
  packsX = hasTransposedX(shape) && shape.depth.only()->x > 8 * kCacheLine && depth > 32 &&
           vectors > packing.kernel.panelVectors;
  readsYOnce = isYPacked && !packsX && rows >= 4 && rows <= kUnitRows &&
               packing.bytes(depth, vectors) >= kLeastFetchedBytes;

  // Fewer than 4 rows wait for y as long as 4 would compute.
  const double allRows =
      static_cast<double>(shape.batches.length) * static_cast<double>(std::max<int64_t>(rows, 4));
  nanoseconds = allRows * static_cast<double>(depth + 4) * static_cast<double>(vectors) / 6;
}

// With a small result, threads that shared its rows would each read all of y.
bool ContractionBlocking::shouldShareDepth(int threads) const {
  constexpr int64_t kSmallSide = 256;
  return threads > 1 && shape_.batches.length == 1 && !shape_.isTransposed && !isYPacked &&
         shape_.depth.length >= 2 * threads * kContractionDepth &&
         shape_.rows.length <= kSmallSide && shape_.columns.size <= kSmallSide;
}

int64_t ContractionBlocking::partialsAtOnce(int threads) const {
  constexpr int64_t kBytesForEachThread = 512 << 10;
  return std::min(threads * std::max<int64_t>(kBytesForEachThread / matrixBytes(), 2),
                  divideUp(shape_.depth.length, kContractionDepth));
}

ContractionUnits ContractionBlocking::unitsFor(int threads) const {
  const int64_t rows = shape_.rows.length;
  const int64_t depth = shape_.depth.length;
  const int64_t vectors = packing_.vectors.count();
  if (readsYOnce) return wideUnitsFor(threads);
  const int64_t wanted =
      threads == 1 ? 1 : divideUp((rows > 4 && !streamsY ? 4 : 1) * threads, shape_.batches.length);
  // A unit's width, in bytes of a row of z, such that its part of y stays in the L2 cache.
  const int64_t unitBytes =
      std::max<int64_t>(std::bit_floor<uint64_t>(coreCacheBytes() / 3 /
                                                 std::clamp<int64_t>(depth, 32, kContractionDepth)),
                        512);
  int64_t across = rows <= 4 && !packsY && !shape_.isTransposed
                       ? 1
                       : divideUp(shape_.columns.size * size_, unitBytes);
  if (streamsY) across = divideUp(shape_.columns.size * size_, kStreamedRowBytes);
  // If the whole depth fits that cache, a worker packs it once for many short units.
  const bool keepsY = packsY && rows > 4 * kUnitRows &&
                      packing_.bytes(depth, divideUp(vectors, across)) <= coreCacheBytes() / 2;
  // A narrow product waits for x, which then comes in longer runs.
  const int64_t shortRows = vectors == 1 && depth > kContractionDepth ? kUnitRows / 4 : kUnitRows;
  int64_t down = divideUp(rows, packsY && !keepsY ? kPackingUnitRows : shortRows);
  across = std::max(across, std::min(divideUp(wanted, down), divideUp(vectors, kVectorGranule)));
  // Each further cut of the rows packs y again.
  const int64_t needed =
      packsY && !keepsY && rows < 4 * kUnitRows ? divideUp(threads, shape_.batches.length) : wanted;
  ContractionUnits units{};
  units.vectors = roundUp(divideUp(vectors, across), kVectorGranule);
  // A last unit that is much narrower than the others does not count.
  down = std::max(down, divideUp(needed, std::max<int64_t>(
                                             (vectors + (units.vectors / 4)) / units.vectors, 1)));
  units.rows = roundUp(divideUp(rows, down), rows > 48 * down ? kRowGranule : 4);
  units.down = divideUp(rows, units.rows);
  // A lone last vector joins the unit before it.
  units.across = std::max<int64_t>(divideUp(vectors - 1, units.vectors), 1);
  units.packedDepth = keepsY ? depth : std::min(depth, kContractionDepth);
  const int64_t widest = std::min(units.vectors + 1, vectors);
  if (packsY) units.yBytes = roundUp(packing_.bytes(units.packedDepth, widest), kCacheLine);
  if (shape_.halves && !shape_.hasPanels) units.yBytes *= 2;
  if (packsX) units.xBytes = kUnitRows * size_ / kStripBytes * kStripStep;
  if (shape_.isTransposed || streamsY)
    units.zBytes =
        units.rows * (roundUp(widest * packing_.kernel.lanes * size_, kCacheLine) + kCacheLine);
  return units;
}

// The units are few and wide, since the start of each is not fetched ahead.
ContractionUnits ContractionBlocking::wideUnitsFor(int threads) const {
  constexpr int64_t kLeastPanels = 6;
  const int64_t vectors = packing_.vectors.count();
  const int64_t panels = divideUp(vectors, packing_.kernel.panelVectors);
  const int64_t each =
      threads == 1 ? 1 : std::clamp<int64_t>(panels / threads / kLeastPanels, 1, 4);
  ContractionUnits units{};
  units.vectors = divideUp(panels, threads * each) * packing_.kernel.panelVectors;
  units.across = std::max<int64_t>(divideUp(vectors - 1, units.vectors), 1);
  units.down = panels < threads && shape_.rows.length >= 2 * kRowGranule ? 2 : 1;
  units.rows = divideUp(shape_.rows.length, units.down);
  return units;
}

}  // namespace opnum
