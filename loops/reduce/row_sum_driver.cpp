#include "loops/reduce/row_sum_driver.h"

#include <algorithm>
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

}  // namespace

bool tryRowSums(const ReductionTask& task, int threadLimit) {
  const DType dtype = task.computeType;
  const IterationPlan& plan = task.plan;
  if (plan.rank < 2 || plan.axes[0].strides[kZ] != 0 || plan.dtypes[kX] != dtype ||
      (dtype != DType::FLOAT32 && dtype != DType::FLOAT64))
    return false;
  const std::string_view functor = task.op.functor;
  if (functor != "Sum" && functor != "WideningSum" && functor != "Mean") return false;
  const ReduceGeometry geometry(task);
  std::optional<SummedRows> all = rowsOf(geometry, sizeOf(dtype));
  const RowSumKernel sumRows = rowSumKernel(dtype);
  if (!all || sumRows == nullptr) return false;

  const int64_t bytes = plan.length * sizeOf(dtype);
  const int64_t rowBytes = all->length * sizeOf(dtype);
  if (bytes > coreCacheBytes() && all->xStep == rowBytes)
    all->lookAhead = all->groupedLength > 0 ? 4096 : roundUp(4096, kRowsSummedTogether * rowBytes);
  const ReduceKernel kernel = reduceKernel(task.op, dtype);
  const Staging output = Staging::forOutput(plan.dtypes[kZ], kernel.resultType);
  const ParameterValues parameters = task.parameters.castTo(kernel.wideType);
  const int threads = threadsFor((0.015 * static_cast<double>(bytes)) +
                                     static_cast<double>(all->count * geometry.outerKeptCount),
                                 threadLimit);
  // The last unit takes the rows that would be too few for another.
  const int64_t unitRows = std::clamp(roundUp((32 << 10) / rowBytes, kRowsSummedTogether),
                                      kRowsSummedTogether, kMostRowsInUnit);
  const int64_t along = ((all->count - kRowsSummedTogether) / unitRows) + 1;
  parallelFor(along * geometry.outerKeptCount, threads,
              [&](int64_t unit, int64_t end, int /*worker*/) {
                using Sums =
                    std::array<double, kMostRowsInUnit + kRowsSummedTogether + kAccumulatorGranule>;
                alignas(kCacheLine) Sums sums;
                alignas(kCacheLine) Sums results;
                alignas(kCacheLine) std::array<Complex128, Sums().size()> spare;
                for (; unit < end; ++unit) {
                  const int64_t first = unit % along * unitRows;
                  PerOperand<std::byte*> data = geometry.data;
                  IterationPlan::advance(data, geometry.outerKept(), unit / along);
                  geometry.outputAxis.advance(data, first);
                  SummedRows rows = *all;
                  rows.x = data[kX];
                  rows.count = unit % along + 1 < along ? unitRows : all->count - first;
                  sumRows(rows, sums.data());
                  std::fill_n(&sums[rows.count], kAccumulatorGranule, 0);
                  auto* finished = reinterpret_cast<std::byte*>(results.data());
                  kernel.finish(finished, {reinterpret_cast<std::byte*>(sums.data()), 0},
                                rows.count, rows.length, parameters);
                  output.write({data[kZ], 0, geometry.outputAxis.strides[kZ]}, finished, 0, 1,
                               rows.count, reinterpret_cast<std::byte*>(spare.data()));
                }
              });
  return true;
}

}  // namespace opnum
