#include "helpers/iteration_plan.h"

#include <algorithm>
#include <numeric>

#include "helpers/axis_merging.h"

namespace opnum {
namespace {

// Searches for steps along the axes, not all zero, that lead back to the same address.
class CollisionSearch {
 public:
  explicit CollisionSearch(const IterationPlan& plan) : plan_(plan) {
    int64_t reach = 0;
    for (int axis = 0; axis < plan.rank; ++axis) {
      reachBelow_[axis] = reach;
      reach += (plan.axes[axis].size - 1) * plan.axes[axis].strides[0];
    }
  }

  // The problem is hard in general, so a search that runs out of steps also answers yes.
  bool canCancel(int axis, int64_t offset, bool hasMoved) {
    if (axis < 0) return hasMoved && offset == 0;
    const int64_t stride = plan_.axes[axis].strides[0];
    const int64_t most = plan_.axes[axis].size - 1;
    const int64_t first = std::max((-reachBelow_[axis] - offset) / stride, hasMoved ? -most : 0);
    const int64_t last = std::min((reachBelow_[axis] - offset) / stride, most);
    for (int64_t steps = first; steps <= last; ++steps) {
      if (--stepsLeft_ < 0) return true;
      if (canCancel(axis - 1, offset + (steps * stride), hasMoved || steps != 0)) return true;
    }
    return false;
  }

 private:
  const IterationPlan& plan_;
  PerAxis reachBelow_{};
  int64_t stepsLeft_ = int64_t{1} << 22;
};

}  // namespace

IterationPlan::IterationPlan(const ArrayView& leader, std::span<const ArrayView> others)
    : operandCount(1 + static_cast<int>(others.size())), length(leader.length) {
  data[0] = leader.data;
  dtypes[0] = leader.dtype;
  for (int i = 1; i < operandCount; ++i) {
    data[i] = others[i - 1].data;
    dtypes[i] = others[i - 1].dtype;
  }
  for (int fromEnd = 1; fromEnd <= leader.rank(); ++fromEnd) {
    const int64_t size = leader.shape[leader.rank() - fromEnd];
    if (size == 1) continue;
    const auto strideOf = [&](int operand) -> int64_t {
      if (operand >= operandCount) return 0;
      const ArrayView& view = operand == 0 ? leader : others[operand - 1];
      const int axis = view.rank() - fromEnd;
      return axis < 0 || view.shape[axis] == 1 ? 0 : view.strides[axis] * sizeOf(view.dtype);
    };
    insertAxis({size, {strideOf(0), strideOf(1), strideOf(2), strideOf(3)}});
  }
  if (rank == 0) {
    axes[rank++] = {1, {}};
    for (int i = 0; i < operandCount; ++i) axes[0].strides[i] = sizeOf(dtypes[i]);
  }
  rank = static_cast<int>(mergeAxes(std::span(axes).first(rank), &Axis::strides));
}

[[gnu::always_inline]] inline void IterationPlan::insertAxis(Axis axis) {
  if (axis.strides[0] < 0) {
    for (int i = 0; i < kMaxOperands; ++i) {
      data[i] += (axis.size - 1) * axis.strides[i];
      axis.strides[i] = -axis.strides[i];
    }
  }
  int place = rank++;
  for (; place > 0 && axes[place - 1].strides[0] > axis.strides[0]; --place) {
    axes[place] = axes[place - 1];
  }
  axes[place] = axis;
}

void IterationPlan::advance(PerOperand<std::byte*>& data, std::span<const Axis> axes,
                            int64_t index) {
  for (size_t axis = 0; index != 0; ++axis) {
    axes[axis].advance(data, index % axes[axis].size);
    index /= axes[axis].size;
  }
}

PerOperand<std::byte*> IterationPlan::dataAt(int64_t index, int firstAxis) const {
  PerOperand<std::byte*> moved = data;
  advance(moved, std::span(axes).subspan(firstAxis), index);
  return moved;
}

bool IterationPlan::leaderOverlapsItself() const {
  if (axes[0].strides[0] == 0) return true;
  int64_t reach = 0;
  for (int axis = 0; axis < rank; ++axis) {
    // Slicing and permuting never interleave axes, so ordinary views need no search.
    if (axes[axis].strides[0] <= reach) return CollisionSearch(*this).canCancel(rank - 1, 0, false);
    reach += (axes[axis].size - 1) * axes[axis].strides[0];
  }
  return false;
}

bool IterationPlan::isHarmlessOverlap(int operand) const {
  bool movesInStep = true;
  int64_t period = 0;
  for (const Axis& axis : std::span(axes).first(rank)) {
    movesInStep &= axis.strides[operand] == axis.strides[0];
    period = std::gcd(period, std::gcd(axis.strides[operand], axis.strides[0]));
  }
  const int64_t leaderSize = sizeOf(dtypes[0]);
  const int64_t operandSize = sizeOf(dtypes[operand]);
  if (movesInStep && data[operand] == data[0] && operandSize == leaderSize) return true;
  // Interleaved, as a[0::2] and a[1::2] are.
  const int64_t phase = (((data[operand] - data[0]) % period) + period) % period;
  return phase >= leaderSize && phase + operandSize <= period;
}

}  // namespace opnum
