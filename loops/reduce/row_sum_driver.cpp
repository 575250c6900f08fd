#include "loops/reduce/row_sum_driver.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>

#include "loops/elementwise/staging.h"
#include "loops/reduce/reduce_kernel.h"
#include "loops/reduce/row_sum_kernel.h"
#include "loops/runtime/memory.h"
#include "loops/runtime/threads.h"

namespace opnum {
namespace {

using enum ReductionTask::Operand;

constexpr int64_t kMostRowsInUnit = 256;

// Nothing unless the kernel adds in the geometry's order.
std::optional<SummedRows> rowsOf(const ReduceGeometry& geometry, int64_t size) {
  const bool hasGroups = geometry.form == ReduceGeometry::Form::kGroupsAcross;
  const bool suits =
      hasGroups
          ? geometry.groupAxis.size == kFoldColumns && geometry.groupAxis.strides[kX] == size &&
                geometry.rowAxis.strides[kX] == kFoldColumns * size
          : geometry.groupAxis.size == 1 && geometry.rowAxis.strides[kX] == size &&
                geometry.blockRows == std::min<int64_t>(geometry.rowAxis.size, kFoldRows);
  if (!suits || geometry.stepCount() > (hasGroups ? 8 : 3) || geometry.outerReducedCount > 1 ||
      geometry.outputAxis.size < kRowsSummedTogether || geometry.reducedLength * size < 16)
    return {};
  return SummedRows{.x = nullptr,
                    .xStep = geometry.outputAxis.strides[kX],
                    .count = geometry.outputAxis.size,
                    .length = geometry.reducedLength,
                    .groupedLength = hasGroups ? geometry.rowAxis.size * kFoldColumns : 0,
                    .lookAhead = 0};
}

constexpr int64_t kLookAhead = 4096;

// Turns sums into results, and writes them.
class Finisher {
 public:
  static constexpr int64_t kMostSums = kMostRowsInUnit + kRowsSummedTogether;
  using Sums = std::array<double, kMostSums + kAccumulatorGranule>;

  explicit Finisher(const ReductionTask& task)
      : kernel_(reduceKernel(task.op, task.computeType)),
        output_(Staging::forOutput(task.plan.dtypes[kZ], kernel_.resultType)),
        parameters_(task.parameters.castTo(kernel_.wideType)) {}

  void write(std::byte* z, int64_t zStep, Sums& sums, int64_t count, int64_t length) const {
    alignas(kCacheLine) std::array<std::byte, sizeof(Sums)> results;
    alignas(kCacheLine) std::array<std::byte, kMostSums * sizeof(Complex128)> spare;
    std::fill_n(&sums[count], kAccumulatorGranule, 0);
    kernel_.finish(results.data(), {reinterpret_cast<std::byte*>(sums.data()), 0}, count, length,
                   parameters_);
    output_.write({z, 0, zStep}, results.data(), 0, 1, count, spare.data());
  }

 private:
  ReduceKernel kernel_;
  Staging output_;
  ParameterValues parameters_;
};

// Threads take pieces whose length is a power of 2, so the tree of sums does not depend on them.
template <class T>
double sumOfRun(const RowSumKernels& kernels, const std::byte* x, int64_t length, int threadLimit) {
  constexpr int64_t kMostPieces = 32;
  const int64_t grouped = length - (length % kFoldColumns);
  const int64_t bytes = length * int64_t{sizeof(T)};
  const int threads = threadsFor(0.012 * static_cast<double>(bytes), threadLimit);
  const auto share = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(
      std::max(divideUp(grouped, threads > 1 ? kMostPieces : 1), kFoldRows * kFoldColumns))));
  const int64_t pieces = divideUp(grouped, share);
  alignas(kCacheLine) std::array<std::array<double, kFoldColumns>, kMostPieces> sums;
  parallelFor(pieces, threads, [&](int64_t piece, int64_t end, int /*worker*/) {
    for (; piece < end; ++piece) {
      kernels.sumGroups(x + (piece * share * sizeof(T)), std::min(share, grouped - (piece * share)),
                        bytes > coreCacheBytes() ? kLookAhead : 0, sums[piece].data());
    }
  });
  for (int64_t gap = 1; gap < pieces; gap *= 2) {
    for (int64_t piece = 0; piece + gap < pieces; piece += 2 * gap) {
      for (int64_t i = 0; i < kFoldColumns; ++i) sums[piece][i] += sums[piece + gap][i];
    }
  }
  for (int64_t half = kFoldColumns / 2; half > 0; half /= 2) {
    for (int64_t i = 0; i < half; ++i) sums[0][i] += sums[0][i + half];
  }
  const T* terms = reinterpret_cast<const T*>(x);
  return sums[0][0] + std::accumulate(terms + grouped, terms + length, -T{0});
}

bool tryOneRun(const ReductionTask& task, const RowSumKernels& kernels, int threadLimit) {
  const IterationPlan& plan = task.plan;
  if (plan.length < kFoldRows * kFoldColumns ||
      plan.axes[0].strides[kX] != sizeOf(task.computeType) || plan.axes[0].strides[kPosition] < 0)
    return false;
  Finisher::Sums sums;
  sums[0] = (task.computeType == DType::FLOAT32
                 ? sumOfRun<float>
                 : sumOfRun<double>)(kernels, plan.data[kX], plan.length, threadLimit);
  Finisher(task).write(plan.data[kZ], sizeOf(plan.dtypes[kZ]), sums, 1, plan.length);
  return true;
}

bool tryShortRows(const ReductionTask& task, const RowSumKernels& kernels, int threadLimit) {
  const DType dtype = task.computeType;
  const IterationPlan& plan = task.plan;
  const ReduceGeometry geometry(task);
  std::optional<SummedRows> all = rowsOf(geometry, sizeOf(dtype));
  if (!all) return false;
  const int64_t bytes = plan.length * sizeOf(dtype);
  const int64_t rowBytes = all->length * sizeOf(dtype);
  if (bytes > coreCacheBytes() && all->xStep == rowBytes)
    all->lookAhead =
        all->groupedLength > 0 ? kLookAhead : roundUp(kLookAhead, kRowsSummedTogether * rowBytes);
  const Finisher finisher(task);
  const int threads = threadsFor((0.015 * static_cast<double>(bytes)) +
                                     static_cast<double>(all->count * geometry.outerKeptCount),
                                 threadLimit);
  // The last unit takes the rows that would be too few for another.
  const int64_t unitRows = std::clamp(roundUp((32 << 10) / rowBytes, kRowsSummedTogether),
                                      kRowsSummedTogether, kMostRowsInUnit);
  const int64_t along = ((all->count - kRowsSummedTogether) / unitRows) + 1;
  parallelFor(
      along * geometry.outerKeptCount, threads, [&](int64_t unit, int64_t end, int /*worker*/) {
        Finisher::Sums sums;
        for (; unit < end; ++unit) {
          const int64_t first = unit % along * unitRows;
          PerOperand<std::byte*> data = geometry.data;
          IterationPlan::advance(data, geometry.outerKept(), unit / along);
          geometry.outputAxis.advance(data, first);
          SummedRows rows = *all;
          rows.x = data[kX];
          rows.count = unit % along + 1 < along ? unitRows : all->count - first;
          kernels.sumRows(rows, sums.data());
          finisher.write(data[kZ], geometry.outputAxis.strides[kZ], sums, rows.count, rows.length);
        }
      });
  return true;
}

}  // namespace

bool tryRowSums(const ReductionTask& task, int threadLimit) {
  const DType dtype = task.computeType;
  const IterationPlan& plan = task.plan;
  if (plan.axes[0].strides[kZ] != 0 || plan.dtypes[kX] != dtype ||
      (dtype != DType::FLOAT32 && dtype != DType::FLOAT64))
    return false;
  const std::string_view functor = task.op.functor;
  if (functor != "Sum" && functor != "WideningSum" && functor != "Mean") return false;
  const RowSumKernels* kernels = rowSumKernels(dtype);
  return kernels != nullptr &&
         (plan.rank == 1 ? tryOneRun : tryShortRows)(task, *kernels, threadLimit);
}

}  // namespace opnum
