// The nodes for constants, casts, sizes and views. A size that may differ from the example's is
// never written into a node: the graph computes it.

#include <algorithm>
#include <numeric>
#include <utility>

#include "formats/nd4j/encoder.h"
#include "helpers/axis_changes.h"
#include "ops/planners/elementwise.h"
#include "ops/planners/joining.h"

namespace opnum {
namespace {

// Such a constant is stored once, whatever views and dtypes of it are used.
bool isLarge(const ArrayView& array) { return array.length >= 1024; }

Shape examplesOf(const Extents& extents) {
  Shape shape;
  for (const Extent& extent : extents) shape.push_back(extent.example);
  return shape;
}

}  // namespace

int32_t Encoder::node(std::string_view op, Values inputs, const Shape& integers) {
  return builder_.add(namedNode(op, std::move(inputs), {{}, integers, {}, {}}));
}

int32_t Encoder::withExtents(int32_t result, int32_t firstNew, Extents extents) {
  if (result >= firstNew) builder_.setExtents(result, std::move(extents));
  return result;
}

int32_t Encoder::constant(const ArrayView& array, DType dtype) {
  if (!isLarge(array)) return storedConstant(array, dtype);
  std::vector<int32_t> order(array.rank());
  std::iota(order.begin(), order.end(), 0);
  if (!array.isRowMajor()) {
    std::ranges::stable_sort(order, std::greater(),
                             [&](int32_t axis) { return std::abs(array.strides[axis]); });
  }
  Layout distinct(array.dtype);
  std::vector<int32_t> back(order.size());
  for (const int32_t axis : order) {
    back[axis] = distinct.rank();
    distinct.addAxis(array.strides[axis] == 0 ? 1 : array.shape[axis], array.strides[axis]);
  }
  const int32_t stored = cast(storedConstant(distinct.view(array.data), array.dtype), dtype);
  return broadcast(permute(stored, back), constantSizes(array.shape));
}

// ND4J cannot load a constant of the two wide unsigned dtypes.
int32_t Encoder::storedConstant(const ArrayView& array, DType dtype) {
  if (dtype != DType::UINT32 && dtype != DType::UINT64) return builder_.constant(array, dtype);
  const Tensor exact = copyOf(builder_.backend(), array, dtype);
  return node("cast", {builder_.constant(exact.view(), DType::INT64)}, {codeOf(dtype)});
}

int32_t Encoder::cast(int32_t x, DType dtype) {
  const DType from = builder_.describe(x).dtype;
  if (from == dtype) return x;
  // ND4J would keep the bits.
  if (from == DType::UINT16 && dtype == DType::FLOAT16) x = cast(x, DType::FLOAT32);
  return withExtents(node("cast", {x}, {codeOf(dtype)}), 0, builder_.extentsOf(x));
}

int32_t Encoder::integer(int64_t value) {
  return builder_.constant(scalarView(&value, DType::INT64), DType::INT64);
}

Encoder::Values Encoder::constantSizes(Sizes shape) {
  Values sizes;
  for (const int64_t size : shape) sizes.push_back(integer(size));
  return sizes;
}

int32_t Encoder::sizeAt(int32_t x, int64_t axis) {
  const Extents extents = builder_.extentsOf(x);
  const Extent& extent = extents[resolveAxis(axis, static_cast<int>(extents.size()))];
  return extent.varies() ? builder_.sizeOf(x, axis) : integer(extent.example);
}

Encoder::Values Encoder::sizesOf(int32_t x) {
  Values sizes;
  for (int axis = 0; axis < builder_.describe(x).rank(); ++axis) sizes.push_back(sizeAt(x, axis));
  return sizes;
}

Extents Encoder::extentsOfSizes(const Values& sizes) {
  Extents extents;
  for (const int32_t size : sizes) extents.push_back(builder_.extentOfSize(size));
  return extents;
}

// An int64 vector.
int32_t Encoder::shapeOperand(const Values& sizes) {
  const Extents extents = extentsOfSizes(sizes);
  if (std::ranges::none_of(extents, &Extent::varies)) {
    const Layout list(DType::INT64, std::array{std::ssize(sizes)});
    return builder_.constant(list.view(examplesOf(extents).data()), DType::INT64);
  }
  Values parts;
  for (size_t i = 0; i < sizes.size(); ++i)
    parts.push_back(extents[i].varies() ? cast(sizes[i], DType::INT64)
                                        : integer(extents[i].example));
  if (!shapes_.contains(parts)) shapes_.emplace(parts, node("stack", parts, {0}));
  return shapes_[parts];
}

int32_t Encoder::withRank(int32_t x, int rank) {
  Extents extents = builder_.extentsOf(x);
  if (std::ssize(extents) >= rank) return x;
  builder_.relyOnRanks();
  extents.insert(extents.begin(), rank - extents.size(), Extent());
  const Tensor* stored = builder_.stored(x);
  if (stored != nullptr && !isLarge(stored->view())) {
    const Layout layout(stored->view().dtype, examplesOf(extents));
    return builder_.constant(layout.view(stored->data()), layout.dtype());
  }
  while (builder_.describe(x).rank() < rank) x = node("expand_dims", {x}, {0});
  return withExtents(x, 0, std::move(extents));
}

// Those to which the values broadcast, apart from their last `skippedAxes`.
Encoder::Values Encoder::broadcastSizes(const Values& values, int skippedAxes) {
  int rank = 0;
  for (const int32_t value : values) rank = std::max(rank, builder_.describe(value).rank());
  if (rank > skippedAxes) builder_.relyOnRanks();
  Values sizes;
  for (int axis = -rank; axis < -skippedAxes; ++axis) {
    int32_t size = integer(1);
    Extent whole;
    for (const int32_t value : values) {
      const Extents extents = builder_.extentsOf(value);
      if (std::ssize(extents) < -axis) continue;
      const Extent& own = extents.end()[axis];
      const Extent before = std::exchange(whole, ExtentRules::broadcast({whole}, {own})[0]);
      if (whole == before) continue;
      const int32_t ownSize = sizeAt(value, axis);
      size = whole == own ? ownSize
                          : node("select", {node("equals", {size, integer(1)}), ownSize, size});
      builder_.setExtentOfSize(size, whole);
    }
    sizes.push_back(size);
  }
  return sizes;
}

Encoder::Values Encoder::withOneShape(Values values) {
  const Values sizes = broadcastSizes(values, 0);
  for (int32_t& value : values) value = broadcast(value, sizes);
  return values;
}

int32_t Encoder::broadcast(int32_t x, const Values& sizes) {
  Extents extents = extentsOfSizes(sizes);
  if (extents == builder_.extentsOf(x)) return x;
  return withExtents(node("broadcast_to", {x, shapeOperand(sizes)}), 0, std::move(extents));
}

int32_t Encoder::reshape(int32_t x, const Values& sizes) {
  const Extents extents = extentsOfSizes(sizes);
  Values inputs = {x};
  Shape arguments = {-'c'};
  if (std::ranges::any_of(extents, &Extent::varies)) {
    inputs.push_back(shapeOperand(sizes));
  } else {
    std::ranges::copy(examplesOf(extents), std::back_inserter(arguments));
  }
  Extents source = builder_.extentsOf(x);
  const auto inferred = std::ranges::find(extents, -1, &Extent::example);
  const Dependence assumed =
      inferred != extents.end() ? matchSizes(x, sizes, source) : Dependence();
  const int32_t result = node("reshape", std::move(inputs), arguments);
  return withExtents(
      result, 0,
      builder_.rules().reshaped(source, extents, builder_.describe(result).shape, assumed));
}

// An axis of x may have come from broadcasting one of the sizes with others. It equals that size
// unless the size is 1, so it is taken to, under the conditions that are returned.
Dependence Encoder::matchSizes(int32_t x, const Values& sizes, Extents& source) {
  const Extents wanted = extentsOfSizes(sizes);
  Dependence assumed;
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (!wanted[i].isFree() || std::ranges::count(source, wanted[i]) > 0) continue;
    const auto axis = std::ranges::find_if(source, [&](const Extent& own) {
      return own.example == wanted[i].example && std::ranges::count(wanted, own) == 0 &&
             std::ranges::find_first_of(own.symbols, wanted[i].symbols) != own.symbols.end();
    });
    if (axis == source.end()) continue;
    const Values pair = {sizeAt(x, axis - source.begin()), cast(sizes[i], DType::INT64)};
    if (!equalities_.contains(pair)) equalities_.emplace(pair, node("equals", pair));
    assumed.conditions.insert(equalities_[pair]);
    *axis = wanted[i];
  }
  return assumed;
}

int32_t Encoder::permute(int32_t x, Axes order) {
  const Ref source = builder_.describe(x);
  static_cast<void>(source.permuted(order));
  const Extents before = builder_.extentsOf(x);
  Shape axes;
  Extents extents;
  for (const int32_t axis : order) {
    axes.push_back(resolveAxis(axis, source.rank()));
    extents.push_back(before[axes.back()]);
  }
  if (builder_.stored(x) == nullptr) builder_.relyOnRanks();
  if (std::ranges::is_sorted(axes)) return x;
  return withExtents(node("permute", {x}, axes), 0, std::move(extents));
}

int32_t Encoder::changeAxes(int32_t x, int32_t change, Axes axes) {
  const Shape shape = builder_.describe(x).shape;
  if (change == OPNUM_MOVE_AXES)
    return permute(x, orderAfterMove(static_cast<int>(shape.size()), axes));
  const std::vector<opnumIndex> indexes = indexesOfChange(shape, change, axes);
  const Extents extents = builder_.extentsOf(x);
  const bool seeksOnes = axes.size() == 1 && axes[0] == OPNUM_ALL_AXES;
  if (change == OPNUM_SQUEEZE_AXES && seeksOnes && dependenceOf(extents).isFree)
    fail(OPNUM_UNSUPPORTED, "only a run can tell whether a free axis has size 1; list the axes");
  std::vector<opnumBuilderSelector> selectors;
  for (const opnumIndex& index : indexes) {
    const auto axis = std::ssize(selectors);
    selectors.push_back({index, -1, -1, -1});
    if (change != OPNUM_SQUEEZE_AXES || (index.kind != OPNUM_INDEX_AT && !seeksOnes)) continue;
    if (extents[axis].isFree()) {
      node("Assert", {node("equals", {sizeAt(x, axis), integer(1)})});
    } else {
      builder_.relyOnSize(extents[axis]);
    }
  }
  return select(x, selectors);
}

int32_t Encoder::join(std::span<const int32_t> parts, int32_t axis) {
  Refs refs;
  std::vector<ArrayView> views;
  for (const int32_t part : parts) refs.push_back(builder_.describe(part));
  for (const Ref& ref : refs) views.push_back(ref.view());
  const Layout joined = concatLayout(views, axis);
  const int along = resolveAxis(axis, joined.rank());
  builder_.relyOnRanks();
  Values converted;
  std::vector<Extents> extents;
  for (const int32_t part : parts) {
    converted.push_back(cast(part, joined.dtype()));
    extents.push_back(builder_.extentsOf(part));
  }
  return withExtents(node("concat", std::move(converted), {along}), 0,
                     builder_.rules().joined(extents, along, joined.shape()));
}

}  // namespace opnum
