// The nodes for x[index] and for assignments to it.

#include <algorithm>
#include <utility>

#include "formats/nd4j/encoder.h"
#include "ops/library/arrays/subscripts.h"
#include "ops/planners/elementwise.h"

namespace opnum {
namespace {

constexpr opnumIndex kWholeAxis{OPNUM_INDEX_SLICE, 0, INT64_MAX, 1};

// Forward or backward.
bool takesWholeAxis(const opnumIndex& slice) {
  if (slice.step == -1)
    return (slice.start == -1 || slice.start == INT64_MAX) && slice.stop == INT64_MIN;
  return slice.step == 1 && (slice.start == 0 || slice.start == INT64_MIN) &&
         slice.stop == INT64_MAX;
}

Node stridedSliceNode(int32_t x, int64_t openEnds, Sizes begins, Sizes ends, Sizes steps) {
  Shape bounds;
  for (const Sizes list : {begins, ends, steps})
    bounds.insert(bounds.end(), list.begin(), list.end());
  Node node = namedNode("strided_slice", {x});
  node.attributes.set("end_mask", openEnds).set("bounds", bounds);
  return node;
}

bool takesAxis(const opnumIndex& index) {
  return index.kind == OPNUM_INDEX_AT || index.kind == OPNUM_INDEX_SLICE;
}

bool isComputed(const opnumBuilderSelector& item) {
  return item.array >= 0 ||
         (item.index.kind == OPNUM_INDEX_SLICE && (item.start >= 0 || item.stop >= 0));
}

bool picksEverything(const opnumBuilderSelector& item) {
  const opnumIndex& index = item.index;
  return !isComputed(item) &&
         (index.kind == OPNUM_INDEX_ELLIPSIS ||
          (index.kind == OPNUM_INDEX_SLICE && index.step == 1 && takesWholeAxis(index)));
}

// The same slice, of the reversed axis if its step is negative. So it runs forward.
opnumIndex forward(opnumIndex slice) {
  if (slice.step < 0)
    slice = {slice.kind, ~slice.start, ~slice.stop, -std::max(slice.step, -INT64_MAX)};
  if (slice.start == INT64_MIN) slice.start = 0;
  return slice;
}

// Whether sliceAnySize can write it with bounds that lie within an axis of this size.
bool staysWithin(const opnumIndex& given, int64_t size) {
  const auto [kind, start, stop, step] = forward(given);
  const auto position = [&](int64_t bound) { return bound < 0 ? bound + size : bound; };
  const int64_t end = stop == INT64_MAX ? size : position(stop);
  return position(start) >= 0 && position(start) < end && end <= size && step <= INT32_MAX &&
         (start >= 0 || stop < 0 || stop == INT64_MAX);
}

}  // namespace

int32_t Encoder::select(int32_t x, Selectors selectors) {
  builder_.relyOnRanks();
  const int32_t firstNew = builder_.valueCount();
  const auto isArray = [&](const opnumBuilderSelector& item) {
    return item.array >= 0 && kindOf(builder_.describe(item.array).dtype) == Kind::kInteger;
  };
  Extents picks;
  int32_t result = 0;
  if (std::ranges::none_of(selectors, isComputed)) {
    std::vector<opnumIndex> indexes;
    for (const opnumBuilderSelector& item : selectors) indexes.push_back(item.index);
    result = basicIndex(x, std::move(indexes));
  } else if (selectors.size() == 1 && isArray(selectors[0]) && builder_.describe(x).rank() > 0) {
    picks = builder_.extentsOf(selectors[0].array);
    result = node("gather", {x, countedFromFront(selectors[0].array, x, 0)}, {0});
  } else {
    result = subscriptNode("opnum_select", {x}, selectors, picks);
  }
  return withExtents(result, firstNew,
                     selectedExtents(x, selectors, picks, builder_.describe(result).shape));
}

int32_t Encoder::assign(int32_t x, Selectors selectors, int32_t values) {
  const Ref target = builder_.describe(x);
  const int rank = builder_.describe(values).rank();
  const bool isLiteral = builder_.isLiteral(values);
  values = isLiteral ? narrowed(values, target.dtype) : cast(values, target.dtype);
  if (selectors.size() <= 1 && std::ranges::all_of(selectors, picksEverything) &&
      rank <= target.rank() &&
      (target.rank() > 0 || selectors.empty() || selectors[0].index.kind != OPNUM_INDEX_SLICE)) {
    if (builder_.extentsOf(values) != builder_.extentsOf(x)) return broadcast(values, sizesOf(x));
    return builder_.isLiteral(values) ? node("identity", {values}) : values;
  }
  builder_.relyOnRanks();
  // Unlike listing the places, this needs no new plan for each mask.
  const int32_t mask = selectors.size() == 1 ? selectors[0].array : -1;
  if (mask >= 0 && rank == 0 && builder_.describe(mask).dtype == DType::BOOL &&
      builder_.extentsOf(mask) == builder_.extentsOf(x)) {
    return withExtents(node("select", withOneShape({mask, values, x})), 0, builder_.extentsOf(x));
  }
  Extents picks;
  return withExtents(subscriptNode("opnum_assign", {x, values}, selectors, picks), 0,
                     builder_.extentsOf(x));
}

// ND4J's gather reads outside x for a negative index. One that is out of range stays as it is, so
// that a run refuses it.
int32_t Encoder::countedFromFront(int32_t indexes, int32_t x, int64_t axis) {
  const DType dtype = builder_.describe(indexes).dtype;
  if (dtype != DType::INT8 && dtype != DType::INT16 && dtype != DType::INT32 &&
      dtype != DType::INT64)
    return indexes;
  if (const Tensor* stored = builder_.stored(indexes)) {
    const Tensor places = copyOf(builder_.backend(), stored->view(), DType::INT64);
    const std::span all(reinterpret_cast<const int64_t*>(places.data()), places.view().length);
    if (std::ranges::all_of(all, [](int64_t place) { return place >= 0; })) return indexes;
  }
  const int32_t size = sizeAt(x, axis);
  const int32_t given = cast(indexes, DType::INT64);
  const int32_t isNegative = node("less", {given, integer(0)});
  const int32_t isWithin = node("greater_equal", {node("add", {given, size}), integer(0)});
  const int32_t wraps = cast(node("boolean_and", {isNegative, isWithin}), DType::INT64);
  return withExtents(node("add", {given, node("multiply", {wraps, size})}), 0,
                     builder_.extentsOf(indexes));
}

// `picks` becomes the extents to which the index arrays broadcast.
int32_t Encoder::subscriptNode(std::string_view op, Values inputs, Selectors selectors,
                               Extents& picks) {
  Shape arguments;
  for (const opnumBuilderSelector& item : selectors) {
    int64_t form = item.index.kind;
    if (item.array >= 0) {
      inputs.push_back(item.array);
      Extents own = builder_.extentsOf(item.array);
      form = builder_.describe(item.array).dtype == DType::BOOL ? kMaskSubscript : kArraySubscript;
      if (form == kMaskSubscript) {
        inputs.push_back(node("Where", {item.array}));
        own = {builder_.extentsOf(inputs.back())[0]};
      }
      picks = ExtentRules::broadcast(picks, own);
    } else if (form == OPNUM_INDEX_SLICE) {
      for (const auto& [bound, flag] :
           {std::pair(item.start, kComputedStart), std::pair(item.stop, kComputedStop)}) {
        if (bound < 0) continue;
        builder_.extentOfSize(bound);
        inputs.push_back(bound);
        form |= flag;
      }
    } else if (form < OPNUM_INDEX_AT || form > OPNUM_INDEX_ELLIPSIS) {
      fail(OPNUM_INVALID_ARGUMENT, "an index has the unknown kind ", form);
    }
    arguments.insert(arguments.end(), {form, item.index.start, item.index.stop, item.index.step});
  }
  return node(op, std::move(inputs), arguments);
}

Extents Encoder::selectedExtents(int32_t x, Selectors selectors, const Extents& picks,
                                 Sizes example) {
  const auto axesTakenBy = [&](const opnumBuilderSelector& item) -> int64_t {
    if (item.array < 0) return takesAxis(item.index) ? 1 : 0;
    const Ref array = builder_.describe(item.array);
    return array.dtype == DType::BOOL ? array.rank() : 1;
  };
  const auto isPick = [](const opnumBuilderSelector& item) {
    return item.array >= 0 || item.index.kind == OPNUM_INDEX_AT;
  };
  const auto firstPick = std::ranges::find_if(selectors, isPick);
  const bool staysInPlace =
      std::none_of(std::find_if_not(firstPick, selectors.end(), isPick), selectors.end(), isPick);
  const Extents source = builder_.extentsOf(x);
  int64_t skipped = std::ssize(source);
  for (const opnumBuilderSelector& item : selectors) skipped -= axesTakenBy(item);

  Extents result = staysInPlace ? Extents() : picks;
  auto next = source.begin();
  for (auto item = selectors.begin(); item != selectors.end(); next += axesTakenBy(*item++)) {
    if (isPick(*item)) {
      if (item == firstPick && staysInPlace)
        result.insert(result.end(), picks.begin(), picks.end());
    } else if (item->index.kind == OPNUM_INDEX_NEW_AXIS) {
      result.emplace_back();
    } else if (item->index.kind == OPNUM_INDEX_ELLIPSIS) {
      result.insert(result.end(), next, next + skipped);
      next += skipped;
    } else if (!isComputed(*item) && takesWholeAxis(item->index)) {
      result.push_back(*next);
    } else {
      Dependence dependence = next->dependence;
      for (const int32_t bound : {item->start, item->stop}) {
        if (bound >= 0) dependence.add(builder_.extentOfSize(bound).dependence);
      }
      result.push_back(builder_.rules().unknown(example[result.size()], std::move(dependence)));
    }
  }
  result.insert(result.end(), next, source.end());
  return result;
}

// An axis whose size may change gets nodes of its own, which do not hold that size.
int32_t Encoder::basicIndex(int32_t x, std::vector<opnumIndex> indexes) {
  static_cast<void>(builder_.describe(x).indexed(indexes));
  const Extents extents = builder_.extentsOf(x);
  int64_t next = 0;
  for (opnumIndex& each : indexes) {
    if (each.kind == OPNUM_INDEX_ELLIPSIS)
      next += std::ssize(extents) - std::ranges::count_if(indexes, takesAxis);
    if (!takesAxis(each)) continue;
    const int64_t axis = next++;
    const Extent& extent = extents[axis];
    if (!extent.varies() || (each.kind == OPNUM_INDEX_AT ? each.start >= 0 : takesWholeAxis(each)))
      continue;
    if (each.kind == OPNUM_INDEX_AT) {
      x = node("reverse", {x}, {axis});
      each.start = ~each.start;
    } else if (staysWithin(each, extent.isFree() ? INT32_MAX : extent.example)) {
      x = sliceAnySize(x, axis, std::exchange(each, kWholeAxis));
    } else if (extent.isFree()) {
      x = sliceAxis(x, axis, std::exchange(each, kWholeAxis), false);
    } else {
      builder_.relyOnSize(extent);
    }
  }
  return fixedIndex(x, indexes);
}

// ND4J can count only from the front, so a bound from the end is one of the reversed axis.
int32_t Encoder::sliceAnySize(int32_t x, int64_t axis, opnumIndex slice) {
  if (slice.step < 0) x = node("reverse", {x}, {axis});
  slice = forward(slice);
  if (slice.start < 0 || slice.stop < 0) {
    const opnumIndex fromEnd{OPNUM_INDEX_SLICE, slice.stop < 0 ? -slice.stop : 0,
                             slice.start < 0 ? -slice.start : INT64_MAX, 1};
    x = node("reverse", {sliceAxis(node("reverse", {x}, {axis}), axis, fromEnd, true)}, {axis});
    slice = {OPNUM_INDEX_SLICE, std::max<int64_t>(slice.start, 0), INT64_MAX, slice.step};
  }
  return takesWholeAxis(slice) ? x : sliceAxis(x, axis, slice, true);
}

int32_t Encoder::sliceAxis(int32_t x, int64_t axis, const opnumIndex& slice, bool suitsNd4j) {
  const Shape shape = builder_.describe(x).shape;
  const bool isOpen = slice.step > 0 && slice.stop == INT64_MAX;
  Shape begins(shape.size());
  Shape ends = shape;
  Shape steps(shape.size(), 1);
  begins[axis] = slice.start;
  ends[axis] = isOpen ? shape[axis] : slice.stop;
  steps[axis] = slice.step;
  const int64_t openEnds = ((int64_t{1} << shape.size()) - 1) ^ (isOpen ? 0 : int64_t{1} << axis);
  Node part = stridedSliceNode(x, openEnds, begins, ends, steps);
  // ND4J refuses an end beyond the axis, unless some axis shrinks: here one that does not exist.
  if (!isOpen && shape.size() < 31) part.attributes.set("shrink_mask", int64_t{1} << shape.size());
  part.needsOpnum = !suitsNd4j;
  return builder_.add(std::move(part));
}

// ND4J's strided_slice is safe only for positive steps within bounds, without most of its masks.
int32_t Encoder::fixedIndex(int32_t x, std::span<const opnumIndex> indexes) {
  const Ref source = builder_.describe(x);
  const auto countOf = [&](opnumIndexKind kind) {
    return std::ranges::count(indexes, kind, &opnumIndex::kind);
  };
  Shape begins(source.rank());
  Shape ends = source.shape;
  Shape steps(source.rank(), 1);
  Shape reversed;
  Shape dropped;
  Shape added;
  int64_t axis = 0;
  for (const opnumIndex& each : indexes) {
    if (each.kind == OPNUM_INDEX_NEW_AXIS) {
      added.push_back(axis - std::ssize(dropped) + std::ssize(added));
    } else if (each.kind == OPNUM_INDEX_ELLIPSIS) {
      axis += source.rank() - countOf(OPNUM_INDEX_AT) - countOf(OPNUM_INDEX_SLICE);
    } else {
      // Indexing a line of bytes tells the first position, the count and the step.
      const Layout line(DType::INT8, Sizes(source.shape).subspan(axis, 1));
      const IndexedView part = indexedView(line.view(nullptr), {&each, 1});
      const int64_t count = part.layout.view(nullptr).length;
      const int64_t step = count > 1 ? part.layout.strides()[0] : 1;
      steps[axis] = std::abs(step);
      begins[axis] =
          part.byteOffset + std::min<int64_t>((count - 1) * step, 0) * (count > 0 ? 1 : 0);
      ends[axis] = count > 0 ? begins[axis] + ((count - 1) * steps[axis]) + 1 : 0;
      if (each.kind == OPNUM_INDEX_SLICE && each.step < 0) reversed.push_back(axis);
      if (each.kind == OPNUM_INDEX_AT) dropped.push_back(axis);
      ++axis;
    }
  }

  int64_t openEnds = 0;
  for (int i = 0; i < source.rank(); ++i) {
    const bool runsToEnd = ends[i] == source.shape[i] && std::ranges::count(dropped, i) == 0;
    if (runsToEnd) openEnds |= int64_t{1} << i;
  }
  const bool isWhole = std::ranges::count(begins, 0) == source.rank() &&
                       std::ranges::count(steps, 1) == source.rank() && ends == source.shape;
  if (!isWhole || !dropped.empty())
    x = builder_.add(stridedSliceNode(x, openEnds, begins, ends, steps));
  if (!reversed.empty()) x = node("reverse", {x}, reversed);
  if (!dropped.empty()) x = node("squeeze", {x}, dropped);
  return withNewAxes(x, added);
}

// `places` are among the result's axes, and in order.
int32_t Encoder::withNewAxes(int32_t x, Sizes places) {
  const Extents extents = builder_.extentsOf(x);
  if (places.empty() || !mayHaveOneElement(extents) || extents.size() + places.size() <= 2) {
    for (const int64_t place : places) x = node("expand_dims", {x}, {place});
    return x;
  }
  // ND4J's expand_dims goes wrong on a single element, beyond rank 2.
  Values sizes = sizesOf(x);
  for (const int64_t place : places) sizes.insert(sizes.begin() + place, integer(1));
  return reshape(x, sizes);
}

}  // namespace opnum
