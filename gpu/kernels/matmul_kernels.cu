#include "gpu/drivers/matmul_kernel.h"
#include "gpu/drivers/transform_kernel.h"
#include "gpu/kernels/pack.cuh"

namespace opnum::gpu {
namespace {

// A block is kSide by kSide threads, each with kShare by kShare elements of the tile.
constexpr int kSide = 16;
constexpr int kShare = kProductTile / kSide;
static_assert(kSide * kSide == kBlockThreads);

template <class V>
OPNUM_DEVICE V multiplyAdd(V x, V y, V sum) {
  if constexpr (Floating<V>) {
    return fma(x, y, sum);
  } else {
    return (x * y) + sum;
  }
}

struct Piece {
  uint64_t batch;
  uint64_t row;
  int64_t column;

  OPNUM_DEVICE Piece(const ProductArguments& arguments, uint64_t number, int side) {
    const uint64_t band = arguments.columnPieces.quotient(number);
    batch = arguments.rowPieces.quotient(band);
    row = (band - (batch * arguments.rowPieces.value())) * side;
    column = static_cast<int64_t>(number - (band * arguments.columnPieces.value())) * side;
  }
};

template <class T>
OPNUM_KERNEL(kBlockThreads)
multiplyTiles(OPNUM_ARGUMENTS(ProductArguments)) {
  using V = LaneOf<T>;
  __shared__ T xTile[kProductTile][kSide + 1];
  __shared__ T yTile[kSide][kProductTile];
  const Piece tile(arguments, blockIdx.x, kProductTile);
  const Offsets<3> start = arguments.batch.offsetsAt(tile.batch);
  const int across = threadIdx.x % kSide;
  const int down = threadIdx.x / kSide;
  const uint64_t depth = arguments.depth.length();
  const auto hasRow = [&](int i) {
    return tile.row + down + (i * kSide) < arguments.rows.length();
  };
  const auto columnOf = [&](int j) { return tile.column + across + (j * kSide); };
  Offsets<2> rows[kShare];
#pragma unroll
  for (int i = 0; i < kShare; ++i)
    rows[i] = arguments.rows.offsetsAt(hasRow(i) ? tile.row + down + (i * kSide) : 0);

  V sums[kShare][kShare] = {};
  for (uint64_t first = 0; first < depth; first += kSide) {
    const bool xHasDepth = first + across < depth;
    const std::byte* x =
        arguments.x + start.of[1] + arguments.depth.offsetsAt(xHasDepth ? first + across : 0).of[0];
    const std::byte* y =
        arguments.y + start.of[2] + (static_cast<int64_t>(first + down) * arguments.yDepthStep);
#pragma unroll
    for (int i = 0; i < kShare; ++i) {
      xTile[down + (i * kSide)][across] =
          xHasDepth && hasRow(i) ? *global<T>(x + rows[i].of[1]) : T{};
      yTile[down][across + (i * kSide)] =
          first + down < depth && columnOf(i) < arguments.columns
              ? *global<T>(y + (columnOf(i) * arguments.yColumnStep))
              : T{};
    }
    __syncthreads();
#pragma unroll 4
    for (int k = 0; k < kSide; ++k) {
#pragma unroll
      for (int i = 0; i < kShare; ++i) {
#pragma unroll
        for (int j = 0; j < kShare; ++j)
          sums[i][j] = multiplyAdd(toLane(xTile[down + (i * kSide)][k]),
                                   toLane(yTile[k][across + (j * kSide)]), sums[i][j]);
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < kShare; ++i) {
#pragma unroll
    for (int j = 0; j < kShare; ++j) {
      if (hasRow(i) && columnOf(j) < arguments.columns)
        *global<T>(arguments.z + start.of[0] + rows[i].of[0] + (columnOf(j) * sizeof(T))) =
            fromLane<T>(sums[i][j]);
    }
  }
}

template <class T>
OPNUM_KERNEL(kBlockThreads)
multiplyElements(OPNUM_ARGUMENTS(ProductArguments)) {
  const Piece element(arguments, threadNumber(), 1);
  if (element.batch >= arguments.batch.length()) return;
  const Offsets<3> start = arguments.batch.offsetsAt(element.batch);
  const Offsets<2> row = arguments.rows.offsetsAt(element.row);
  const std::byte* x = arguments.x + start.of[1] + row.of[1];
  const std::byte* y = arguments.y + start.of[2] + (element.column * arguments.yColumnStep);
  LaneOf<T> sum = 0;
  for (uint64_t k = 0; k < arguments.depth.length(); ++k, y += arguments.yDepthStep)
    sum = multiplyAdd(toLane(*global<T>(x + arguments.depth.offsetsAt(k).of[0])),
                      toLane(*global<T>(y)), sum);
  *global<T>(arguments.z + start.of[0] + row.of[0] + (element.column * sizeof(T))) =
      fromLane<T>(sum);
}

// Signs do not matter to wrapping arithmetic.
constexpr TypeRule kProductTypes{kUnsigned | kFloats | kComplexes};

}  // namespace

ProductKernel productKernel(DType dtype) {
  return selectByDType<kProductTypes>(
      contains(kIntegers, dtype) ? wordTypeOf(dtype) : dtype,
      []<class T>(T) { return ProductKernel{multiplyTiles<T>, multiplyElements<T>}; });
}

}  // namespace opnum::gpu
