#include "ops/backend/fused_axes.h"

#include <algorithm>
#include <cstdlib>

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
  std::vector<FusedAxis> merged;
  for (const FusedAxis& axis : axes) {
    const auto continues = [&](int64_t outer, int64_t inner) {
      return outer == inner * merged.back().size;
    };
    if (!merged.empty() && std::ranges::equal(axis.steps, merged.back().steps, continues)) {
      merged.back().size *= axis.size;
    } else {
      merged.push_back(axis);
    }
  }
  return merged;
}

}  // namespace opnum
