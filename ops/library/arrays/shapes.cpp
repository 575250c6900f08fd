// Ops that rearrange and repeat arrays. Most give views.

#include "ops/library/arrays/shapes.h"

#include <algorithm>
#include <numeric>

#include "ops/gradients/reverse_mode.h"

namespace opnum {
namespace {

constexpr size_t kNoInput = SIZE_MAX;

// Beside a size of 0, any size would do for -1. ND4J and TensorFlow choose as if each 0 were 1.
void resolveBesideZero(Shape& shape, const Ref& x) {
  const auto free = std::ranges::find(shape, -1);
  if (free == shape.end() || x.length() != 0 || std::ranges::count(shape, 0) == 0) return;
  const auto product = [](Sizes sizes) {
    return std::accumulate(sizes.begin(), sizes.end(), int64_t{1}, [](int64_t total, int64_t size) {
      return times(total, std::max<int64_t>(size, 1));
    });
  };
  *free = product(x.shape) / product(shape);
}

Ref reshape(const NamedCall& call) {
  // The shape may follow a negated letter for the order.
  const Sizes given = call.attributes.integers("shape");
  const int64_t order = given.empty() ? 0 : -std::max<int64_t>(given[0], -INT64_MAX);
  const bool hasOrder = order == 'c' || order == 'f';
  Shape shape = call.integersOr(1, "shape");
  if (hasOrder && !call.has(1)) shape.erase(shape.begin());
  resolveBesideZero(shape, call.inputs[0]);
  if (order != 'f') return call.program.reshape(call.inputs[0], shape);
  std::ranges::reverse(shape);
  return reversedAxes(call.program.reshape(reversedAxes(call.inputs[0]), shape));
}

Ref setShape(const NamedCall& call) {
  return call.program.reshape(call.inputs[0], call.integers(1));
}

Ref reshapeLike(const NamedCall& call) {
  return call.program.reshape(call.inputs[0], call.inputs[1].shape);
}

// The caller's output decides the order in memory.
Ref inOrder(const NamedCall& call) { return call.inputs[0]; }

Refs exposed(const NamedCall& call) { return {call.inputs.begin(), call.inputs.end()}; }

Ref permute(const NamedCall& call) {
  const Shape order = call.integersOr(1, "axes");
  return order.empty() ? reversedAxes(call.inputs[0]) : call.inputs[0].permuted(axesFrom(order));
}

Ref expandDims(const NamedCall& call) {
  const bool isInput = !call.attributes.has("axis") && call.has(1);
  return call.inputs[0].withAxis(isInput ? call.integer(1) : call.attributes.integer("axis"));
}

Ref squeeze(const NamedCall& call) {
  Ref x = call.inputs[0];
  const Shape axes = call.integersOr(call.attributes.has("axes") ? kNoInput : 1, "axes");
  if (axes.empty()) return x.squeezed();
  const AxisSet dropped = resolveAxes(axesFrom(axes), x.rank());
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    // ND4J leaves a longer axis as it is.
    if (!dropped[axis] || x.shape[axis] > 1) continue;
    if (x.shape[axis] == 0) fail(OPNUM_WRONG_SHAPE, "axis ", axis, " has size 0, not 1");
    x = x.at(axis, 0);
  }
  return x;
}

Ref flatten(const NamedCall& call) {
  return flattenedAt(call.program, call.inputs[0], call.attributes.integer("axis"));
}

Ref tile(const NamedCall& call) {
  const Ref& x = call.inputs[0];
  const bool isListed = std::ssize(call.attributes.integers("repeats")) == x.rank();
  const Shape repeats = call.integersOr(isListed ? kNoInput : 1, "repeats");
  if (std::ssize(repeats) != x.rank() ||
      std::ranges::any_of(repeats, [](int64_t count) { return count < 0; })) {
    fail(OPNUM_INVALID_ARGUMENT, "the repeats are ", repeats,
         ", but each axis needs one that is not negative");
  }
  Layout repeated(x.dtype);
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (repeats[axis] != 1) repeated.addAxis(repeats[axis], 0);
    if (x.shape[axis] != 1) repeated.addAxis(x.shape[axis], x.strides[axis]);
    shape.push_back(times(repeats[axis], x.shape[axis]));
  }
  return call.program.reshape(x.viewedAs(repeated), shape);
}

Ref tileToShape(const NamedCall& call) {
  return call.inputs[0].broadcastTo(call.attributes.integers("shape"));
}

Ref repeatEach(const NamedCall& call) {
  const Sizes given = call.attributes.integers("counts_and_axis");
  if (call.has(1) ? given.size() != 1 : given.size() < 2) {
    fail(OPNUM_INVALID_ARGUMENT, "the integer arguments are ", given, ", but must be ",
         call.has(1) ? "the axis alone" : "the counts and then the axis");
  }
  const Ref counts =
      call.has(1) ? call.inputs[1] : call.program.integerVector(given.first(given.size() - 1));
  return lowerNamedOp(call.program, "opnum_repeat", {call.inputs[0], counts},
                      {{}, {given.back()}, {}, {}})[0];
}

Ref rollByShifts(const NamedCall& call) {
  const Shape shifts = call.has(1) ? call.integers(1) : Shape{call.attributes.integer("shift")};
  Shape axes = call.integersOr(2, "axes");
  const bool isFlattened = axes.empty() && !shifts.empty();
  if (isFlattened) axes = {0};
  if (shifts.size() != 1 && shifts.size() != axes.size())
    fail(OPNUM_INVALID_ARGUMENT, "it has ", shifts.size(), " shifts for ", axes.size(), " axes");
  std::vector<int64_t> pairs;
  for (size_t i = 0; i < axes.size(); ++i)
    pairs.insert(pairs.end(), {axes[i], shifts[shifts.size() == 1 ? 0 : i]});
  return lowerNamedOp(call.program, "opnum_roll", {call.inputs[0]},
                      {{}, std::move(pairs), {isFlattened}, {}})[0];
}

Ref reverse(const NamedCall& call) {
  Ref x = call.inputs[0];
  const AxisSet flipped = resolveAxes(axesFrom(call.integersOr(1, "axes")), x.rank());
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (flipped[axis]) x = x.flipped(axis);
  }
  return x;
}

Ref broadcast(const NamedCall& call) { return call.inputs[0].broadcastTo(call.integers(1)); }

Ref diagonalMatrix(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Ref& x = call.inputs[0];
  const int64_t length = x.length();
  Shape shape = x.shape;
  shape.insert(shape.end(), x.shape.begin(), x.shape.end());
  Ref z = program.copy(program.full(0, x.dtype, shape));
  const Ref diagonal =
      program.reshape(z, std::array{length * length}).sliced(0, 0, length, length + 1);
  program.overwrite(program.reshape(x, std::array{length}), diagonal);
  return z;
}

constexpr auto kShapeOps = std::to_array<NamedOp>({
    {"reshape", "x [shape]", "I shape*",
     "x in another shape. The I arguments may start with -99 for C order, or -102 for Fortran's.",
     single<reshape>, staticFrom<1>},
    {"set_shape", "x shape", "", "x's row-major elements in another shape.", single<setShape>,
     staticFrom<1>},
    {"reshapeas reshape_as", "x y", "", "x in y's shape.", single<reshapeLike>},
    {"order", "x", "I fortran",
     "x itself. The output that it is given decides the order in memory.", single<inOrder>},
    {"expose Enter enter", "arrays+ -> arrays+", "", "The inputs themselves.", exposed},
    {"permute", "x [axes]", "I axes*", "Reorders the axes. Without a list, it reverses them.",
     single<permute>, staticFrom<1>},
    {"transpose", "x [axes]", "I axes*", "Reverses the axes, or puts them in the order given.",
     single<permute>, staticFrom<1>},
    {"expand_dims", "x [axis]", "I axis",
     "Adds an axis of size 1. The I argument counts before the input.", single<expandDims>,
     staticFrom<1>},
    {"squeeze", "x [axes]", "I axes*",
     "Drops axes of size 1, and leaves a longer one. The I arguments count before the input.",
     single<squeeze>, staticFrom<1>},
    {"flatten_2d", "x", "I axis", "A matrix, whose columns are the axes from that one on.",
     single<flatten>},
    {"tile", "x [repeats]", "I repeats*",
     "Repeats the whole array. The I arguments count before the input.", single<tile>,
     staticFrom<1>},
    {"tile_bp", "x [repeats] gradient", "I repeats*", "The gradient of `tile`.",
     backwardFromLast<tile>, isBetweenFirstAndLast},
    {"broadcast_to", "x shape", "", "x, broadcast to that shape.", single<broadcast>,
     staticFrom<1>},
    {"tile_to_shape", "x", "I shape*", "x, broadcast to that shape.", single<tileToShape>},
    {"tile_to_shape_bp", "x gradient", "I shape*", "The gradient of `tile_to_shape`.",
     backwardFromLast<tileToShape>},
    {"repeat", "x [counts]", "I counts_and_axis*",
     "Repeats each slice along the axis, by one count for all or by one for each.",
     single<repeatEach>, staticFrom<1>},
    {"roll", "x [shifts] [axes]", "I shift axes*",
     "Shifts cyclically along the axes. Without axes, it shifts the row-major elements.",
     single<rollByShifts>, staticFrom<1>},
    {"reverse reverse_v2", "x [axes]", "I axes*", "Flips along the axes.", single<reverse>,
     staticFrom<1>},
    {"reverse_bp", "x [axes] gradient", "I axes*", "The gradient of `reverse`.",
     backwardFromLast<reverse>, isBetweenFirstAndLast},
    {"diag MatrixDiag", "x", "", "An array of twice the rank, with x on its diagonal.",
     single<diagonalMatrix>},
});

}  // namespace

Ref reversedAxes(const Ref& x) {
  std::vector<int32_t> order(x.rank());
  std::iota(order.rbegin(), order.rend(), 0);
  return x.permuted(order);
}

std::vector<int32_t> spannedLast(Sizes spanned, int rank) {
  const AxisSet isSpanned = resolveAxes(axesFrom(spanned), rank);
  std::vector<int32_t> order(rank);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int32_t axis) { return std::pair(isSpanned[axis], axis); });
  return order;
}

Ref withLeadingAxesJoined(ProgramBuilder& program, const Ref& x, int count) {
  Shape shape(x.shape.begin() + count, x.shape.end());
  shape.insert(shape.begin(), productOf(Sizes(x.shape).first(count)));
  return program.reshape(x, shape);
}

Ref flattenedAt(ProgramBuilder& program, const Ref& x, int64_t axis) {
  const int split = axis == x.rank() ? x.rank() : resolveAxis(axis, x.rank());
  const Sizes sizes = x.shape;
  return program.reshape(
      x, std::array{productOf(sizes.first(split)), productOf(sizes.subspan(split))});
}

Refs cutAlong(const Ref& x, int64_t axis, Sizes sizes) {
  Refs parts;
  for (int64_t start = 0; const int64_t size : sizes) {
    parts.push_back(x.sliced(axis, start, size));
    start += size;
  }
  return parts;
}

Ref rowsFor(ProgramBuilder& program, const Ref& x, const Ref& ids) {
  if (ids.rank() > x.rank() || !std::ranges::equal(ids.shape, Sizes(x.shape).first(ids.rank()))) {
    fail(OPNUM_WRONG_SHAPE, "an array of shape ", x.shape,
         " does not start with the shape of its indices, ", ids.shape);
  }
  return withLeadingAxesJoined(program, x, ids.rank());
}

Ref gradientOfFirstInput(const NamedCall& call, size_t seed, Refs (*forward)(const NamedCall&)) {
  Refs inputs(call.inputs.begin(), call.inputs.end());
  inputs.erase(inputs.begin() + static_cast<std::ptrdiff_t>(seed));
  const auto ofFirst = [&](const Refs& watched) {
    inputs[0] = watched[0];
    return forward({call.program, inputs, call.attributes});
  };
  return gradientsOf(call.program, call.inputs.first(1), ofFirst, call.inputs.subspan(seed, 1))[0];
}

std::span<const NamedOp> shapeOps() { return kShapeOps; }

}  // namespace opnum
