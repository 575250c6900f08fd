// Our own ops that search and count. They run on the host while their part of a graph is planned,
// since the sizes that follow may depend on what they find.

#include "ops/library/named_op.h"
#include "ops/planners/elementwise.h"
#include "ops/selection/searching.h"
#include "ops/selection/sets.h"

namespace opnum {
namespace {

Tensor elementsOf(const NamedCall& call, size_t input) {
  return call.program.contents(call.inputs[input], call.inputs[input].dtype);
}

Ref constantOf(const NamedCall& call, const OwnedArray& result) {
  return call.program.constant(copyOf(call.program.host(), result.view(), result.view().dtype));
}

// The values, and then the further results that its attributes ask for.
Refs distinctValues(const NamedCall& call) {
  const Attributes& wants = call.attributes;
  const Eager eager(call.program.host());
  const Tensor x = elementsOf(call, 0);
  const DistinctValues distinct(eager, x, wants.flag("firsts") || wants.flag("inverse"));
  Refs results = {constantOf(call, distinct.values())};
  if (wants.flag("firsts")) results.push_back(constantOf(call, distinct.firsts()));
  if (wants.flag("inverse"))
    results.push_back(constantOf(call, distinct.inverse(call.inputs[0].shape)));
  if (wants.flag("counts")) results.push_back(constantOf(call, distinct.counts()));
  return results;
}

Ref insertionPlaces(const NamedCall& call) {
  return constantOf(call, searchSorted(Eager(call.program.host()), elementsOf(call, 0),
                                       elementsOf(call, 1), call.attributes.flag("right")));
}

Ref membership(const NamedCall& call) {
  return constantOf(call,
                    isIn(Eager(call.program.host()), elementsOf(call, 0), elementsOf(call, 1)));
}

Ref repeatedSlices(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Ref& x = call.inputs[0];
  const Ref& given = call.inputs[1];
  const int axis = resolveAxis(call.attributes.integer("axis"), x.rank());
  requireIntegers(given, "the counts");
  if (given.rank() > 1 || (given.length() != 1 && given.length() != x.shape[axis])) {
    fail(OPNUM_WRONG_SHAPE, "the counts have shape ", given.shape, ", but the axis has size ",
         x.shape[axis]);
  }
  const Tensor held = program.contents(given, DType::INT64);
  const std::span counts(reinterpret_cast<const int64_t*>(held.data()), given.length());
  int64_t total = 0;
  for (const int64_t count : counts) {
    if (count < 0) fail(OPNUM_INVALID_ARGUMENT, "a count is negative: ", count);
    total = plus(total, count);
  }
  if (counts.size() == 1) {
    Shape shape = x.shape;
    shape[axis] = times(shape[axis], total);
    Shape spread = x.shape;
    spread.insert(spread.begin() + axis + 1, total);
    return program.reshape(x.withAxis(axis + 1).broadcastTo(spread), shape);
  }
  int64_t origin = -1;
  int64_t end = 0;
  const Ref origins = program.table(total, DType::INT64, [&](int64_t place) {
    while (place == end) end += counts[++origin];
    return origin;
  });
  return program.take(x, origins, axis);
}

constexpr auto kSearchOps = std::to_array<NamedOp>({
    {"opnum_unique", "x -> values [firsts] [inverse] [counts]", "B firsts inverse counts",
     "`unique_all`, or parts of it.", distinctValues, staticFrom<0>},
    {"opnum_search_sorted", "sorted values", "B right", "`searchsorted`.", single<insertionPlaces>,
     staticFrom<0>},
    {"opnum_is_in", "x values", "", "`isin`.", single<membership>, staticFrom<0>},
    {"opnum_repeat", "x counts", "I axis=0", "`repeat`.", single<repeatedSlices>, staticFrom<1>},
});

}  // namespace

std::span<const NamedOp> searchOps() { return kSearchOps; }

}  // namespace opnum
