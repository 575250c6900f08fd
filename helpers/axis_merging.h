// Two loops become one where each operand's outer stride is its inner stride times the inner size.
#pragma once

#include <cstdint>
#include <span>

namespace opnum {

// The strides have an entry for each operand.
template <class Strides>
[[gnu::always_inline]] inline bool canMerge(int64_t innerSize, const Strides& inner,
                                            const Strides& outer) {
  bool merges = true;
  for (size_t i = 0; i < inner.size(); ++i) merges &= outer[i] == inner[i] * innerSize;
  return merges;
}

// Merges neighbours in place, and returns how many axes are left. The innermost comes first.
template <class Axis, class Strides>
[[gnu::always_inline]] inline size_t mergeAxes(std::span<Axis> axes, Strides Axis::* strides) {
  if (axes.empty()) return 0;
  size_t last = 0;
  for (const Axis& axis : axes.subspan(1)) {
    if (canMerge(axes[last].size, axes[last].*strides, axis.*strides)) {
      axes[last].size *= axis.size;
    } else {
      axes[++last] = axis;
    }
  }
  return last + 1;
}

}  // namespace opnum
