#include "loops/random/random_driver.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "loops/elementwise/run_loop.h"
#include "loops/random/random_kernel.h"
#include "loops/runtime/memory.h"
#include "loops/runtime/threads.h"
#include "ops/backend/rescaling.h"

namespace opnum {
namespace {

struct alignas(64) Tile {
  std::array<std::byte, kRandomTile * sizeof(double)> bytes;
};

class Rescaler {
 public:
  explicit Rescaler(const RandomTask& task)
      : size_(sizeOf(task.z.dtype)),
        multiply_(loopOf(opnumPairwiseMultiply, task)),
        add_(loopOf(opnumPairwiseAdd, task)),
        by_(task) {}

  void apply(std::byte* data, int64_t count) const {
    const PerOperand<int64_t> steps = {size_, size_, 0};
    multiply_({{data, data, const_cast<std::byte*>(by_.scale.data())}, steps, count});
    add_({{data, data, const_cast<std::byte*>(by_.shift.data())}, steps, count});
  }

 private:
  static RunLoop loopOf(int number, const RandomTask& task) {
    const DType dtype = task.z.dtype;
    return {functorKernel(findOp(Family::PAIRWISE, number), task.computeType),
            {dtype, dtype, dtype},
            task.parameters,
            false};
  }

  int64_t size_;
  RunLoop multiply_;
  RunLoop add_;
  Rescaling by_;
};

class RandomRun {
 public:
  explicit RandomRun(const RandomTask& task)
      : task_(task),
        kernel_(randomKernel(task.op, task.computeType)),
        read_(castKernel(task.z.dtype, kernel_.type)),
        write_(castKernel(kernel_.type, task.z.dtype)),
        parameters_(task.parameters.castTo(kernel_.type)),
        shared_{nullptr, {}, 0, 0, task.z.length, task.state, &parameters_, {}, 0} {
    if (task.hasTable) prepareTables();
    if (Rescaling::isNeededBy(task)) rescaler_.emplace(task);
  }

  // Tiles start at multiples of their length in the stream, whatever the offset.
  void run(int threadLimit) const {
    const int64_t end = task_.offset + task_.z.length;
    const int64_t half = task_.op.family == Family::RANDOM ? (end + 1) / 2 : 0;
    const int64_t firstTile = task_.offset / kRandomTile;
    const double nanoseconds = static_cast<double>(task_.z.length) * kernel_.picoseconds * 1e-3;
    parallelFor(divideUp(end, kRandomTile) - firstTile, threadsFor(nanoseconds, threadLimit),
                [&](int64_t first, int64_t last, int /*worker*/) {
                  for (int64_t tile = firstTile + first; tile < firstTile + last; ++tile) {
                    const int64_t start = tile * kRandomTile;
                    const int64_t stop = std::min(start + kRandomTile, end);
                    const int64_t split = std::clamp(half, start, stop);
                    if (split > start) fill(start, split);
                    if (split < stop) fill(split, stop);
                  }
                });
  }

 private:
  void prepareTables() {
    const bool hasChoices = task_.inputs[1].length > 0;
    shared_.tableLength = task_.inputs[0].length;
    const int64_t bytes = roundUp(shared_.tableLength * sizeOf(kernel_.type), kCacheLine);
    std::byte* weights = tables_.emplace(2 * bytes).data();
    shared_.tables = {weights, weights + bytes};
    read_.run(weights, task_.inputs[hasChoices ? 1 : 0].data, shared_.tableLength);
    if (!hasChoices) return;
    read_.run(weights + bytes, task_.inputs[0].data, shared_.tableLength);
    // In plain order and in the compute type, as ND4J sums them.
    const auto accumulate = [&]<class T>(T* values) {
      std::partial_sum(values, values + shared_.tableLength, values);
    };
    if (kernel_.type == DType::FLOAT32) {
      accumulate(reinterpret_cast<float*>(weights));
    } else {
      accumulate(reinterpret_cast<double*>(weights));
    }
  }

  void fill(int64_t start, int64_t stop) const {
    std::array<Tile, 3> tiles;
    const int64_t size = sizeOf(task_.z.dtype);
    const int64_t wideSize = sizeOf(kernel_.type);
    RandomArguments arguments = shared_;
    arguments.first = start;
    arguments.count = stop - start;
    for (int i = 0; i < 2 && !task_.hasTable && task_.inputs[i].length > 0; ++i) {
      std::byte* tile = tiles[i + 1].bytes.data();
      read_.run(tile, task_.inputs[i].data + (start * size), arguments.count);
      // Samplers loop until every lane accepts, so the spare lanes need valid parameters too.
      for (int64_t spare = arguments.count; spare % kMaxGranule != 0; ++spare)
        std::copy_n(tile, wideSize, tile + (spare * wideSize));
      arguments.inputs[i] = tile;
    }
    const int64_t skipped = std::max<int64_t>(task_.offset - start, 0);
    std::byte* target = task_.z.data + ((start + skipped - task_.offset) * size);
    const bool isDirect = kernel_.type == task_.z.dtype && arguments.count - skipped == kRandomTile;
    arguments.output = isDirect ? target : tiles[0].bytes.data();
    kernel_.function(arguments);
    if (!isDirect)
      write_.run(target, arguments.output + (skipped * wideSize), arguments.count - skipped);
    if (rescaler_) rescaler_->apply(target, arguments.count - skipped);
  }

  const RandomTask& task_;
  RandomKernel kernel_;
  Kernel read_;
  Kernel write_;
  ParameterValues parameters_;
  RandomArguments shared_;
  std::optional<Rescaler> rescaler_;
  std::optional<Scratch> tables_;
};

}  // namespace

void runRandom(const RandomTask& task, int threadLimit) { RandomRun(task).run(threadLimit); }

}  // namespace opnum
