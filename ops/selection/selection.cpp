#include "ops/selection/selection.h"

#include <algorithm>

#include "ops/backend/indexed_task.h"
#include "ops/backend/transfer.h"
#include "ops/planners/elementwise.h"
#include "ops/selection/searching.h"

namespace opnum {
namespace {

constexpr opnumIndex kWholeAxis{OPNUM_INDEX_SLICE, INT64_MIN, INT64_MAX, 1};

bool isMask(const Selector& item) {
  return item.array.exists() && item.array.view().dtype == DType::BOOL;
}

// As in NumPy, an integer beside an index array counts as an index array too.
bool picks(const Selector& item) {
  return item.array.exists() || item.index.kind == OPNUM_INDEX_AT;
}

int axesTakenBy(const Selector& item) {
  if (isMask(item)) return item.array.view().rank();
  return picks(item) || item.index.kind == OPNUM_INDEX_SLICE ? 1 : 0;
}

// An index, as a view that leaves the picked axes whole, and an array of places for each of those.
struct SplitIndex {
  SplitIndex(const Eager& eager, const ArrayView& array, std::span<const Selector> selectors) {
    int skipped = array.rank();
    for (const Selector& item : selectors) skipped -= axesTakenBy(item);
    if (skipped < 0) fail(OPNUM_OUT_OF_RANGE, "too many indexes for shape ", array.shape);
    for (const Selector& item : selectors) {
      if (!picks(item)) {
        basic.push_back(item.index);
        viewRank += item.index.kind == OPNUM_INDEX_ELLIPSIS ? skipped : 1;
      } else if (isMask(item)) {
        masks.emplace_back(viewRank, item.array);
        addMask(eager, item.array);
      } else {
        add(kWholeAxis, item.array.exists() ? eager.asIndexes(item.array, "indexes")
                                            : eager.number(item.index.start));
      }
    }
  }

  void add(const opnumIndex& index, const Tensor& along) {
    basic.push_back(index);
    axes.push_back(viewRank++);
    places.push_back(along);
  }

  void addMask(const Eager& eager, const Tensor& mask) {
    const ArrayView view = mask.view();
    const Tensor positions = positionsOfNonzero(eager, mask);
    if (view.rank() <= 1) {
      add(view.rank() == 0 ? opnumIndex{OPNUM_INDEX_NEW_AXIS, 0, 0, 0} : kWholeAxis, positions);
      return;
    }
    const int64_t count = lengthOf(positions);
    const Tensor coordinates(eager.backend,
                             Layout(DType::INT64, std::array<int64_t, 2>{view.rank(), count}));
    writeCoordinates(eager, positions, view.shape, coordinates.view());
    for (int axis = 0; axis < view.rank(); ++axis)
      add(kWholeAxis, eager.flatten(partOf(coordinates, axis, 1)));
  }

  std::vector<opnumIndex> basic;
  std::vector<int32_t> axes;  // of the view
  std::vector<Tensor> places;
  std::vector<std::pair<int, Tensor>> masks;  // with the view's axis at which each starts
  int viewRank = 0;
};

// x[mask], with the mask's axes joined in both where strides allow. That needs no coordinates.
void joinMaskedAxes(const Eager& eager, Tensor& array, std::vector<Selector>& selectors) {
  if (selectors.size() != 1 || !isMask(selectors[0])) return;
  const ArrayView mask = selectors[0].array.view();
  const ArrayView view = array.view();
  if (mask.rank() < 2 || mask.rank() > view.rank() ||
      !std::ranges::equal(mask.shape, view.shape.first(mask.rank())))
    return;
  std::vector<int64_t> shape(view.shape.begin() + mask.rank() - 1, view.shape.end());
  shape[0] = mask.length;
  if (const std::optional<Layout> joined = reshapedView(view, shape)) {
    array = array.viewedAs(*joined);
    selectors[0].array = eager.flatten(selectors[0].array);
  }
}

void checkRange(const Eager& eager, const Tensor& indexes, int64_t length) {
  if (lengthOf(indexes) == 0) return;
  for (const std::string_view extreme : {"reduce_min", "reduce_max"}) {
    const auto index =
        readElement(eager.backend, eager.apply(extreme, {indexes}).view()).as<int64_t>();
    if (index < -length || index >= length) IndexedTask::refuse(index, length);
  }
}

}  // namespace

Selection::Selection(const Eager& eager, const ArrayView& array,
                     std::span<const Selector> selectors)
    : eager_(eager), indexed_(array) {
  std::vector<Selector> items(selectors.begin(), selectors.end());
  joinMaskedAxes(eager, indexed_, items);
  SplitIndex split(eager, indexed_.view(), items);
  const IndexedView basic = indexedView(indexed_.view(), split.basic);
  const Sizes sizes = basic.layout.shape();
  for (const auto& [axis, mask] : split.masks) {
    const Sizes covered = sizes.subspan(axis, mask.view().rank());
    // The Array API standard lets an empty axis of a mask stand for any.
    const auto covers = [](int64_t own, int64_t size) { return own == size || own == 0; };
    if (!std::ranges::equal(mask.view().shape, covered, covers))
      fail(OPNUM_OUT_OF_RANGE, "a mask has shape ", mask.view().shape, ", but its axes have ",
           covered);
  }
  listRows(split.places);
  // Moving the slices checks each row of indexes, but here there is none.
  for (size_t i = 0; rows_.view().length == 0 && i < split.places.size(); ++i)
    checkRange(eager, split.places[i], sizes[split.axes[i]]);

  // The picks stay where their axes were, unless something stands between them.
  const auto firstOther = std::find_if_not(std::ranges::find_if(items, picks), items.end(), picks);
  if (!split.axes.empty() && std::none_of(firstOther, items.end(), picks)) picksAt_ = split.axes[0];
  std::vector<int32_t> order = split.axes;
  for (int32_t axis = 0; axis < basic.layout.rank(); ++axis) {
    if (std::ranges::count(split.axes, axis) > 0) continue;
    order.push_back(axis);
    shape_.push_back(sizes[axis]);
  }
  shape_.insert(shape_.begin() + picksAt_, picks_.shape().begin(), picks_.shape().end());
  indexed_ = indexed_.viewedAs(permutedView(basic.layout.view(nullptr), order), basic.byteOffset);
}

void Selection::listRows(std::span<const Tensor> indexes) {
  std::vector<ArrayView> views;
  for (const Tensor& index : indexes) views.push_back(index.view());
  try {
    if (!views.empty()) picks_ = broadcastTogether(views, DType::INT64);
  } catch (const Error& error) {
    fail(OPNUM_OUT_OF_RANGE, "the index arrays: ", error.what());
  }
  const std::array shape = {std::ssize(views), picks_.view(nullptr).length};
  if (views.size() == 1 && !mayOverlap(views[0], indexed_.view())) {
    rows_ = eager_.reshape(indexes[0], shape);
  } else {
    rows_ = Tensor(eager_.backend, Layout(DType::INT64, shape));
    for (int64_t i = 0; i < shape[0]; ++i)
      opnum::assign(eager_.backend, views[i],
                    eager_.reshape(partOf(rows_, i, 1), picks_.shape()).view());
  }
  rows_ = rows_.viewedAs(withAxisFirst(rows_.view(), 1));
}

Tensor Selection::asList(const Tensor& result) const {
  std::vector<int64_t> shape = shape_;
  const auto first = shape.begin() + picksAt_;
  shape.insert(shape.erase(first, first + picks_.rank()), rows_.view().shape[0]);
  const Tensor joined = eager_.reshape(result, shape);
  return joined.viewedAs(withAxisFirst(joined.view(), picksAt_));
}

OwnedArray Selection::copy() const {
  OwnedArray z(eager_.backend, Layout(indexed_.view().dtype, shape_));
  eager_.backend.moveSlices(
      {indexed_.view(), rows_.view(), asList(Tensor(z.view())).view(), false});
  return z;
}

void Selection::assign(const ArrayView& values) const {
  const ArrayView z = indexed_.view();
  checkOutputLayout(z);
  const bool isUsable = values.dtype == z.dtype && !mayOverlap(values, z);
  const Tensor source = isUsable ? Tensor(values) : snapshot(eager_.backend, values, z.dtype);
  const Tensor spread = source.viewedAs(withSubject(
      [] { return "the values"; }, [&] { return broadcastView(source.view(), shape_); }));
  eager_.backend.moveSlices({asList(spread).view(), rows_.view(), z, true});
}

}  // namespace opnum
