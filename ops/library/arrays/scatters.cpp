// Ops that replace the slices that indexes pick, or combine them with updates.

#include <algorithm>
#include <unordered_map>

#include "ops/library/arrays/scattered.h"
#include "ops/library/arrays/shapes.h"
#include "ops/library/arrays/standard.h"

namespace opnum {
namespace {

// The scatter counts the updates, but would take them in any shape. Axes of size 1 may come and
// go, since ND4J takes rows and columns for vectors.
Ref scatterAt(const NamedCall& call, const Ref& x, const Ref& indexes, const Ref& updates) {
  Ref z = scattered(call.program, x, indexes, updates, call.detail);
  Shape shape(indexes.shape.begin(), indexes.shape.end() - 1);
  shape.insert(shape.end(), x.shape.begin() + indexes.shape.back(), x.shape.end());
  Shape longAxes;
  std::ranges::remove_copy(shape, std::back_inserter(longAxes), 1);
  if (updates.length() > 0 && updates.squeezed().shape != longAxes)
    requireShape(updates, shape, "the updates");
  return z;
}

Ref scatterRows(const NamedCall& call) {
  const Ref& x = call.inputs[0];
  const Ref& indexes = call.inputs[1];
  if (x.rank() == 0) fail(OPNUM_WRONG_SHAPE, "x is a scalar, and so has no rows to index");
  Ref updates = call.inputs[2];
  if (updates.rank() == 0) {
    Shape shape = x.shape;
    shape.insert(shape.erase(shape.begin()), indexes.shape.begin(), indexes.shape.end());
    updates = updates.broadcastTo(shape);
  }
  return scatterAt(call, x, indexes.withAxis(-1), updates);
}

Ref scatterSlices(const NamedCall& call) {
  return scatterAt(call, call.inputs[0], call.inputs[1], call.inputs[2]);
}

Ref scatterIntoZeros(const NamedCall& call) {
  const Ref& updates = call.inputs[1];
  return scatterAt(call, call.program.full(0, updates.dtype, call.integers(2)), call.inputs[0],
                   updates);
}

// Takes a count and then that many integers off the front of `rest`.
Sizes takeCountedList(Sizes& rest, std::string_view name) {
  if (rest.empty() || rest[0] < 0 || rest[0] >= std::ssize(rest))
    fail(OPNUM_INVALID_ARGUMENT, "the integer arguments lack a count of ", name, " and as many");
  const Sizes list = rest.subspan(1, rest[0]);
  rest = rest.subspan(1 + list.size());
  return list;
}

Ref scatterSubArrays(const NamedCall& call) {
  constexpr auto kCombiners = std::to_array<std::string_view>(
      {"add", "subtract", "multiply", "divide", "reverse_subtract", "reverse_divide", ""});
  if (call.has(2)) return scatterRows(call);
  ProgramBuilder& program = call.program;
  const Ref& x = call.inputs[0];
  const Ref& updates = call.inputs[1];
  const std::string_view combiner =
      kCombiners[call.attributes.choice("op", std::ssize(kCombiners) - 1)];
  Sizes rest = call.attributes.integers("lists");
  const Sizes axes = takeCountedList(rest, "axes");
  const Sizes indexes = takeCountedList(rest, "indices");
  if (!rest.empty()) fail(OPNUM_INVALID_ARGUMENT, "the arguments ", rest, " follow the indices");
  requireRank(updates, x.rank(), "the updates");

  const std::vector<int32_t> order = spannedLast(axes, x.rank());
  const int outer = x.rank() - static_cast<int>(resolveAxes(axesFrom(axes), x.rank()).count());
  const Ref ordered = x.permuted(order);
  const Ref rows = withLeadingAxesJoined(program, ordered, outer);
  const Ref listed = withLeadingAxesJoined(program, updates.permuted(order), outer);
  Shape shape = rows.shape;
  shape[0] = std::ssize(indexes);
  requireShape(listed, shape, "the list of the updates' sub-arrays");
  const Ref z =
      scattered(program, rows, program.integerVector(indexes).withAxis(1), listed, combiner);
  return program.reshape(z, ordered.shape).permuted(inverseOf(order));
}

Ref invertPermutation(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Ref& x = call.inputs[0];
  if (x.squeezed().rank() > 1) requireRank(x, 1, "x");
  const Term places = Term(program, program.asIndexes(x)).reshaped({x.length(), 1});
  const Term inverse =
      places.with(scattered(program, program.full(-1, DType::INT64, {{x.length()}}), places,
                            counting(program, x.length()), ""));
  program.check((places.at(1, 0) >= inverse.with(0)) & (inverse >= 0), OPNUM_INVALID_ARGUMENT,
                "x is no permutation: an element is negative or repeated");
  return inverse.cast(x.dtype).reshaped(x.shape);
}

Ref sparseToDense(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Ref& values = call.inputs[2];
  const Shape shape = call.integers(1);
  const Ref absent =
      call.has(3) ? program.cast(call.scalar(3), values.dtype) : program.constant(0, values.dtype);
  Ref z = program.copy(absent.broadcastTo(shape));
  program.scatter(
      values,
      program.reshape(call.inputs[0], std::array<int64_t, 2>{values.length(), std::ssize(shape)}),
      z);
  return z;
}

// The column of each id, or -1 from a row's first negative id on.
void findColumns(const ProcedureCall& call) {
  std::unordered_map<int64_t, int64_t> columns;
  int64_t next = 0;
  for (const int64_t id : call.arguments.integers) columns.emplace(id, next++);
  const std::span ids = call.input<int64_t>(0);
  const auto width = static_cast<size_t>(call.inputs[0].shape[1]);
  bool hasEnded = false;
  for (size_t i = 0; i < ids.size(); ++i) {
    hasEnded = (hasEnded && i % width != 0) || ids[i] < 0;
    const auto found = columns.find(ids[i]);
    if (!hasEnded && found == columns.end())
      fail(OPNUM_OUT_OF_RANGE, "x holds the id ", ids[i], ", which has no column");
    call.output<int64_t>(0)[i] = hasEnded ? -1 : found->second;
  }
}

constexpr Procedure kFindColumns{"find_columns", findColumns};

Ref pairsToDense(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Ref& x = call.inputs[0];
  const Sizes ids = call.attributes.integers("ids");
  if (x.rank() != 2 || x.shape[1] % 2 != 0)
    fail(OPNUM_WRONG_SHAPE, "x must be rows of pairs, but has shape ", x.shape);
  const Shape shape{x.shape[0], x.shape[1] / 2};
  const Ref columns =
      program.procedure(kFindColumns, {program.cast(x.sliced(1, 0, shape[1], 2), DType::INT64)},
                        {{Layout(DType::INT64, shape)}}, {{ids.begin(), ids.end()}})[0];
  const Ref rows = counting(program, shape[0]).withAxis(1).broadcastTo(shape);
  const Ref places = program.join(std::array{rows.withAxis(2), columns.withAxis(2)}, 2);
  // A spare last column takes the values after a row's end.
  const Ref zeros = program.full(0, x.dtype, Shape{shape[0], std::ssize(ids) + 1});
  return scattered(program, zeros, places, x.sliced(1, 1, shape[1], 2), "add")
      .sliced(1, 0, std::ssize(ids));
}

constexpr Signature kScatterSignature = "B lock check_indexes";

constexpr NamedOp rowScatter(std::string_view names, std::string_view combiner,
                             std::string_view summary) {
  return {names,   "x indexes updates", kScatterSignature, summary, single<scatterRows>, nullptr, 0,
          combiner};
}

constexpr NamedOp sliceScatter(std::string_view names, std::string_view combiner,
                               std::string_view summary) {
  return {
      names,   "x indexes updates", kScatterSignature, summary, single<scatterSlices>, nullptr, 0,
      combiner};
}

constexpr auto kScatterOps = std::to_array<NamedOp>({
    rowScatter("scatter_upd ScatterUpdate", "", "x with the indexed rows replaced by the updates."),
    rowScatter("scatter_add ScatterAdd", "add", "x with the updates added to the indexed rows."),
    rowScatter("scatter_sub ScatterSub", "subtract",
               "x with the updates subtracted from the indexed rows."),
    rowScatter("scatter_mul ScatterMul", "multiply",
               "x with the indexed rows multiplied by the updates."),
    rowScatter("scatter_div ScatterDiv", "divide",
               "x with the indexed rows divided by the updates."),
    rowScatter("scatter_max ScatterMax", "maximum",
               "x with the indexed rows raised to any larger updates."),
    rowScatter("scatter_min ScatterMin", "minimum",
               "x with the indexed rows lowered to any smaller updates."),
    {"scatter_update scatterupdate", "x [indexes] updates", "I op lists* B lock check_indexes",
     "x with numbered sub-arrays updated. The lists are the axes that they span and their numbers, "
     "each after its count. With an input for the indexes, it is `scatter_upd`.",
     single<scatterSubArrays>},
    sliceScatter("scatter_nd_update", "",
                 "x with updates in the slices that the last axis of the indexes addresses."),
    sliceScatter("scatter_nd_add", "add",
                 "x plus updates in the slices that the last axis of the indexes addresses."),
    sliceScatter("scatter_nd_sub", "subtract",
                 "x minus updates in the slices that the last axis of the indexes addresses."),
    {"scatter_nd", "indexes updates shape", kScatterSignature,
     "Zeros plus updates in the slices that the last axis of the indexes addresses.",
     single<scatterIntoZeros>, staticFrom<2>, 0, "add"},
    {"invert_permutation InvertPermutation", "x", "", "The permutation that undoes x.",
     single<invertPermutation>},
    {"compat_sparse_to_dense", "indexes shape values [default]", "",
     "An array with the values at those places.", single<sparseToDense>, staticFrom<1, 1>},
    {"firas_sparse", "x", "I ids*",
     "Sums each row's pairs of an id and a value into a column for each id. A negative id ends a "
     "row.",
     single<pairsToDense>},
});

}  // namespace

std::span<const NamedOp> scatterOps() { return kScatterOps; }

}  // namespace opnum
