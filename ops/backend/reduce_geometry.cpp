#include "ops/backend/reduce_geometry.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "helpers/axis_merging.h"
#include "helpers/rounding.h"

namespace opnum {
namespace {

using Axis = IterationPlan::Axis;
using enum ReductionTask::Operand;

// A shorter inner axis costs less to transpose than its groups do to merge.
constexpr int64_t kLongAxis = 96;
constexpr int64_t kTinyAxis = 8;

// How far apart the inputs' elements are along it. A repeating input says nothing.
int64_t spacing(const Axis& axis) {
  const int64_t step = std::max(std::abs(axis.strides[kX]), std::abs(axis.strides[kY]));
  return step != 0 ? step : INT64_MAX;
}

// Closest spaced first.
class AxisList {
 public:
  void add(const Axis& axis) {
    int place = count_++;
    for (; place > 0 && spacing(axes_[place - 1]) > spacing(axis); --place)
      axes_[place] = axes_[place - 1];
    axes_[place] = axis;
  }

  [[nodiscard]] std::span<const Axis> all() const { return std::span(axes_).first(count_); }
  [[nodiscard]] Axis closest() const { return count_ > 0 ? axes_[0] : Axis{1, {}}; }

  Axis takeClosest() { return take(0); }

  // The closest, unless it is too short to be worth a loop and another is longer.
  Axis takeUseful() {
    const bool isTiny = count_ > 1 && axes_[0].size < kTinyAxis;
    return take(isTiny ? std::ranges::max_element(all(), {}, &Axis::size) - all().begin() : 0);
  }

 private:
  Axis take(int64_t index) {
    if (count_ == 0) return {1, {}};
    const Axis axis = axes_[index];
    std::copy(axes_.begin() + index + 1, axes_.begin() + count_--, axes_.begin() + index);
    return axis;
  }

  std::array<Axis, kMaxRank> axes_;
  int count_ = 0;
};

int64_t lengthOf(std::span<const Axis> axes) {
  int64_t length = 1;
  for (const Axis& axis : axes) length *= axis.size;
  return length;
}

bool continues(const Axis& inner, const Axis& outer) {
  const auto ofInputs = [](const Axis& axis) {
    return std::array{axis.strides[kX], axis.strides[kY]};
  };
  return canMerge(inner.size, ofInputs(inner), ofInputs(outer));
}

}  // namespace

ReduceGeometry::ReduceGeometry(const ReductionTask& task) : data(task.plan.data) {
  AxisList kept;
  AxisList reduced;
  for (Axis axis : std::span(task.plan.axes).first(task.plan.rank)) {
    if (axis.size == 1) continue;
    // A fold breaks ties by row, so rows must run toward later positions.
    if (axis.strides[kPosition] < 0) {
      axis.advance(data, axis.size - 1);
      for (int64_t& stride : axis.strides) stride = -stride;
    }
    (axis.strides[kZ] == 0 ? reduced : kept).add(axis);
  }
  reducedLength = lengthOf(reduced.all());

  const Axis closestKept = kept.closest();
  const Axis closestReduced = reduced.closest();
  const bool isInner = spacing(closestReduced) < spacing(closestKept);
  const bool hasFewOutputs = lengthOf(kept.all()) < kTinyAxis;
  const bool isNarrow = closestKept.size > 1 && closestKept.size < 2 * kFoldColumns &&
                        closestReduced.size >= kLongAxis && continues(closestKept, closestReduced);
  if (isNarrow) {
    form = Form::kInterleaved;
    outputAxis = kept.takeClosest();
    rowAxis = reduced.takeClosest();
    splitRowsIntoGroups(kFoldColumns / std::gcd(outputAxis.size, kFoldColumns));
  } else if (isInner && closestReduced.size <= kMostGroups &&
             reducedLength / closestReduced.size >= kTinyAxis &&
             (hasFewOutputs || closestReduced.size >= kFoldColumns)) {
    form = Form::kGroupsAcross;
    outputAxis = kept.takeClosest();
    groupAxis = reduced.takeClosest();
    rowAxis = reduced.takeUseful();
  } else {
    outputAxis = kept.takeUseful();
    rowAxis = reduced.takeUseful();
    if (rowAxis.size >= kLongAxis && (spacing(rowAxis) < spacing(outputAxis) || hasFewOutputs)) {
      form = Form::kGroupsAcross;
      splitRowsIntoGroups(kFoldColumns);
    }
  }
  outerKeptRank = static_cast<int>(kept.all().size());
  outerReducedRank = static_cast<int>(reduced.all().size());
  outerKeptCount = lengthOf(kept.all());
  outerReducedCount = lengthOf(reduced.all());
  std::ranges::copy(reduced.all(), std::ranges::copy(kept.all(), outer.begin()).out);
  chooseSizes(task);
}

void ReduceGeometry::splitRowsIntoGroups(int64_t groups) {
  groupAxis = {groups, rowAxis.strides};
  leftoverRows = rowAxis.size % groups;
  rowAxis.size /= groups;
  for (int64_t& stride : rowAxis.strides) stride *= groups;
}

void ReduceGeometry::chooseSizes(const ReductionTask& task) {
  // Far-apart rows are separate streams, and the prefetcher follows only so many.
  blockRows = std::min<int64_t>(rowAxis.size, spacing(rowAxis) >= 2048 ? kFoldRows / 2 : kFoldRows);
  if (form == Form::kInterleaved) {
    unitOutputs = outputAxis.size;
  } else if (form == Form::kGroupsAcross) {
    unitOutputs =
        std::clamp<int64_t>((32 << 10) / (rowAxis.size * groupAxis.size), 1, 1024 / groupAxis.size);
  } else {
    const int64_t size = sizeOf(task.computeType);
    const bool isDirect =
        task.plan.dtypes[kX] == task.computeType && outputAxis.strides[kX] == size;
    unitOutputs = isDirect
                      ? 2048
                      : std::clamp<int64_t>(roundUp((8 << 10) / (size * blockRows), kFoldColumns),
                                            kFoldColumns, 512);
  }
  unitOutputs = std::min(unitOutputs, outputAxis.size);
}

// Units that share cache lines follow each other.
ReduceGeometry::UnitPlace ReduceGeometry::placeOf(int64_t unit) const {
  if (outerKeptRank == 0) return {unit, 0};
  if (spacing(outer[0]) < spacing(outputAxis))
    return {unit / outerKeptCount, unit % outerKeptCount};
  return {unit % unitsAlongAxis(), unit / unitsAlongAxis()};
}

ReduceGeometry ReduceGeometry::leftovers() const {
  ReduceGeometry rest = *this;
  rowAxis.advance(rest.data, rowAxis.size);
  rest.form = Form::kOutputsAcross;
  rest.rowAxis = {leftoverRows, groupAxis.strides};
  rest.groupAxis = {1, {}};
  rest.leftoverRows = 0;
  rest.blockRows = leftoverRows;
  return rest;
}

}  // namespace opnum
