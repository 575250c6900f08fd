#include <algorithm>
#include <cstdlib>

#include "gpu/drivers/drivers.h"
#include "gpu/drivers/line_kernel.h"

namespace opnum::gpu {
namespace {

// Fewer threads leave much of a large GPU idle.
constexpr int64_t kEnoughThreads = 1 << 17;

int64_t mostThreadsOn(const GpuBackend& device) {
  return std::min<int64_t>(device.limits().blockThreads, kMostLineThreads);
}

// A block that has room for `most` needs no more than `count`, but a new size may cost a
// compilation.
int64_t shareOfBlock(const GpuBackend& device, int64_t most, int64_t count) {
  return device.limits().compilesOnFirstUse ? most : std::min(most, count);
}

void runSoftmax(const GpuBackend& device, const LineTask& task) {
  const bool isSideBySide = task.runsSideBySide();
  const int64_t teams = isSideBySide ? divideUp(task.plan.length, kWarpSize) : task.plan.length;
  const int64_t pieces = task.length / (isSideBySide ? 1 : kWarpSize) / kSoftmaxRows;
  // Large teams keep few lines under way, so that the later passes find them in the cache.
  const int64_t teamThreads =
      std::min<int64_t>(powerOfTwoFor((pieces / 2) + 1) * kWarpSize, mostThreadsOn(device));
  const int64_t blockTeams =
      shareOfBlock(device, std::max<int64_t>(kBlockThreads / teamThreads, 1), teams);
  device.launch(softmaxKernel(task.op.number == opnumAlongAxisLogSoftmax, task.computeType),
                {divideUp(teams, blockTeams), blockTeams * teamThreads},
                {Lines::of(task), static_cast<int32_t>(teamThreads / kWarpSize), isSideBySide},
                {task.plan.dtypes[0], task.plan.dtypes[1]});
}

void scanInOrder(const GpuBackend& device, const Lines& lines, DType computeType, bool multiplies,
                 bool isExclusive) {
  ScanArguments arguments{};
  arguments.lines = lines;
  arguments.isExclusive = isExclusive;
  device.launch(plainScanKernel(multiplies, computeType), Grid::covering(lines.starts.length()),
                arguments, {lines.z.dtype, lines.x.dtype});
}

void runRunningSum(const GpuBackend& device, const LineTask& task) {
  const int64_t lines = task.plan.length;
  const int64_t tiles = divideUp(task.length, kScanTile);
  const int64_t runs = std::min<int64_t>(powerOfTwoFor(divideUp(task.length, kScanRun)), kTileRuns);
  const int64_t blockLines = shareOfBlock(device, mostThreadsOn(device) / runs, lines);
  const bool linesAreInner = std::abs(task.plan.axes[0].strides[1]) < std::abs(task.steps[1]);
  ScanArguments arguments{Lines::of(task),  nullptr,       false,
                          task.isExclusive, linesAreInner, static_cast<int32_t>(runs),
                          Divisor(tiles)};
  Grid grid{divideUp(lines, blockLines), blockLines * runs};
  const Kernel<ScanArguments> kernel = runningSumKernel(task.computeType);
  const Branches casts{task.plan.dtypes[0], task.plan.dtypes[1]};
  if (tiles < 4 || lines * runs >= kEnoughThreads)
    return device.launch(kernel, grid, arguments, casts);

  const Memory carries = device.scratch(lines * tiles * sizeOf(task.computeType));
  grid.blocks *= tiles;
  arguments.carries = carries.get();
  arguments.writesCarries = true;
  device.launch(kernel, grid, arguments, casts);
  sumInOrder(device, {carries.get(), task.computeType}, lines, tiles, true);
  arguments.writesCarries = false;
  device.launch(kernel, grid, arguments, casts);
}

void scanIntegerLines(const GpuBackend& device, const LineTask& task, bool multiplies) {
  const int64_t size = sizeOf(DType::INT64);
  const DType zType = task.plan.dtypes[0];
  const bool scansInZ =
      kindOf(zType) == Kind::kInteger && sizeOf(zType) == size && task.steps[0] == size;
  const Memory apart = device.scratch(scansInZ ? 0 : task.length * size);
  for (int64_t line = 0; line < task.plan.length; ++line) {
    const PerOperand<std::byte*> data = task.plan.dataAt(line);
    const Operand wide{scansInZ ? data[0] : apart.get(), DType::INT64};
    runCopy(device, wide, size, {data[1], task.plan.dtypes[1]}, task.steps[1], task.length);
    device.integerScanner()(device, {wide.data, task.length, multiplies, task.isExclusive});
    if (!scansInZ) runCopy(device, {data[0], zType}, task.steps[0], wide, size, task.length);
  }
}

}  // namespace

void runLines(const GpuBackend& device, const LineTask& task) {
  if (task.op.number == opnumAlongAxisSoftmax || task.op.number == opnumAlongAxisLogSoftmax)
    return runSoftmax(device, task);
  const bool multiplies = task.op.number == opnumAlongAxisCumulativeProduct;
  const bool hasFewLongLines =
      task.plan.length <= 4 && task.length >= 32 * kScanTile && task.length <= INT32_MAX;
  if (task.computeType == DType::INT64 && hasFewLongLines && device.integerScanner() != nullptr)
    return scanIntegerLines(device, task, multiplies);
  if (multiplies)
    return scanInOrder(device, Lines::of(task), task.computeType, true, task.isExclusive);
  runRunningSum(device, task);
}

void sumInOrder(const GpuBackend& device, Operand values, int64_t lines, int64_t length,
                bool isExclusive) {
  const int64_t size = sizeOf(values.dtype);
  Lines dense{values, values, length, size, size, {}};
  dense.starts.addAxis(lines, std::array{length * size, length * size});
  scanInOrder(device, dense, values.dtype, false, isExclusive);
}

}  // namespace opnum::gpu
