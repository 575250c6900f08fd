#include "ops/backend/fused_axes.h"

#include <algorithm>
#include <cstdlib>

#include "helpers/axis_merging.h"

namespace opnum {

std::vector<FusedAxis> fusedAxesOf(std::span<const ArrayView> operands, size_t leader) {
  std::vector<FusedAxis> axes;
  for (int axis = operands[leader].rank() - 1; axis >= 0; --axis) {
    if (operands[leader].shape[axis] == 1) continue;
    axes.push_back({operands[leader].shape[axis]});
    for (size_t i = 0; i < operands.size(); ++i)
      axes.back().steps[i] = operands[i].strides[axis] * sizeOf(operands[i].dtype);
  }
  std::ranges::stable_sort(axes, {},
                           [&](const FusedAxis& axis) { return std::abs(axis.steps[leader]); });
  axes.resize(mergeAxes(std::span(axes), &FusedAxis::steps));
  return axes;
}

}  // namespace opnum
