#include <algorithm>
#include <cstdlib>

#include "cuda/drivers/cub_calls.h"
#include "cuda/drivers/drivers.h"
#include "cuda/drivers/line_kernel.h"

namespace opnum::cuda {
namespace {

// Fewer threads leave much of a large GPU idle.
constexpr int64_t kEnoughThreads = 1 << 17;

void runSoftmax(const Stream& stream, const LineTask& task) {
  const bool isSideBySide = task.runsSideBySide();
  const int64_t teams = isSideBySide ? divideUp(task.plan.length, kWarpSize) : task.plan.length;
  const int64_t pieces = task.length / (isSideBySide ? 1 : kWarpSize) / kSoftmaxRows;
  // Large teams keep few lines under way, so that the later passes find them in the cache.
  const int64_t teamThreads =
      std::min<int64_t>(powerOfTwoFor((pieces / 2) + 1) * kWarpSize, kMostLineThreads);
  const int64_t blockTeams = std::clamp<int64_t>(kBlockThreads / teamThreads, 1, teams);
  stream.launch(softmaxKernel(task.op.number == opnumAlongAxisLogSoftmax, task.computeType),
                {divideUp(teams, blockTeams), blockTeams * teamThreads},
                {Lines::of(task), static_cast<int32_t>(teamThreads / kWarpSize), isSideBySide});
}

void scanInOrder(const Stream& stream, const Lines& lines, DType computeType, bool multiplies,
                 bool isExclusive) {
  ScanArguments arguments{};
  arguments.lines = lines;
  arguments.isExclusive = isExclusive;
  stream.launch(plainScanKernel(multiplies, computeType), Grid::covering(lines.starts.length()),
                arguments);
}

void runRunningSum(const Stream& stream, const LineTask& task) {
  const int64_t lines = task.plan.length;
  const int64_t tiles = divideUp(task.length, kScanTile);
  const int64_t runs = std::min<int64_t>(powerOfTwoFor(divideUp(task.length, kScanRun)), kTileRuns);
  const int64_t blockLines = std::min(kMostLineThreads / runs, lines);
  const bool linesAreInner = std::abs(task.plan.axes[0].strides[1]) < std::abs(task.steps[1]);
  ScanArguments arguments{Lines::of(task),  nullptr,       false,
                          task.isExclusive, linesAreInner, static_cast<int32_t>(runs),
                          Divisor(tiles)};
  Grid grid{divideUp(lines, blockLines), blockLines * runs};
  const Kernel<ScanArguments> kernel = runningSumKernel(task.computeType);
  if (tiles < 4 || lines * runs >= kEnoughThreads) return stream.launch(kernel, grid, arguments);

  const Memory carries = stream.allocate(lines * tiles * sizeOf(task.computeType));
  grid.blocks *= tiles;
  arguments.carries = carries.get();
  arguments.writesCarries = true;
  stream.launch(kernel, grid, arguments);
  sumInOrder(stream, {carries.get(), task.computeType}, lines, tiles, true);
  arguments.writesCarries = false;
  stream.launch(kernel, grid, arguments);
}

void scanIntegerLines(const Stream& stream, const LineTask& task, bool multiplies) {
  const int64_t size = sizeOf(DType::INT64);
  const DType zType = task.plan.dtypes[0];
  const bool scansInZ =
      kindOf(zType) == Kind::kInteger && sizeOf(zType) == size && task.steps[0] == size;
  const Memory apart = stream.allocate(scansInZ ? 0 : task.length * size);
  for (int64_t line = 0; line < task.plan.length; ++line) {
    const PerOperand<std::byte*> data = task.plan.dataAt(line);
    const Operand wide{scansInZ ? data[0] : apart.get(), DType::INT64};
    runCopy(stream, wide, size, {data[1], task.plan.dtypes[1]}, task.steps[1], task.length);
    scanIntegers(stream, wide.data, task.length, multiplies, task.isExclusive);
    if (!scansInZ) runCopy(stream, {data[0], zType}, task.steps[0], wide, size, task.length);
  }
}

}  // namespace

void runLines(const Stream& stream, const LineTask& task) {
  if (task.op.number == opnumAlongAxisSoftmax || task.op.number == opnumAlongAxisLogSoftmax)
    return runSoftmax(stream, task);
  const bool multiplies = task.op.number == opnumAlongAxisCumulativeProduct;
  const bool hasFewLongLines =
      task.plan.length <= 4 && task.length >= 32 * kScanTile && task.length <= INT32_MAX;
  if (task.computeType == DType::INT64 && hasFewLongLines)
    return scanIntegerLines(stream, task, multiplies);
  if (multiplies)
    return scanInOrder(stream, Lines::of(task), task.computeType, true, task.isExclusive);
  runRunningSum(stream, task);
}

void sumInOrder(const Stream& stream, Operand values, int64_t lines, int64_t length,
                bool isExclusive) {
  const int64_t size = sizeOf(values.dtype);
  Lines dense{values, values, length, size, size, {}};
  dense.starts.addAxis(lines, std::array{length * size, length * size});
  scanInOrder(stream, dense, values.dtype, false, isExclusive);
}

}  // namespace opnum::cuda
