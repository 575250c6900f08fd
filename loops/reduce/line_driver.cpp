#include "loops/reduce/line_driver.h"

#include <algorithm>
#include <cstring>

#include "loops/elementwise/staging.h"
#include "loops/reduce/line_kernel.h"
#include "loops/runtime/memory.h"
#include "loops/runtime/threads.h"

namespace opnum {
namespace {

constexpr int64_t kPanelBytes = 16 << 10;

// Long contiguous lines go through the kernel one at a time. Others go side by side in a panel,
// each in a lane of its own.
class LineLoop {
 public:
  explicit LineLoop(const LineTask& task)
      : task_(task),
        across_(task.plan.axes[0]),
        kernel_(lineKernel(task.op, task.computeType)),
        input_(Staging::forInput(task.plan.dtypes[1], task.computeType)),
        output_(Staging::forOutput(task.plan.dtypes[0], task.computeType)),
        size_(sizeOf(task.computeType)) {
    const int64_t leastRows =
        kernel_.needsWholeLines ? task.length : std::min(task.length, kScanBlock);
    if (task.runsSideBySide()) {
      const int64_t fitting =
          std::max<int64_t>(kPanelBytes / (size_ * leastRows) / kMaxGranule, 1) * kMaxGranule;
      width_ = std::min(fitting, roundUp(across_.size, kMaxGranule));
    }
    chunkRows_ =
        kernel_.needsWholeLines ? task.length : roundUp(kPanelBytes / (size_ * width_), kScanBlock);
    chunkRows_ = std::min(chunkRows_, task.length);
    const int64_t widest =
        std::max({size_, sizeOf(task.plan.dtypes[0]), sizeOf(task.plan.dtypes[1])});
    const bool isInPlace = task.plan.data[0] == task.plan.data[1];
    // Softmax has the time to fetch its next line of output.
    if (!isInPlace && !kernel_.needsWholeLines &&
        exceedsCache(2 * task.plan.length * task.length * size_))
      stream_ = streamCopy();
    panelBytes_ = roundUp(widest * width_ * chunkRows_, kCacheLine);
  }

  void run(int threadLimit) const {
    const int64_t unitsAcross = divideUp(across_.size, width_);
    const int64_t units = unitsAcross * (task_.plan.length / across_.size);
    const double nanoseconds =
        static_cast<double>(task_.plan.length * task_.length) * kernel_.picoseconds * 1e-3;
    const auto threads =
        static_cast<int>(std::min<int64_t>(threadsFor(nanoseconds, threadLimit), units));
    const int64_t workerBytes =
        workerStride((2 * panelBytes_) + roundUp(2 * width_ * size_, kCacheLine));
    const Scratch scratch(threads * workerBytes);
    std::byte* memory = scratch.data();
    parallelFor(units, threads, [&](int64_t first, int64_t end, int worker) {
      for (int64_t unit = first; unit < end; ++unit) {
        const int64_t line = (unit % unitsAcross) * width_;
        PerOperand<std::byte*> data = task_.plan.dataAt(unit / unitsAcross, 1);
        across_.advance(data, line);
        runUnit(data, std::min(width_, across_.size - line), memory + (worker * workerBytes));
      }
      if (stream_ != nullptr) finishStreaming();
    });
  }

 private:
  void runUnit(const PerOperand<std::byte*>& data, int64_t lines, std::byte* panel) const {
    std::byte* spare = panel + panelBytes_;
    for (int64_t row = 0; row < task_.length; row += chunkRows_) {
      const int64_t rows = std::min(chunkRows_, task_.length - row);
      const Grid to{data[0] + (row * task_.steps[0]), task_.steps[0], across_.strides[0]};
      const Grid from{data[1] + (row * task_.steps[1]), task_.steps[1], across_.strides[1]};
      const LineArguments arguments{
          panel, panel, rows, width_, row, spare + panelBytes_, task_.isExclusive};
      if (width_ == 1) {
        runSingle(arguments, to, from, spare);
      } else {
        runSideBySide(arguments, to, from, lines, spare);
      }
    }
  }

  void runSingle(LineArguments arguments, Grid to, Grid from, std::byte* spare) const {
    std::byte* panel = arguments.output;
    if (input_.isDirect(from.rowStep)) {
      arguments.input = from.data;
    } else {
      input_.read(panel, 0, from.transposed(), 1, arguments.rows, spare);
    }
    const bool isDirect = output_.isDirect(to.rowStep);
    if (isDirect && stream_ == nullptr) arguments.output = to.data;
    kernel_.single(arguments);
    if (isDirect && stream_ != nullptr) stream_(to.data, panel, arguments.rows * size_);
    if (!isDirect) output_.write(to.transposed(), panel, 0, 1, arguments.rows, spare);
  }

  void runSideBySide(const LineArguments& arguments, Grid to, Grid from, int64_t lines,
                     std::byte* spare) const {
    std::byte* panel = arguments.output;
    const int64_t pitch = width_ * size_;
    // Stale bytes could be subnormal, which is slow.
    if (lines < width_) std::memset(panel, 0, pitch * arguments.rows);
    input_.read(panel, pitch, from, arguments.rows, lines, spare);
    kernel_.sideBySide(arguments);
    output_.write(to, panel, pitch, arguments.rows, lines, spare);
  }

  const LineTask& task_;
  const IterationPlan::Axis& across_;
  LineKernel kernel_;
  Staging input_;
  Staging output_;
  StreamCopy stream_ = nullptr;
  int64_t size_;
  int64_t width_ = 1;
  int64_t chunkRows_;
  int64_t panelBytes_;
};

}  // namespace

void runLines(const LineTask& task, int threadLimit) { LineLoop(task).run(threadLimit); }

}  // namespace opnum
