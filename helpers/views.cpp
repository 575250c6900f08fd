#include "helpers/views.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "helpers/error.h"

namespace opnum {
namespace {

// Adds the axis that start:stop:step leaves, and returns the position of its first element.
int64_t addSlice(Layout& layout, const opnumIndex& slice, int64_t size, int64_t stride) {
  if (slice.step == 0) fail(OPNUM_INVALID_ARGUMENT, "a slice's step cannot be 0");
  const int64_t step = std::clamp(slice.step, -size - 1, size + 1);
  const int64_t lowest = step < 0 ? -1 : 0;
  const auto position = [&](int64_t bound) {
    return std::clamp(bound < 0 ? bound + size : bound, lowest, size + lowest);
  };
  const int64_t start = position(slice.start);
  const int64_t distance = step < 0 ? start - position(slice.stop) : position(slice.stop) - start;
  const int64_t count = distance > 0 ? ((distance - 1) / std::abs(step)) + 1 : 0;
  layout.addAxis(count, count > 1 ? stride * step : stride);
  return count > 0 ? start : 0;
}

// How many axes an ellipsis stands for.
int countSkippedAxes(std::span<const opnumIndex> indexes, int rank) {
  const auto count = [&](int32_t kind) {
    return std::ranges::count(indexes, kind, &opnumIndex::kind);
  };
  if (count(OPNUM_INDEX_ELLIPSIS) > 1)
    fail(OPNUM_OUT_OF_RANGE, "an index has at most one ellipsis");
  const auto used = count(OPNUM_INDEX_AT) + count(OPNUM_INDEX_SLICE);
  if (used > rank) {
    fail(OPNUM_OUT_OF_RANGE, "too many indexes: ", used, " for an array of rank ", rank);
  }
  return rank - static_cast<int>(used);
}

}  // namespace

int resolveAxis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    fail(OPNUM_OUT_OF_RANGE, "axis ", axis, " is out of range for an array of rank ", rank);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

AxisSet resolveAxes(Axes axes, int rank) {
  if (axes.size() == 1 && axes[0] == OPNUM_ALL_AXES) return {(uint64_t{1} << rank) - 1};
  AxisSet set;
  for (const int32_t given : axes) {
    const int axis = resolveAxis(given, rank);
    if (set[axis]) fail(OPNUM_INVALID_ARGUMENT, "axis ", axis, " is listed twice");
    set[axis] = true;
  }
  return set;
}

bool broadcastsTo(Sizes shape, Sizes target) {
  if (shape.size() > target.size()) return false;
  return std::ranges::equal(shape, target.last(shape.size()), [](int64_t size, int64_t wanted) {
    return size == wanted || size == 1;
  });
}

Layout broadcastTogether(std::span<const ArrayView> arrays, DType dtype) {
  int rank = 0;
  for (const ArrayView& array : arrays) rank = std::max(rank, array.rank());
  PerAxis sizes;
  const std::span shape = std::span(sizes).first(rank);
  std::ranges::fill(shape, 1);
  for (const ArrayView& array : arrays) {
    for (int axis = 0; axis < array.rank(); ++axis) {
      int64_t& size = shape[rank - array.rank() + axis];
      if (size == 1) size = array.shape[axis];
    }
    if (!broadcastsTo(array.shape, shape)) {
      std::string shapes;
      for (const ArrayView& each : arrays)
        shapes += concat(shapes.empty() ? "" : " and ", each.shape);
      fail(OPNUM_WRONG_SHAPE, "shapes ", shapes, " do not broadcast together");
    }
  }
  return {dtype, shape};
}

Layout denseLike(const ArrayView& x, DType dtype) {
  Layout layout(dtype, x.shape);
  if (x.isRowMajor()) return layout;
  // An axis along which x does not move says nothing about its order, and goes outermost.
  const auto step = [&](int axis) {
    return x.shape[axis] == 1 || x.strides[axis] == 0 ? INT64_MAX : std::abs(x.strides[axis]);
  };
  std::array<int, kMaxRank> axes{};
  const std::span fastestFirst = std::span(axes).first(x.rank());
  std::iota(fastestFirst.begin(), fastestFirst.end(), 0);
  std::ranges::sort(fastestFirst, {}, [&](int axis) { return std::pair(step(axis), -axis); });
  int64_t stride = 1;
  for (const int axis : fastestFirst) {
    layout.setStride(axis, stride);
    stride *= x.shape[axis];
  }
  return layout;
}

Layout broadcastView(const ArrayView& x, Sizes shape) {
  if (!broadcastsTo(x.shape, shape)) {
    fail(OPNUM_WRONG_SHAPE, "shape ", x.shape, " does not broadcast to ", shape);
  }
  Layout layout(x.dtype);
  int axis = x.rank() - static_cast<int>(shape.size());
  for (const int64_t size : shape) {
    layout.addAxis(size, axis >= 0 && x.shape[axis] == size ? x.strides[axis] : 0);
    ++axis;
  }
  return layout;
}

Layout permutedView(const ArrayView& x, Axes order) {
  if (order.size() != x.shape.size()) {
    fail(OPNUM_WRONG_SHAPE, "a permutation of shape ", x.shape, " needs ", x.rank(), " axes, not ",
         order.size());
  }
  resolveAxes(order, x.rank());
  Layout layout(x.dtype);
  for (const int32_t given : order) {
    const int axis = resolveAxis(given, x.rank());
    layout.addAxis(x.shape[axis], x.strides[axis]);
  }
  return layout;
}

Layout viewAlongAxes(const ArrayView& y, AxisSet axes, Sizes target) {
  // ND4J's vectors are often [1, n] or [n, 1], so unless y has exactly one axis for each listed
  // one, sizes of 1 are passed over on both sides.
  const bool skipsOnes = y.shape.size() != axes.count();
  int next = 0;
  const auto skipOnes = [&] {
    while (skipsOnes && next < y.rank() && y.shape[next] == 1) ++next;
  };
  Layout layout(y.dtype);
  for (size_t axis = 0; axis < target.size(); ++axis) {
    skipOnes();
    if (axes[axis] && next < y.rank() && !(skipsOnes && target[axis] == 1)) {
      layout.addAxis(y.shape[next], y.strides[next]);
      ++next;
    } else {
      layout.addAxis(1, 0);
    }
  }
  skipOnes();
  if (next != y.rank() || !broadcastsTo(layout.shape(), target)) {
    Layout listed(y.dtype);
    for (size_t axis = 0; axis < target.size(); ++axis) {
      if (axes[axis]) listed.addAxis(target[axis], 0);
    }
    fail(OPNUM_WRONG_SHAPE, "y has shape ", y.shape, ", but dims pick sizes ", listed.shape(),
         " of ", target);
  }
  return layout;
}

Layout resolveReshape(const ArrayView& x, Sizes shape) {
  int64_t known = 1;
  int freeCount = 0;
  bool isValid = true;
  for (const int64_t size : shape) {
    if (size == -1) {
      ++freeCount;
    } else {
      isValid = isValid && size >= 0 && !__builtin_mul_overflow(known, size, &known);
    }
  }
  const bool fits =
      isValid &&
      (freeCount == 0 ? known == x.length : freeCount == 1 && known != 0 && x.length % known == 0);
  if (!fits) fail(OPNUM_WRONG_SHAPE, "cannot reshape ", x.shape, " to ", shape);
  Layout resolved(x.dtype);
  for (const int64_t size : shape) resolved.addAxis(size == -1 ? x.length / known : size, 0);
  return {x.dtype, resolved.shape()};
}

std::optional<Layout> reshapedView(const ArrayView& x, Sizes shape) {
  Layout layout(x.dtype, shape);
  if (x.isRowMajor()) return layout;
  // From the last axis on, new axes take their elements from a run of evenly spaced old ones.
  int old = x.rank();
  int64_t runLength = 1;
  int64_t stride = 1;
  for (int axis = layout.rank() - 1; axis >= 0; --axis) {
    while (runLength % shape[axis] != 0) {
      --old;
      if (x.shape[old] == 1) continue;
      if (runLength == 1) stride = x.strides[old];
      if (x.strides[old] != stride * runLength) return std::nullopt;
      runLength *= x.shape[old];
    }
    layout.setStride(axis, stride);
    stride *= shape[axis];
    runLength /= shape[axis];
  }
  return layout;
}

IndexedView indexedView(const ArrayView& x, std::span<const opnumIndex> indexes) {
  const int skipped = countSkippedAxes(indexes, x.rank());
  Layout layout(x.dtype);
  int64_t offset = 0;
  int axis = 0;
  const auto keepAxesUpTo = [&](int end) {
    for (; axis < end; ++axis) layout.addAxis(x.shape[axis], x.strides[axis]);
  };
  for (const opnumIndex& index : indexes) {
    if (index.kind == OPNUM_INDEX_NEW_AXIS) {
      layout.addAxis(1, 0);
    } else if (index.kind == OPNUM_INDEX_ELLIPSIS) {
      keepAxesUpTo(axis + skipped);
    } else if (index.kind == OPNUM_INDEX_SLICE) {
      offset += addSlice(layout, index, x.shape[axis], x.strides[axis]) * x.strides[axis];
      ++axis;
    } else if (index.kind == OPNUM_INDEX_AT) {
      const int64_t size = x.shape[axis];
      if (index.start < -size || index.start >= size) {
        fail(OPNUM_OUT_OF_RANGE, "index ", index.start, " is out of range for axis ", axis,
             " of shape ", x.shape);
      }
      offset += (index.start < 0 ? index.start + size : index.start) * x.strides[axis++];
    } else {
      fail(OPNUM_INVALID_ARGUMENT, "an index has the unknown kind ", index.kind);
    }
  }
  keepAxesUpTo(x.rank());
  return {layout, x.length == 0 ? 0 : offset * sizeOf(x.dtype)};
}

}  // namespace opnum
