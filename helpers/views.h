// Other ways to see the same memory, and the rules for axes and broadcasting.
#pragma once

#include <bitset>
#include <optional>
#include <span>

#include "helpers/array_view.h"
#include "opnum/shape_info.h"

namespace opnum {

using Axes = std::span<const int32_t>;
using AxisSet = std::bitset<kMaxRank>;

// A negative axis counts from the end.
int resolveAxis(int64_t axis, int rank);

// {OPNUM_ALL_AXES} is every axis. A repeat is refused.
AxisSet resolveAxes(Axes axes, int rank);

bool broadcastsTo(Sizes shape, Sizes target);

// A dense row-major array of the shape to which all of `arrays` broadcast.
Layout broadcastTogether(std::span<const ArrayView> arrays, DType dtype);

// A dense array of x's shape, whose axes lie in memory in the order of x's.
Layout denseLike(const ArrayView& x, DType dtype);

Layout broadcastView(const ArrayView& x, Sizes shape);
Layout permutedView(const ArrayView& x, Axes order);

// y, with its axes placed at `axes` of an array of shape `target` and size 1 elsewhere.
Layout viewAlongAxes(const ArrayView& y, AxisSet axes, Sizes target);

// A dense row-major array of `shape`, with its -1, if any, worked out from x's length.
Layout resolveReshape(const ArrayView& x, Sizes shape);

// Nothing where no strides give x the new shape, which has x's length.
std::optional<Layout> reshapedView(const ArrayView& x, Sizes shape);

struct IndexedView {
  Layout layout;
  int64_t byteOffset;
};

IndexedView indexedView(const ArrayView& x, std::span<const opnumIndex> indexes);

}  // namespace opnum
