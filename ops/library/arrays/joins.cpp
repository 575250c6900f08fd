// Ops that join arrays, and cut them apart.

#include <algorithm>
#include <numeric>

#include "ops/gradients/reverse_mode.h"
#include "ops/library/arrays/shapes.h"

namespace opnum {
namespace {

constexpr int64_t kMostResults = 1 << 20;

void checkResultCount(const NamedCall& call, int64_t count, int64_t least) {
  if (count < least || count > kMostResults) {
    fail(OPNUM_INVALID_ARGUMENT, "it would have ", count, " results, but may have ", least, " to ",
         kMostResults);
  }
  call.program.limits().checkRoom(count * kBookkeepingBytes);
}

bool isConcatAxis(size_t input, const NodeOutline& node) {
  return node.attributes.flag("axis_is_last_input") && input + 1 == node.inputCount;
}

Ref concatenate(const NamedCall& call) {
  const bool endsInAxis = call.attributes.flag("axis_is_last_input");
  Refs parts;
  // ND4J joins a scalar as a vector of one.
  for (const Ref& input : call.inputs.first(call.inputs.size() - (endsInAxis ? 1 : 0)))
    parts.push_back(input.rank() == 0 ? input.withAxis(0) : input);
  return call.program.join(
      parts, endsInAxis ? call.integer(parts.size()) : call.attributes.integer("axis"));
}

Refs concatenateBackward(const NamedCall& call) {
  const size_t last = call.inputs.size() - (call.attributes.flag("axis_is_last_input") ? 2 : 1);
  if (last == 0) fail(OPNUM_INVALID_ARGUMENT, "it needs an array, a gradient and the axis");
  const auto forward = [&](Refs inputs) {
    if (call.has(last + 1)) inputs.push_back(call.inputs.back());
    return Refs{concatenate({call.program, inputs, call.attributes})};
  };
  return gradientsOf(call.program, call.inputs.first(last), forward, call.inputs.subspan(last, 1));
}

Ref joinFlattened(const NamedCall& call) {
  const int64_t order = call.attributes.integer("order");
  if (order != 'c' && order != 'f')
    fail(OPNUM_INVALID_ARGUMENT, "the order is ", order, ", but must be 99 (C) or 102 (Fortran)");
  Refs parts;
  for (const Ref& x : call.inputs)
    parts.push_back(call.program.reshape(order == 'c' ? x : reversedAxes(x), Shape{x.length()}));
  return call.program.join(parts, 0);
}

Ref stackAlong(const NamedCall& call, int64_t axis) {
  Refs parts;
  for (const Ref& input : call.inputs) {
    requireShape(input, call.inputs[0].shape, "each input");
    parts.push_back(input.withAxis(axis));
  }
  return call.program.join(parts, axis);
}

Ref stack(const NamedCall& call) { return stackAlong(call, call.attributes.integer("axis")); }

Ref parallelStack(const NamedCall& call) { return stackAlong(call, 0); }

Refs slicesAlong(const NamedCall& call, const Ref& x, int64_t axis) {
  checkResultCount(call, x.size(axis), 0);
  Refs slices;
  for (int64_t i = 0; i < x.size(axis); ++i) slices.push_back(x.at(axis, i));
  return slices;
}

Refs unstack(const NamedCall& call) {
  return slicesAlong(call, call.inputs[0], call.attributes.integer("axis"));
}

Refs tear(const NamedCall& call) {
  const Ref& x = call.inputs[0];
  const Sizes axes = call.attributes.integers("axes");
  const Ref ordered = x.permuted(spannedLast(axes, x.rank()));
  const int outer = x.rank() - static_cast<int>(resolveAxes(axesFrom(axes), x.rank()).count());
  return slicesAlong(call, withLeadingAxesJoined(call.program, ordered, outer), 0);
}

// The axis may come first or second. Unless one is a stored scalar, only the shapes will tell.
bool isSplitAxis(size_t input, const NodeOutline& node) {
  return node.inputCount == 2 && !node.attributes.has("axis") &&
         (node.firstStoredScalar < 0 || static_cast<size_t>(node.firstStoredScalar) == input);
}

Refs split(const NamedCall& call) {
  const auto bulk = [&](size_t i) {
    return std::tuple(call.inputs[i].length() != 1, call.inputs[i].rank(),
                      kindOf(call.inputs[i].dtype));
  };
  const size_t data = call.has(1) && bulk(1) > bulk(0) ? 1 : 0;
  const Ref& x = call.inputs[data];
  const bool isInput = call.has(1) && !call.attributes.has("axis");
  const int64_t axis = isInput ? call.integer(1 - data) : call.attributes.integer("axis");
  const int64_t count = call.attributes.integer("count");
  checkResultCount(call, count, 1);
  if (x.size(axis) % count != 0)
    fail(OPNUM_WRONG_SHAPE, "an axis of size ", x.size(axis), " does not split into ", count,
         " equal parts");
  return cutAlong(x, axis, Shape(count, x.size(axis) / count));
}

// One size may be -1, for the rest.
Refs splitBySizes(const NamedCall& call) {
  const Ref& x = call.inputs[0];
  const int64_t axis = call.has(2) && !call.attributes.has("axis")
                           ? call.integer(2)
                           : call.attributes.integer("axis");
  checkResultCount(call, call.inputs[1].length(), 1);
  const Shape given = call.integers(1);
  Shape sizes = given;
  const auto total = [&] { return std::accumulate(sizes.begin(), sizes.end(), int64_t{0}, plus); };
  if (const auto rest = std::ranges::find(sizes, -1); rest != sizes.end())
    *rest = plus(x.size(axis), -1 - total());
  if (total() != x.size(axis) || std::ranges::min(sizes) < 0) {
    fail(OPNUM_WRONG_SHAPE, "the sizes ", given, " do not add up to ", x.size(axis));
  }
  return cutAlong(x, axis, sizes);
}

Tensor integersIn(const ProgramBuilder& program, const Ref& indexes) {
  requireIntegers(indexes, "indices");
  return program.contents(indexes, DType::INT64);
}

// A counting sort of the slices. As in ND4J, one whose id names no part is left out.
Refs partitionByIds(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const int64_t count = call.attributes.integer("count");
  checkResultCount(call, count, 1);
  const Ref rows = rowsFor(program, call.inputs[0], call.inputs[1]);
  const Tensor held = integersIn(program, call.inputs[1]);
  const Sizes ids(reinterpret_cast<const int64_t*>(held.data()), rows.shape[0]);
  const auto namesPart = [&](int64_t id) { return id >= 0 && id < count; };
  Shape sizes(count);
  for (const int64_t id : ids) {
    if (namesPart(id)) ++sizes[id];
  }
  Shape next(count);
  std::exclusive_scan(sizes.begin(), sizes.end(), next.begin(), int64_t{0});
  program.limits().checkRoom(std::ssize(ids) * sizeOf(DType::INT64));
  std::vector<int64_t> origins(next.back() + sizes.back());
  for (int64_t i = 0; i < std::ssize(ids); ++i) {
    if (namesPart(ids[i])) origins[next[ids[i]]++] = i;
  }
  return cutAlong(program.take(rows, program.integerVector(origins), 0), 0, sizes);
}

Refs partitionBackward(const NamedCall& call) {
  const Ref& ids = call.inputs[1];
  const std::span seeds = call.inputs.subspan(2);
  if (std::ssize(seeds) != call.attributes.integer("count")) {
    fail(OPNUM_INVALID_ARGUMENT, "it has ", seeds.size(), " gradients for ",
         call.attributes.integer("count"), " parts");
  }
  const auto forward = [&](const Refs& watched) {
    return partitionByIds({call.program, std::array{watched[0], ids}, call.attributes});
  };
  return {gradientsOf(call.program, call.inputs.first(1), forward, seeds)[0], ids};
}

bool isInFirstHalf(size_t input, const NodeOutline& node) { return input < node.inputCount / 2; }

Ref stitch(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const size_t count = call.inputs.size() / 2;
  if (call.inputs.size() % 2 != 0)
    fail(OPNUM_INVALID_ARGUMENT, "it needs as many arrays as lists of indices");
  Refs places;
  Refs rows;
  int64_t length = 0;
  for (size_t i = 0; i < count; ++i) {
    const Ref& indexes = call.inputs[i];
    const Tensor held = integersIn(program, indexes);
    for (const int64_t index :
         Sizes(reinterpret_cast<const int64_t*>(held.data()), indexes.length())) {
      if (index < 0) fail(OPNUM_OUT_OF_RANGE, "an index is negative: ", index);
      length = std::max(length, plus(index, 1));
    }
    places.push_back(program.reshape(program.constant(held), Shape{indexes.length(), 1}));
    rows.push_back(rowsFor(program, call.inputs[count + i], indexes));
  }
  const Ref updates = program.join(rows, 0);
  Shape shape = updates.shape;
  shape[0] = length;
  Ref z = program.copy(program.full(0, updates.dtype, shape));
  program.scatter(updates, program.join(places, 0), z);
  return z;
}

constexpr auto kJoinOps = std::to_array<NamedOp>({
    {"concat concat_v2 concatv2 ParallelConcat", "arrays+", "I axis B axis_is_last_input",
     "Joins along an axis.", single<concatenate>, isConcatAxis},
    {"concat_bp", "arrays+ gradient -> gradients+", "I axis B axis_is_last_input",
     "The gradients of `concat`. An axis that is an input comes after the gradient.",
     concatenateBackward, isConcatAxis},
    {"flatten", "arrays+", "I order=99",
     "All the elements as one vector. Order 99 reads each array in C order, and 102 in Fortran's.",
     single<joinFlattened>},
    {"stack pack Pack", "arrays+", "I axis=0", "Joins along a new axis.", single<stack>},
    {"parallel_stack", "arrays+", "", "Joins along a new first axis.", single<parallelStack>},
    {"unstack unpack", "x -> slices+", "I axis=0", "The slices along an axis.", unstack},
    {"tear", "x -> parts+", "I axes*", "The sub-arrays that span those axes, in row-major order.",
     tear},
    {"split", "x [axis] -> parts+", "I count axis=0",
     "Equal parts. The inputs may come in either order, and the I argument counts first.", split,
     isSplitAxis},
    {"split_v", "x sizes [axis] -> parts+", "I axis=0",
     "Parts of those sizes. The I argument counts before the input.", splitBySizes, staticFrom<1>},
    {"dynamic_partition", "x ids -> parts+", "I count",
     "Part i lists the slices of x whose id is i. Slices with other ids are left out.",
     partitionByIds, staticFrom<1>},
    {"dynamic_partition_bp", "x ids gradients+ -> gradient ids", "I count",
     "The gradient of `dynamic_partition`.", partitionBackward, staticFrom<1, 1>},
    {"dynamic_stitch", "indexes+ arrays+", "",
     "Puts each array's slices in the rows that its indexes name. The last wins; other rows are 0.",
     single<stitch>, isInFirstHalf},
});

}  // namespace

std::span<const NamedOp> joinOps() { return kJoinOps; }

}  // namespace opnum
