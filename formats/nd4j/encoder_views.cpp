// The nodes for constants, casts and views. They hold as few sizes as they can, so that a graph
// still runs when a free axis changes.

#include <algorithm>
#include <utility>

#include "formats/nd4j/encoder.h"
#include "ops/planners/joining.h"

namespace opnum {
namespace {

// Forward or backward.
bool takesWholeAxis(const opnumIndex& slice) {
  if (slice.step == -1)
    return (slice.start == -1 || slice.start == INT64_MAX) && slice.stop == INT64_MIN;
  return slice.step == 1 && (slice.start == 0 || slice.start == INT64_MIN) &&
         slice.stop == INT64_MAX;
}

Node stridedSliceNode(int32_t x, int64_t openEnds, Sizes begins, Sizes ends, Sizes steps) {
  Shape arguments = {0, 0, openEnds, 0, 0};
  for (const Sizes list : {begins, ends, steps})
    arguments.insert(arguments.end(), list.begin(), list.end());
  return namedNode("strided_slice", {x}, {{}, std::move(arguments), {}, {}});
}

}  // namespace

int32_t Encoder::node(std::string_view op, Values inputs, Shape integers) {
  return builder_.add(namedNode(op, std::move(inputs), {{}, std::move(integers), {}, {}}));
}

// ND4J cannot load a constant of the two wide unsigned dtypes.
int32_t Encoder::constant(const ArrayView& array, DType dtype) {
  if (dtype != DType::UINT32 && dtype != DType::UINT64) return builder_.constant(array, dtype);
  const Tensor exact = *builder_.stored(builder_.constant(array, dtype));
  return node("cast", {builder_.constant(exact.view(), DType::INT64)}, {codeOf(dtype)});
}

int32_t Encoder::cast(int32_t x, DType dtype) {
  const DType from = builder_.describe(x).dtype;
  if (from == dtype) return x;
  // ND4J would keep the bits.
  if (from == DType::UINT16 && dtype == DType::FLOAT16) x = cast(x, DType::FLOAT32);
  return node("cast", {x}, {codeOf(dtype)});
}

int32_t Encoder::withRank(int32_t x, int rank) {
  Shape shape = builder_.describe(x).shape;
  if (std::ssize(shape) >= rank) return x;
  if (const Tensor* stored = builder_.stored(x)) {
    shape.insert(shape.begin(), rank - shape.size(), 1);
    const Layout layout(stored->view().dtype, shape);
    return builder_.constant(layout.view(stored->data()), layout.dtype());
  }
  return withRank(node("expand_dims", {x}, {0}), rank);
}

Encoder::Values Encoder::withOneShape(Values values) {
  Refs refs;
  std::vector<ArrayView> views;
  for (const int32_t value : values) refs.push_back(builder_.describe(value));
  for (const Ref& ref : refs) views.push_back(ref.view());
  const Layout whole = broadcastTogether(views, DType::BOOL);
  const auto isWhole = [&](int32_t value) {
    return std::ranges::equal(builder_.describe(value).shape, whole.shape());
  };
  const auto found = std::ranges::find_if(
      values, [&](int32_t value) { return isWhole(value) && builder_.stored(value) == nullptr; });
  const int32_t model = found != values.end() ? *found : -1;
  for (int32_t& value : values) {
    if (isWhole(value)) continue;
    value = model >= 0 ? node("broadcast_to", {value, node("shape_of", {model})})
                       : broadcast(value, whole.shape());
  }
  return values;
}

int32_t Encoder::broadcast(int32_t x, Sizes shape) {
  if (std::ranges::equal(builder_.describe(x).shape, shape)) return x;
  const Layout list(DType::INT64, std::array{static_cast<int64_t>(shape.size())});
  return node("broadcast_to", {x, constant(list.view(shape.data()), DType::INT64)});
}

int32_t Encoder::reshape(int32_t x, Sizes shape) {
  Shape arguments = {-'c'};
  arguments.insert(arguments.end(), shape.begin(), shape.end());
  return node("reshape", {x}, std::move(arguments));
}

int32_t Encoder::permute(int32_t x, Axes order) {
  const Ref source = builder_.describe(x);
  static_cast<void>(source.permuted(order));
  Shape axes;
  for (const int32_t axis : order) axes.push_back(resolveAxis(axis, source.rank()));
  return std::ranges::is_sorted(axes) ? x : node("permute", {x}, std::move(axes));
}

int32_t Encoder::join(std::span<const int32_t> parts, int32_t axis) {
  Refs refs;
  std::vector<ArrayView> views;
  for (const int32_t part : parts) refs.push_back(builder_.describe(part));
  for (const Ref& ref : refs) views.push_back(ref.view());
  const Layout joined = concatLayout(views, axis);
  Values converted;
  for (const int32_t part : parts) converted.push_back(cast(part, joined.dtype()));
  return node("concat", std::move(converted), {resolveAxis(axis, joined.rank())});
}

// What depends on a free axis's size is left to the run, in a node of its own.
int32_t Encoder::index(int32_t x, std::span<const opnumIndex> indexes) {
  const Ref source = builder_.describe(x);
  static_cast<void>(source.indexed(indexes));
  std::vector<opnumIndex> rest(indexes.begin(), indexes.end());
  const auto takesAxis = [](const opnumIndex& each) {
    return each.kind == OPNUM_INDEX_AT || each.kind == OPNUM_INDEX_SLICE;
  };
  int64_t axis = 0;
  for (opnumIndex& each : rest) {
    if (each.kind == OPNUM_INDEX_ELLIPSIS)
      axis += source.rank() - std::ranges::count_if(indexes, takesAxis);
    if (!takesAxis(each) || !builder_.isFree(x, axis++)) continue;
    if (each.kind == OPNUM_INDEX_AT && each.start < 0) {
      x = sliceFreeAxis(
          x, axis - 1,
          {OPNUM_INDEX_SLICE, each.start, each.start == -1 ? INT64_MAX : each.start + 1, 1});
      each.start = 0;
    } else if (each.kind == OPNUM_INDEX_SLICE && !takesWholeAxis(each)) {
      x = sliceFreeAxis(x, axis - 1, std::exchange(each, {OPNUM_INDEX_SLICE, 0, INT64_MAX, 1}));
    }
  }
  return fixedIndex(x, rest);
}

int32_t Encoder::sliceFreeAxis(int32_t x, int64_t axis, const opnumIndex& slice) {
  const Shape shape = builder_.describe(x).shape;
  const bool isOpen = slice.step > 0 && slice.stop == INT64_MAX;
  Shape begins(shape.size());
  Shape ends = shape;
  Shape steps(shape.size(), 1);
  begins[axis] = slice.step > 0 && slice.start == INT64_MIN ? 0 : slice.start;
  ends[axis] = isOpen ? shape[axis] : slice.stop;
  steps[axis] = slice.step;
  const int64_t openEnds = ((int64_t{1} << shape.size()) - 1) ^ (isOpen ? 0 : int64_t{1} << axis);
  const bool suitsNd4j = slice.step > 0 && slice.step <= INT32_MAX && begins[axis] >= 0 &&
                         begins[axis] < ends[axis] && ends[axis] <= shape[axis];
  return builder_.add(stridedSliceNode(x, openEnds, begins, ends, steps), !suitsNd4j);
}

// ND4J's strided_slice is safe only for positive steps within bounds, without most of its masks.
int32_t Encoder::fixedIndex(int32_t x, std::span<const opnumIndex> indexes) {
  const Ref source = builder_.describe(x);
  const Ref result = source.indexed(indexes);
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
  // ND4J's expand_dims goes wrong on a single element. The first axis that was there may be free.
  if (!added.empty() && result.length() == 1) {
    Shape ones = result.shape;
    int64_t first = 0;
    while (std::ranges::count(added, first) > 0) ++first;
    if (first < result.rank()) ones[first] = -1;
    return reshape(x, ones);
  }
  for (const int64_t place : added) x = node("expand_dims", {x}, {place});
  return x;
}

}  // namespace opnum
