// Running sums and products.

#include "gpu/drivers/line_kernel.h"
#include "gpu/kernels/pack.cuh"

namespace opnum::gpu {
namespace {

template <class T>
OPNUM_KERNEL(kMostLineThreads)
runningSum(OPNUM_ARGUMENTS(ScanArguments)) {
  using V = LaneOf<T>;
  __shared__ T runTotals[kMostLineThreads];
  const Lines& lines = arguments.lines;
  const unsigned runs = arguments.runs;
  const unsigned blockLines = blockDim.x / runs;
  const unsigned run = arguments.linesAreInner ? threadIdx.x / blockLines : threadIdx.x % runs;
  const unsigned ownLine = arguments.linesAreInner ? threadIdx.x % blockLines : threadIdx.x / runs;
  const bool isSplit = arguments.carries != nullptr;
  const auto tiles = static_cast<int64_t>(arguments.tiles.value());
  const uint64_t lineBlock = isSplit ? arguments.tiles.quotient(uint64_t{blockIdx.x}) : blockIdx.x;
  const auto firstTile = static_cast<int64_t>(isSplit ? blockIdx.x - (lineBlock * tiles) : 0);
  const uint64_t line = (lineBlock * blockLines) + ownLine;
  const bool isActive = line < lines.starts.length();
  const Offsets<2> start = lines.starts.offsetsAt(isActive ? line : 0);
  T* carry = isSplit && isActive
                 ? global<T>(arguments.carries + (((line * tiles) + firstTile) * sizeof(T)))
                 : nullptr;

  V outer = carry != nullptr && !arguments.writesCarries ? toLane(*carry) : V(0);
  for (int64_t tile = firstTile; tile < (isSplit ? firstTile + 1 : tiles); ++tile) {
    const int64_t position = (tile * kScanTile) + (run * kScanRun);
    const int64_t count = isActive ? lines.length - position : 0;
    auto values = loadSpaced<T, kScanRun>(lines.x.data + start.of[1] + (position * lines.xStep),
                                          lines.xStep, count, lines.x.dtype);
    V inner = 0;
#pragma unroll
    for (T& value : values.items) {
      inner = inner + toLane(value);
      value = fromLane<T>(inner);
    }
    runTotals[(run * blockLines) + ownLine] = fromLane<T>(inner);
    __syncthreads();
    V middle = 0;
    V tileTotal = 0;
    for (unsigned other = 0; other < runs; ++other) {
      if (other == run) middle = tileTotal;
      tileTotal = tileTotal + toLane(runTotals[(other * blockLines) + ownLine]);
    }
    __syncthreads();
    if (arguments.writesCarries) {
      if (carry != nullptr && run == 0) *carry = fromLane<T>(tileTotal);
      return;
    }
    V before = outer + middle;
#pragma unroll
    for (int i = 0; i < kScanRun; ++i) {
      V total = outer + (middle + toLane(values.items[i]));
      if (i < count)
        store(lines.z.data + start.of[0] + ((position + i) * lines.zStep), lines.z.dtype,
              fromLane<T>(arguments.isExclusive ? before : total));
      before = total;
    }
    outer = outer + tileTotal;
  }
}

template <class T, bool kMultiplies>
OPNUM_KERNEL(kBlockThreads)
plainScan(OPNUM_ARGUMENTS(ScanArguments)) {
  using V = LaneOf<T>;
  const Lines& lines = arguments.lines;
  const uint64_t line = threadNumber();
  if (line >= lines.starts.length()) return;
  const Offsets<2> start = lines.starts.offsetsAt(line);
  V total = kMultiplies ? 1 : 0;
  for (int64_t position = 0; position < lines.length; position += kScanRun) {
    const int64_t count = lines.length - position;
    const auto values = loadSpaced<T, kScanRun>(
        lines.x.data + start.of[1] + (position * lines.xStep), lines.xStep, count, lines.x.dtype);
#pragma unroll
    for (int i = 0; i < kScanRun; ++i) {
      V before = total;
      total = kMultiplies ? total * toLane(values.items[i]) : total + toLane(values.items[i]);
      if (i < count)
        store(lines.z.data + start.of[0] + ((position + i) * lines.zStep), lines.z.dtype,
              fromLane<T>(arguments.isExclusive ? before : total));
    }
  }
}

// ND4J's choice op sums its weights in float32 too.
constexpr TypeRule kPlainTypes{
    setOf(DType::INT64, DType::FLOAT32, DType::FLOAT64, DType::COMPLEX128)};

}  // namespace

Kernel<ScanArguments> runningSumKernel(DType computeType) {
  return selectByDType<rules::AllAccumulating>(
      computeType, []<class T>(T) -> Kernel<ScanArguments> { return runningSum<T>; });
}

Kernel<ScanArguments> plainScanKernel(bool multiplies, DType computeType) {
  return selectByDType<kPlainTypes>(computeType, [&]<class T>(T) -> Kernel<ScanArguments> {
    if (multiplies) return plainScan<T, true>;
    return plainScan<T, false>;
  });
}

}  // namespace opnum::gpu
