#include "loops/reduce/reduce_driver.h"

#include <bit>
#include <cstring>

#include "loops/reduce/reduce_worker.h"
#include "loops/runtime/memory.h"
#include "loops/runtime/threads.h"

namespace opnum {
namespace {

constexpr int64_t kPiecesPerThread = 8;

double estimateNanoseconds(const Reduction& reduction) {
  const IterationPlan& plan = reduction.task.plan;
  const int64_t bytes = sizeOf(reduction.task.computeType) * reduction.task.op.operandCount;
  const int64_t outputs = plan.length / reduction.geometry.reducedLength;
  return (static_cast<double>(plan.length) *
          static_cast<double>(reduction.kernel.picoseconds + (15 * bytes)) * 1e-3) +
         static_cast<double>(outputs);
}

// With too few units to go round, threads share the steps of each.
void reduceBySegments(const Reduction& reduction, int threads) {
  const int64_t units = reduction.unitCount();
  const int64_t steps = reduction.geometry.stepCount();
  const auto segmentLength = static_cast<int64_t>(
      std::bit_ceil(static_cast<uint64_t>(divideUp(steps * units, kPiecesPerThread * threads))));
  const int64_t segments = divideUp(steps, segmentLength);
  const int64_t workersBytes = threads * reduction.workerBytes;
  const Scratch scratch(workersBytes + (units * segments * reduction.accumulatorBytes));
  std::byte* memory = scratch.data();
  std::byte* partials = memory + workersBytes;
  parallelFor(units * segments, threads, [&](int64_t first, int64_t end, int thread) {
    ReduceWorker worker(reduction, memory + (thread * reduction.workerBytes));
    for (int64_t piece = first; piece < end; ++piece) {
      const int64_t step = (piece % segments) * segmentLength;
      worker.startUnit(piece / segments);
      const Planes accumulators = worker.foldSteps(step, std::min(step + segmentLength, steps));
      std::memcpy(reduction.accumulators(partials, piece).data, accumulators.data,
                  reduction.accumulatorBytes);
    }
  });
  ReduceWorker worker(reduction, memory);
  for (int64_t unit = 0; unit < units; ++unit) {
    worker.startUnit(unit);
    worker.finishUnit(
        worker.mergeSegments(reduction.accumulators(partials, unit * segments).data, segments));
  }
}

}  // namespace

void runReduction(const ReductionTask& task, int threadLimit) {
  const Reduction reduction(task);
  const int threads = threadsFor(estimateNanoseconds(reduction), threadLimit);
  const int64_t units = reduction.unitCount();
  const int64_t steps = reduction.geometry.stepCount();
  if (threads > 1 && units < kPiecesPerThread * threads / 2 && steps > 1) {
    reduceBySegments(reduction, threads);
    return;
  }
  const Scratch scratch(threads * reduction.workerBytes);
  std::byte* memory = scratch.data();
  parallelFor(units, threads, [&](int64_t first, int64_t end, int thread) {
    ReduceWorker worker(reduction, memory + (thread * reduction.workerBytes));
    for (int64_t unit = first; unit < end; ++unit) {
      worker.startUnit(unit);
      worker.finishUnit(worker.foldSteps(0, steps));
    }
  });
}

}  // namespace opnum
