#include "helpers/axis_changes.h"

#include <algorithm>

#include "helpers/error.h"

namespace opnum {
namespace {

AxisSet listedAxes(Axes axes, int rank) {
  // This refuses OPNUM_ALL_AXES.
  if (axes.size() == 1) resolveAxis(axes[0], rank);
  return resolveAxes(axes, rank);
}

AxisSet squeezedAxes(Sizes shape, Axes axes) {
  const bool picksOnes = axes.size() == 1 && axes[0] == OPNUM_ALL_AXES;
  AxisSet chosen = resolveAxes(axes, static_cast<int>(shape.size()));
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (!chosen[axis] || shape[axis] == 1) continue;
    if (!picksOnes) {
      fail(OPNUM_WRONG_SHAPE, "cannot squeeze axis ", axis, " of shape ", shape,
           ": its size is not 1");
    }
    chosen[axis] = false;
  }
  return chosen;
}

std::vector<opnumIndex> indexesAt(AxisSet chosen, int rank, const opnumIndex& index) {
  std::vector<opnumIndex> indexes(rank, {OPNUM_INDEX_SLICE, 0, INT64_MAX, 1});
  for (int axis = 0; axis < rank; ++axis) {
    if (chosen[axis]) indexes[axis] = index;
  }
  return indexes;
}

}  // namespace

std::vector<opnumIndex> indexesOfChange(Sizes shape, int32_t change, Axes axes) {
  const auto rank = static_cast<int>(shape.size());
  if (change == OPNUM_SQUEEZE_AXES)
    return indexesAt(squeezedAxes(shape, axes), rank, {OPNUM_INDEX_AT, 0, 0, 0});
  if (change == OPNUM_FLIP_AXES)
    return indexesAt(resolveAxes(axes, rank), rank, {OPNUM_INDEX_SLICE, INT64_MAX, INT64_MIN, -1});
  if (change != OPNUM_EXPAND_AXES)
    fail(OPNUM_INVALID_ARGUMENT, "the change is ", change, ", which is not an opnumAxisChange");
  const int64_t expanded = rank + std::ssize(axes);
  if (expanded > kMaxRank)
    fail(OPNUM_WRONG_SHAPE, "the result would have ", expanded, " axes, but the most is ",
         kMaxRank);
  return indexesAt(listedAxes(axes, static_cast<int>(expanded)), static_cast<int>(expanded),
                   {OPNUM_INDEX_NEW_AXIS, 0, 0, 0});
}

std::vector<int32_t> orderAfterMove(int rank, Axes axes) {
  if (axes.size() % 2 != 0) fail(OPNUM_INVALID_ARGUMENT, "each moved axis needs one new place");
  const Axes sources = axes.first(axes.size() / 2);
  const Axes places = axes.last(axes.size() / 2);
  const AxisSet isMoved = listedAxes(sources, rank);
  const AxisSet isTaken = listedAxes(places, rank);
  std::vector<int32_t> order(rank);
  for (size_t i = 0; i < sources.size(); ++i)
    order[resolveAxis(places[i], rank)] = resolveAxis(sources[i], rank);
  int32_t next = 0;
  for (int place = 0; place < rank; ++place) {
    if (isTaken[place]) continue;
    while (isMoved[next]) ++next;
    order[place] = next++;
  }
  return order;
}

}  // namespace opnum
