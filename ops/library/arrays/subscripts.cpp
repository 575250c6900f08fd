// Our own ops that read and write the part of an array that an index picks.

#include "ops/library/arrays/subscripts.h"

#include <algorithm>
#include <bit>

#include "ops/library/named_op.h"
#include "ops/planners/elementwise.h"

namespace opnum {
namespace {

constexpr size_t kArgumentsPerItem = 4;
constexpr int64_t kComputedBounds = kComputedStart | kComputedStop;

// Whether it is a slice's bound. The items' inputs start at kFirst.
template <size_t kFirst>
bool isBound(size_t input, const NodeOutline& node) {
  size_t next = kFirst;
  const Sizes items = node.attributes.integers("items");
  for (size_t i = 0; i < items.size() && next <= input; i += kArgumentsPerItem) {
    const int64_t form = items[i];
    next += std::popcount<uint64_t>(form & kComputedBounds);
    if (next > input) return true;
    if (form == kArraySubscript || form == kMaskSubscript) next += form == kMaskSubscript ? 2 : 1;
  }
  return false;
}

// An index, as a view that leaves the picked axes whole, and an array of places for each of those.
class Subscript {
 public:
  Subscript(const NamedCall& call, size_t firstInput, const Ref& x)
      : call_(call), program_(call.program) {
    const std::vector<Item> items = readItems(firstInput);
    const bool hasArrays = std::ranges::any_of(items, &Item::hasArray);
    // As in NumPy, an integer beside an index array counts as an index array too.
    const auto picks = [&](const Item& item) {
      return item.hasArray() || (hasArrays && item.index.kind == OPNUM_INDEX_AT);
    };
    int64_t skipped = x.rank();
    for (const Item& item : items) skipped -= item.axesTaken();
    for (const Item& item : items) {
      if (picks(item)) {
        addPicks(item);
        continue;
      }
      basic_.push_back(item.index);
      viewRank_ += item.index.kind == OPNUM_INDEX_ELLIPSIS ? static_cast<int32_t>(skipped) : 1;
    }
    view_ = x.indexed(basic_);
    for (const auto& [axis, mask] : masks_) checkCovers(mask, axis);
    if (!hasArrays) return;
    // The picks stay where their axes were, unless something stands between them.
    const auto after = std::find_if_not(std::ranges::find_if(items, picks), items.end(), picks);
    if (std::none_of(after, items.end(), picks)) picksAt_ = pickedAxes_[0];
    listRows();
  }

  [[nodiscard]] Ref read() const {
    return rows_.exists() ? movePicks(program_.gather(view_, rows_), 0, picksAt_) : view_;
  }

  void write(Ref values) const {
    Shape shape(view_.shape.begin() + std::ssize(places_), view_.shape.end());
    if (rows_.exists())
      shape.insert(shape.begin() + picksAt_, rows_.shape.begin(), rows_.shape.end() - 1);
    // As in NumPy, leading axes of size 1 need no place in the target.
    while (values.rank() > std::ssize(shape) && values.shape[0] == 1) values = values.at(0, 0);
    values = withSubject([] { return "the values"; }, [&] { return values.broadcastTo(shape); });
    rows_.exists() ? program_.scatter(movePicks(values, picksAt_, 0), rows_, view_)
                   : program_.overwrite(values, view_);
  }

 private:
  struct Item {
    opnumIndex index;
    Ref array;  // of integers, or a mask's coordinates
    Ref mask;

    [[nodiscard]] bool hasArray() const { return array.exists(); }
    [[nodiscard]] int axesTaken() const {
      if (mask.exists()) return mask.rank();
      return index.kind == OPNUM_INDEX_NEW_AXIS || index.kind == OPNUM_INDEX_ELLIPSIS ? 0 : 1;
    }
  };

  [[nodiscard]] std::vector<Item> readItems(size_t input) const {
    const Sizes given = call_.attributes.integers("items");
    if (given.size() % kArgumentsPerItem != 0 || given.size() / kArgumentsPerItem > 2 * kMaxRank)
      fail(OPNUM_INVALID_ARGUMENT, "its ", given.size(), " integer arguments are not an index");
    const auto nextInput = [&] {
      if (!call_.has(input)) fail(OPNUM_INVALID_ARGUMENT, "its index takes more inputs");
      return input++;
    };
    std::vector<Item> items;
    for (size_t i = 0; i < given.size(); i += kArgumentsPerItem) {
      const int64_t form = given[i];
      const bool isSlice = (form & ~kComputedBounds) == OPNUM_INDEX_SLICE;
      if (!isSlice && (form < 0 || form > kMaskSubscript))
        fail(OPNUM_INVALID_ARGUMENT, "an index has the unknown form ", form);
      Item& item = items.emplace_back();
      item.index = {static_cast<int32_t>(form & ~kComputedBounds), given[i + 1], given[i + 2],
                    given[i + 3]};
      if ((form & kComputedStart) != 0) item.index.start = call_.integer(nextInput());
      if ((form & kComputedStop) != 0) item.index.stop = call_.integer(nextInput());
      if (form == kMaskSubscript) item.mask = call_.inputs[nextInput()];
      if (form == kMaskSubscript || form == kArraySubscript)
        item.array = program_.asIndexes(call_.inputs[nextInput()]);
    }
    if (call_.has(input)) fail(OPNUM_INVALID_ARGUMENT, "it has more inputs than its index takes");
    return items;
  }

  void addPicks(const Item& item) {
    const auto add = [&](opnumIndexKind kind, Ref places) {
      basic_.push_back({kind, INT64_MIN, INT64_MAX, 1});
      pickedAxes_.push_back(viewRank_++);
      places_.push_back(std::move(places));
    };
    if (!item.mask.exists()) {
      add(OPNUM_INDEX_SLICE,
          item.hasArray() ? item.array : program_.constant(Value(item.index.start), DType::INT64));
      return;
    }
    requireRank(item.array, 2, "the coordinates");
    masks_.emplace_back(viewRank_, item.mask.shape);
    if (item.mask.rank() == 0)
      add(OPNUM_INDEX_NEW_AXIS, program_.full(0, DType::INT64, Sizes(item.array.shape).first(1)));
    for (int axis = 0; axis < item.mask.rank(); ++axis)
      add(OPNUM_INDEX_SLICE, item.array.at(1, axis));
  }

  void checkCovers(Sizes mask, int32_t axis) const {
    const Sizes covered = Sizes(view_.shape).subspan(axis, mask.size());
    // The Array API standard lets an empty axis of a mask stand for any.
    const auto covers = [](int64_t own, int64_t size) { return own == size || own == 0; };
    if (!std::ranges::equal(mask, covered, covers))
      fail(OPNUM_OUT_OF_RANGE, "a mask has shape ", mask, ", but its axes have ", covered);
  }

  // Also puts the picked axes first in the view.
  void listRows() {
    std::vector<ArrayView> views;
    for (const Ref& places : places_) views.push_back(places.view());
    const Layout picks = broadcastTogether(views, DType::INT64);
    Refs columns;
    for (const Ref& places : places_)
      columns.push_back(places.broadcastTo(picks.shape()).withAxis(0));
    rows_ = (columns.size() == 1 ? columns[0] : program_.join(columns, 0)).movedAxis(0, -1);
    for (size_t i = 0; i < pickedAxes_.size(); ++i)
      view_ = view_.movedAxis(pickedAxes_[i], static_cast<int64_t>(i));
  }

  [[nodiscard]] Ref movePicks(Ref x, int64_t from, int64_t to) const {
    const int count = rows_.rank() - 1;
    for (int i = 0; i < count; ++i) {
      const int next = from < to ? count - 1 - i : i;
      x = x.movedAxis(from + next, to + next);
    }
    return x;
  }

  const NamedCall& call_;
  ProgramBuilder& program_;
  std::vector<opnumIndex> basic_;
  int32_t viewRank_ = 0;
  std::vector<int32_t> pickedAxes_;  // of the view
  Refs places_;
  std::vector<std::pair<int32_t, Shape>> masks_;  // with the view's axis at which each starts
  Ref view_;
  Ref rows_;  // [picks..., picked axes], if there are arrays
  int64_t picksAt_ = 0;
};

Ref selectPart(const NamedCall& call) { return Subscript(call, 1, call.inputs[0]).read(); }

Ref assignPart(const NamedCall& call) {
  Ref z = call.program.copy(call.inputs[0]);
  Subscript(call, 2, z).write(call.inputs[1]);
  return z;
}

// The offset and the strides count the elements of x, which is row-major.
Ref stridedView(const NamedCall& call, const Ref& x) {
  const Sizes given = call.attributes.integers("sizes_and_strides");
  const int64_t offset = call.attributes.integer("offset");
  Layout layout(x.dtype);
  for (size_t i = 0; i < given.size(); i += 2)
    layout.addAxis(given[i], call.attributes.integer("sizes_and_strides", i + 1));
  const ArrayView view = checkedView(nullptr, x.dtype, layout.shape(), layout.strides());
  const int64_t shift = times(offset, sizeOf(x.dtype));
  if (view.length > 0 &&
      (plus(shift, view.firstByte) < 0 || plus(shift, view.endByte) > x.view().endByte))
    fail(OPNUM_OUT_OF_RANGE, "the view ", given, " reaches beyond the array");
  return x.viewedAs(layout, view.length > 0 ? shift : 0);
}

Ref selectStrided(const NamedCall& call) {
  return stridedView(call, call.program.rowMajor(call.inputs[0]));
}

Ref assignStrided(const NamedCall& call) {
  Ref z = call.program.copy(call.inputs[0]);
  const Ref part = stridedView(call, z);
  // It has no address from which to step backward.
  Ref forward = part;
  for (int64_t& stride : forward.strides) stride = std::abs(stride);
  checkOutputLayout(forward.view());
  call.program.overwrite(call.inputs[1], part);
  return z;
}

constexpr auto kSubscriptOps = std::to_array<NamedOp>({
    {"opnum_select", "x index_arrays*", "I items*",
     "`x[index]`. Each item is four integers: see `ops/library/arrays/subscripts.h`.",
     single<selectPart>, isBound<1>},
    {"opnum_assign", "x values index_arrays*", "I items*", "A copy of x after `x[index] = values`.",
     single<assignPart>, isBound<2>},
    {"opnum_select_strided", "x", "I offset sizes_and_strides*",
     "A view of the row-major x, by an offset and pairs of a size and a stride.",
     single<selectStrided>},
    {"opnum_assign_strided", "x values", "I offset sizes_and_strides*",
     "A copy of x in which that view holds the values.", single<assignStrided>},
});

}  // namespace

std::span<const NamedOp> subscriptOps() { return kSubscriptOps; }

}  // namespace opnum
