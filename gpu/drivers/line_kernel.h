// Kernels that turn lines into lines. They add in the CPU's order, and so give its bits.
#pragma once

#include "gpu/drivers/kernel.h"

namespace opnum::gpu {

inline constexpr int kMostLineThreads = 512;

struct Lines {
  Operand z;
  Operand x;
  int64_t length;
  int64_t zStep;  // along a line
  int64_t xStep;
  Indexer<2> starts;

  // From a LineTask or a SortTask.
  template <class Task>
  static Lines of(const Task& task) {
    const IterationPlan& plan = task.plan;
    Lines lines{{plan.data[0], plan.dtypes[0]},
                {plan.data[1], plan.dtypes[1]},
                task.length,
                task.steps[0],
                task.steps[1],
                {}};
    lines.starts.addAxes(axesOf(plan));
    return lines;
  }
};

// A lane sums this many exponentials at a time.
inline constexpr int kSoftmaxRows = 32;

// A team of warps takes one line, or one line in each lane.
struct SoftmaxArguments {
  Lines lines;
  int32_t teamWarps;
  bool isSideBySide;
};

Kernel<SoftmaxArguments> softmaxKernel(bool isLog, DType computeType);

// A running sum restarts for each run, and for each tile of runs: see
// loops/reduce/scan_loops-inl.h.
inline constexpr int kScanRun = 16;
inline constexpr int kTileRuns = 64;
inline constexpr int64_t kScanTile = kScanRun * kTileRuns;

// A thread takes one run of each tile. Without `carries`, it goes through all the tiles of a line.
// With them, each tile has threads of its own, and an entry there.
struct ScanArguments {
  Lines lines;
  std::byte* carries;
  bool writesCarries;  // and nothing else: each tile's total. Otherwise they are what precedes it.
  bool isExclusive;
  bool linesAreInner;  // neighbouring threads take neighbouring lines, and not runs
  int32_t runs;        // threads for each line in a block
  Divisor tiles;
};

Kernel<ScanArguments> runningSumKernel(DType computeType);

// One thread for each line, in plain order. It reads only `lines` and `isExclusive`.
Kernel<ScanArguments> plainScanKernel(bool multiplies, DType computeType);

}  // namespace opnum::gpu
