// Our own ops, for the functions of the Python Array API standard that ND4J has in no such form.

#include "ops/library/arrays/standard.h"

#include <algorithm>

#include "ops/library/named_op.h"

namespace opnum {
namespace {

// Compares each element's diagonal, which counts upward from the main one, with k.
Ref compareDiagonals(ProgramBuilder& program, std::string_view comparison, int64_t rows,
                     int64_t columns, int64_t k) {
  const Ref rowNumbers = counting(program, rows).withAxis(1);
  const Ref columnNumbers = counting(program, columns);
  const Ref limit = program.constant(Value(std::clamp(k, -rows - 1, columns + 1)), DType::INT64);
  return program.apply(comparison, {columnNumbers, program.apply("add", {rowNumbers, limit})});
}

Ref eye(const NamedCall& call) {
  const Attributes& attributes = call.attributes;
  const int64_t rows = attributes.integer("rows");
  const int64_t columns = attributes.integer("columns");
  return identityMatrix(call.program, rows, columns, attributes.dtypeOr(DType::FLOAT64),
                        attributes.integer("diagonal"));
}

Ref triangle(const NamedCall& call) {
  const Ref& x = call.inputs[0];
  requireMatrices(x);
  const Ref isKept = compareDiagonals(call.program, call.detail, x.size(-2), x.size(-1),
                                      call.attributes.integer("diagonal"));
  return call.program.apply("where", {isKept, x, call.program.constant(0, x.dtype)});
}

Ref diagonal(const NamedCall& call) {
  Ref x = call.inputs[0];
  requireMatrices(x);
  const int64_t k = std::clamp(call.attributes.integer("diagonal"), -x.size(-2), x.size(-1));
  const int64_t length =
      std::min(x.size(-2) + std::min<int64_t>(k, 0), x.size(-1) - std::max<int64_t>(k, 0));
  x = x.sliced(-2, std::max<int64_t>(-k, 0), length).sliced(-1, std::max<int64_t>(k, 0), length);
  if (length > 1) x.strides[x.rank() - 2] += x.strides.back();
  x.strides.pop_back();
  x.shape.pop_back();
  return x;
}

Ref roll(const NamedCall& call) {
  Ref x = call.inputs[0];
  if (call.attributes.flag("flattened")) x = call.program.reshape(x, {{-1}});
  const Sizes pairs = call.attributes.integers("axes_and_shifts");
  for (size_t i = 0; i < pairs.size(); i += 2) {
    const int64_t axis = pairs[i];
    const int64_t size = x.size(axis);
    const int64_t shift = call.attributes.integer("axes_and_shifts", i + 1);
    if (x.length() == 0) continue;
    const int64_t moved = ((shift % size) + size) % size;
    x = call.program.join(
        std::array{x.sliced(axis, size - moved, moved), x.sliced(axis, 0, size - moved)}, axis);
  }
  return call.program.reshape(x, call.inputs[0].shape);
}

Ref tiled(const NamedCall& call) {
  Ref x = call.inputs[0];
  const Shape repeats = repeatsOfAllAxes(call.attributes, x.rank());
  while (x.rank() < std::ssize(repeats)) x = x.withAxis(0);
  return lowerNamedOp(call.program, "tile", {x}, {{}, repeats, {}, {}})[0];
}

// x, or a number repeated to make one slice of an array like `model`.
Ref asSlices(const Ref& x, const Ref& model, int axis) {
  Shape shape = model.shape;
  shape[axis] = 1;
  return x.rank() == 0 ? x.broadcastTo(shape) : x;
}

// One element longer than x, since it starts with the sum or product of none.
Ref scanFromIdentity(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Ref& x = call.inputs[0];
  const int axis = resolveAxis(call.attributes.integer("axis"), x.rank());
  const Ref unread = asSlices(program.constant(0, x.dtype), x, axis);
  return program.alongAxis(findOpByName(call.detail), program.join(std::array{x, unread}, axis),
                           axis, std::array{1.0});
}

Ref withEnds(const NamedCall& call, int64_t givenAxis) {
  const Ref& x = call.inputs[0];
  const int axis = resolveAxis(givenAxis, x.rank());
  Refs parts;
  DType dtype = x.dtype;
  for (const Ref& input : call.inputs) {
    parts.push_back(asSlices(input, x, axis));
    dtype = resultType(dtype, input.dtype);
  }
  if (call.has(2) || call.attributes.flag("prepends")) std::swap(parts[0], parts[1]);
  for (Ref& part : parts) part = call.program.cast(part, dtype);
  return call.program.join(parts, axis);
}

Ref differences(const NamedCall& call) {
  const int64_t axis = call.attributes.integer("axis");
  const int64_t order = call.attributes.integer("order");
  if (order < 0) fail(OPNUM_INVALID_ARGUMENT, "the order is negative: ", order);
  Ref x = call.has(1) ? withEnds(call, axis) : call.inputs[0];
  if (order >= x.size(axis) || x.length() == 0)
    return x.sliced(axis, 0, std::max<int64_t>(x.size(axis) - order, 0));
  for (int64_t done = 0; done < order; ++done) {
    const int64_t length = x.size(axis) - 1;
    x = call.program.apply(x.dtype == DType::BOOL ? "not_equal" : "subtract",
                           {x.sliced(axis, 1, length), x.sliced(axis, 0, length)});
  }
  return x;
}

Ref takenAlongAxis(const NamedCall& call) {
  return takeAlongAxis(call.program, call.inputs[0], call.inputs[1],
                       call.attributes.integer("axis"));
}

enum class PadMode : uint8_t { kConstant, kEdge, kReflect, kSymmetric, kWrap };

// Elements [first, first + count) along an axis of x, continued beyond one of its ends.
Ref continuation(ProgramBuilder& program, const Ref& x, int axis, PadMode mode, int64_t first,
                 int64_t count) {
  const int64_t n = x.shape[axis];
  if (count == 0) return x.sliced(axis, 0, 0);
  if (n == 0) fail(OPNUM_WRONG_SHAPE, "axis ", axis, " is empty, so only a constant can pad it");
  if (mode == PadMode::kEdge || n == 1) return x.sliced(axis, first < 0 ? 0 : n - 1, count, 0);
  const int64_t period =
      mode == PadMode::kWrap ? n : times(2, mode == PadMode::kReflect ? n - 1 : n);
  const auto sourceOf = [&](int64_t i) {
    const int64_t phase = (((first % period) + period) + (i % period)) % period;
    return phase < n ? phase : period - phase - (mode == PadMode::kSymmetric ? 1 : 0);
  };
  if (count < n) return x.sliced(axis, sourceOf(0), count, mode == PadMode::kWrap ? 1 : -1);
  return program.take(x, program.table(count, DType::INT64, sourceOf), axis);
}

// The widths, and any constants, broadcast to a pair for each axis.
Ref paddedInMode(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  Ref x = call.inputs[0];
  const auto mode =
      static_cast<PadMode>(call.attributes.choice("mode", static_cast<int64_t>(PadMode::kWrap)));
  requireIntegers(call.inputs[1], "the widths");
  if (call.has(2) && mode != PadMode::kConstant)
    fail(OPNUM_INVALID_ARGUMENT, "only the mode 'constant' takes values");
  const Shape pairs{x.rank(), 2};
  const Tensor given = program.contents(call.inputs[1].broadcastTo(pairs), DType::INT64);
  const Sizes widths(reinterpret_cast<const int64_t*>(given.data()), 2 * x.shape.size());
  if (std::ranges::any_of(widths, [](int64_t width) { return width < 0; }))
    fail(OPNUM_INVALID_ARGUMENT, "a width is negative: ", widths);
  const Ref values =
      call.has(2) ? program.cast(call.inputs[2], x.dtype) : program.constant(0, x.dtype);
  if (mode == PadMode::kConstant && values.length() == 1)
    return padded(program, x, widths, values.squeezed());
  for (int axis = 0; axis < x.rank(); ++axis) {
    const auto side = [&](int64_t which) {
      const int64_t count = widths[(2 * axis) + which];
      if (mode != PadMode::kConstant)
        return continuation(program, x, axis, mode, which == 0 ? -count : x.shape[axis], count);
      Shape shape = x.shape;
      shape[axis] = count;
      return values.broadcastTo(pairs).at(0, axis).at(0, which).broadcastTo(shape);
    };
    if (widths[2 * axis] > 0 || widths[(2 * axis) + 1] > 0)
      x = program.join(std::array{side(0), x, side(1)}, axis);
  }
  return x;
}

constexpr auto kStandardOps = std::to_array<NamedOp>({
    {"opnum_eye", "", "I rows columns diagonal=0 D dtype", "`eye`, in float64 by default.",
     single<eye>},
    {"opnum_tril", "x", "I diagonal=0", "`tril`.", single<triangle>, nullptr, 0, "less_equal"},
    {"opnum_triu", "x", "I diagonal=0", "`triu`.", single<triangle>, nullptr, 0, "greater_equal"},
    {"opnum_diagonal", "x", "I diagonal=0", "`linalg.diagonal`.", single<diagonal>},
    {"opnum_roll", "x", "I axes_and_shifts* B flattened",
     "`roll`, with pairs of an axis and a shift.", single<roll>},
    {"opnum_tile", "x", "I repeats*", "`tile`.", single<tiled>},
    {"opnum_cumulative_sum", "x", "I axis=-1",
     "Running sums that start with 0, and so are one longer.", single<scanFromIdentity>, nullptr, 0,
     "cumulative_sum"},
    {"opnum_cumulative_prod", "x", "I axis=-1", "Running products that start with 1.",
     single<scanFromIdentity>, nullptr, 0, "cumulative_prod"},
    {"opnum_diff", "x [end] [other_end]", "I axis=-1 order=1 B prepends",
     "`diff`. The flag says whether a single end goes first.", single<differences>},
    {"opnum_take_along_axis", "x indexes", "I axis=-1", "`take_along_axis`.",
     single<takenAlongAxis>},
    {"opnum_pad", "x widths [constants]", "I mode",
     "`pad`. Mode 0 is constant, 1 edge, 2 reflect, 3 symmetric and 4 wrap.", single<paddedInMode>,
     staticFrom<1, 1>},
});

}  // namespace

Ref counting(ProgramBuilder& program, int64_t length) {
  return program.alongAxis(findOpByName("cumulative_sum"),
                           program.full(1, DType::INT64, {&length, 1}), 0, std::array{1.0});
}

Ref identityMatrix(ProgramBuilder& program, int64_t rows, int64_t columns, DType dtype,
                   int64_t diagonal) {
  return program.cast(compareDiagonals(program, "equal", rows, columns, diagonal), dtype);
}

Ref takeAlongAxis(ProgramBuilder& program, const Ref& x, const Ref& indexes, int64_t axis) {
  requireRank(indexes, x.rank(), "the indexes");
  const int along = resolveAxis(axis, x.rank());
  Shape shape = x.shape;
  shape[along] = 1;
  const Layout others(x.dtype, shape);
  const Layout whole = broadcastTogether(std::array{others.view(nullptr), indexes.view()}, x.dtype);
  // The gather checks each index that it uses, but here it would use none.
  if (whole.view(nullptr).length == 0) {
    program.take(program.full(0, DType::BOOL, std::array{x.shape[along], int64_t{0}}), indexes, 0);
  }
  Refs coordinates;
  for (int64_t each = 0; each < x.rank(); ++each) {
    Ref places = counting(program, x.shape[each]);
    for (int64_t later = each + 1; later < x.rank(); ++later) places = places.withAxis(-1);
    coordinates.push_back((each == along ? program.asIndexes(indexes) : places)
                              .broadcastTo(whole.shape())
                              .withAxis(0));
  }
  return program.gather(x, program.join(coordinates, 0).movedAxis(0, -1));
}

void requireMatrices(const Ref& x) {
  if (x.rank() < 2) fail(OPNUM_WRONG_SHAPE, "x needs at least two axes, but has shape ", x.shape);
}

Shape repeatsOfAllAxes(const Attributes& attributes, int rank) {
  const Sizes given = attributes.integers("repeats");
  Shape repeats(std::max<int64_t>(rank - std::ssize(given), 0), 1);
  repeats.insert(repeats.end(), given.begin(), given.end());
  return repeats;
}

std::span<const NamedOp> standardOps() { return kStandardOps; }

}  // namespace opnum
