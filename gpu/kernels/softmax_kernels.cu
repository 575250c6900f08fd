// Softmax in three passes, of which only the first should miss the cache.

#include "gpu/drivers/line_kernel.h"
#include "gpu/kernels/pack.cuh"

namespace opnum::gpu {
namespace {

// One thread's column of a line, in pieces of up to kSoftmaxRows rows. An incomplete last row is a
// piece by itself. The warps of a team take turns, so each element has one thread in all passes.
template <class T>
class Column {
 public:
  OPNUM_DEVICE explicit Column(const SoftmaxArguments& arguments)
      : lines_(arguments.lines), width_(arguments.isSideBySide ? 1 : kWarpSize) {
    const unsigned lane = threadIdx.x % kWarpSize;
    const uint64_t team = (uint64_t{blockIdx.x} * (blockDim.x / kWarpSize / arguments.teamWarps)) +
                          (threadIdx.x / kWarpSize / arguments.teamWarps);
    const uint64_t line = arguments.isSideBySide ? (team * kWarpSize) + lane : team;
    first_ = arguments.isSideBySide ? 0 : lane;
    wholeRows_ = arguments.isSideBySide ? lines_.length : lines_.length / kWarpSize;
    isActive_ = line < lines_.starts.length();
    if (isActive_) lines_.starts.advance(start_, line);
  }

  [[nodiscard]] OPNUM_DEVICE int64_t pieces() const {
    return wholePieces() + (wholeRows_ * width_ < lines_.length ? 1 : 0);
  }

  // Calls visit(x, address in z) for each element of the piece, in order.
  template <class Visit>
  OPNUM_DEVICE void forEachIn(int64_t piece, const Visit& visit) const {
    constexpr int kBatch = 8;
    const bool isTail = piece == wholePieces();
    const int64_t firstRow = isTail ? wholeRows_ : piece * kSoftmaxRows;
    const int64_t position = first_ + (firstRow * width_);
    if (!isActive_ || position >= lines_.length) return;
    const int rows =
        isTail ? 1 : static_cast<int>(std::min<int64_t>(+kSoftmaxRows, wholeRows_ - firstRow));
#pragma unroll 1
    for (int row = 0; row < rows; row += kBatch) {
      const int64_t at = position + (row * width_);
      const auto batch = loadSpaced<T, kBatch>(lines_.x.data + start_.of[1] + (at * lines_.xStep),
                                               width_ * lines_.xStep, rows - row, lines_.x.dtype);
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        if (row + i < rows)
          visit(Scalar<T>(batch.items[i]),
                lines_.z.data + start_.of[0] + ((at + (i * width_)) * lines_.zStep));
      }
    }
  }

 private:
  [[nodiscard]] OPNUM_DEVICE int64_t wholePieces() const {
    return (wholeRows_ + kSoftmaxRows - 1) / kSoftmaxRows;
  }

  const Lines& lines_;
  int64_t width_;
  int64_t first_;
  int64_t wholeRows_;
  Offsets<2> start_{};
  bool isActive_;
};

// Joins what this lane has in each warp of its team to `total`, in the warps' order.
template <class T, class Join>
OPNUM_DEVICE Scalar<T> joinWarps(Scalar<T> total, Scalar<T> own, int teamWarps, const Join& join) {
  __shared__ T posted[kMostLineThreads];
  if (teamWarps == 1) return join(total, own);
  posted[threadIdx.x] = own.value;
  __syncthreads();
  const unsigned first = threadIdx.x & ~((teamWarps - 1) * kWarpSize);
  for (int warp = 0; warp < teamWarps; ++warp)
    total = join(total, Scalar<T>(posted[first + (warp * kWarpSize)]));
  __syncthreads();
  return total;
}

// The join commutes, so every lane gets what halving the columns would leave in the first.
template <class T, class Join>
OPNUM_DEVICE Scalar<T> joinLanes(Scalar<T> own, const Join& join) {
#pragma unroll
  for (int half = kWarpSize / 2; half > 0; half /= 2)
    own = join(own, Scalar<T>(__shfl_xor_sync(~0U, own.value, half)));
  return own;
}

template <class T, bool kIsLog>
OPNUM_KERNEL(kMostLineThreads)
softmax(OPNUM_ARGUMENTS(SoftmaxArguments)) {
  using V = Scalar<T>;
  const auto larger = [](V a, V b) { return max(b, a); };
  const auto plus = [](V a, V b) { return a + b; };
  const Column<T> column(arguments);
  const int warps = arguments.teamWarps;
  const int warp = (threadIdx.x / kWarpSize) & (warps - 1);
  const int64_t pieces = column.pieces();

  // A NaN is lost here, but the sum meets it again.
  V most = -kInfinity;
  for (int64_t piece = warp; piece < pieces; piece += warps)
    column.forEachIn(piece, [&](V x, std::byte* /*z*/) { most = larger(most, x); });
  most = joinWarps(most, most, warps, larger);
  if (!arguments.isSideBySide) most = joinLanes(most, larger);

  V total = 0;
  for (int64_t first = 0; first < pieces; first += warps) {
    V sum = 0;
    if (first + warp < pieces)
      column.forEachIn(first + warp, [&](V x, std::byte* /*z*/) { sum = sum + exp(x - most); });
    total = joinWarps(total, sum, warps, plus);
  }
  if (!arguments.isSideBySide) total = joinLanes(total, plus);

  V by = kIsLog ? log(total) : 1 / total;
  for (int64_t piece = warp; piece < pieces; piece += warps) {
    column.forEachIn(piece, [&](V x, std::byte* z) {
      store(z, arguments.lines.z.dtype, (kIsLog ? (x - most) - by : exp(x - most) * by).value);
    });
  }
}

}  // namespace

Kernel<SoftmaxArguments> softmaxKernel(bool isLog, DType computeType) {
  return selectByDType<rules::Float>(computeType, [&]<class T>(T) -> Kernel<SoftmaxArguments> {
    if (isLog) return softmax<T, true>;
    return softmax<T, false>;
  });
}

}  // namespace opnum::gpu
