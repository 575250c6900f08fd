// Gathers and scatters.

#include "ops/library/arrays/scattered.h"
#include "ops/library/arrays/standard.h"
#include "ops/library/onnx/call.h"

namespace opnum::onnx {
namespace {

Ref gatheredSlices(const Call& call) {
  const Ref& x = call.inputs[0];
  const Ref& indexes = call.inputs[1];
  const int axis = resolveAxis(call.node.integer("axis", 0), x.rank());
  if (indexes.rank() > 1 || indexes.length() != 1 || !call.program.isConstant(indexes))
    return call.program.take(x, indexes, axis);
  const int64_t index = call.integers(1)[0];
  const int64_t size = x.shape[axis];
  if (index < -size || index >= size)
    fail(OPNUM_OUT_OF_RANGE, "index ", index, " is out of range for an axis of size ", size);
  const int64_t place = index < 0 ? index + size : index;
  return indexes.rank() == 0 ? x.at(axis, place) : x.sliced(axis, place, 1);
}

// For each element of that shape, its index along one axis.
Ref placesAlong(ProgramBuilder& program, const Shape& shape, int axis) {
  Shape line(shape.size(), 1);
  line[axis] = shape[axis];
  return program.reshape(counting(program, shape[axis]), line).broadcastTo(shape);
}

// Each index's own coordinates, with its value in the place of that axis's.
Ref coordinatesOf(const Call& call, const Ref& x, const Ref& indexes, int64_t axis) {
  requireRank(indexes, x.rank(), "the indices");
  const int along = resolveAxis(axis, x.rank());
  Refs coordinates;
  for (int each = 0; each < x.rank(); ++each)
    coordinates.push_back((each == along ? call.program.asIndexes(indexes)
                                         : placesAlong(call.program, indexes.shape, each))
                              .withAxis(0));
  return call.program.join(coordinates, 0).movedAxis(0, -1);
}

Ref gatheredElements(const Call& call) {
  return call.program.gather(call.inputs[0], coordinatesOf(call, call.inputs[0], call.inputs[1],
                                                           call.node.integer("axis", 0)));
}

Ref gatheredByCoordinates(const Call& call) {
  const Ref indexes = call.program.asIndexes(call.inputs[1]);
  const int64_t batchRank = call.node.integer("batch_dims", 0);
  require(batchRank >= 0 && batchRank < std::min(indexes.rank(), call.inputs[0].rank()),
          "batch_dims is out of range: ", batchRank);
  Shape column = indexes.shape;
  column.back() = 1;
  Refs coordinates;
  for (int axis = 0; axis < batchRank; ++axis) {
    require(indexes.shape[axis] == call.inputs[0].shape[axis],
            "the batch axes of x and the indices differ");
    coordinates.push_back(placesAlong(call.program, column, axis));
  }
  coordinates.push_back(indexes);
  return call.program.gather(call.inputs[0],
                             batchRank > 0 ? call.program.join(coordinates, -1) : indexes);
}

// Of each element and its updates. An integer is rounded down: its quotients and remainders by the
// count are added apart, so that no sum overflows.
Ref meansAt(const Call& call, const Ref& coordinates) {
  ProgramBuilder& program = call.program;
  const bool isFloat = kindOf(call.inputs[0].dtype) == Kind::kFloat;
  const DType dtype =
      isFloat ? DType::FLOAT64
              : (contains(kUnsigned, call.inputs[0].dtype) ? DType::UINT64 : DType::INT64);
  const Term x = call.term(0).cast(dtype);
  const Term updates = call.term(2).cast(dtype);
  const auto summed = [&](const Ref& start, const Ref& terms) {
    return call.term(scattered(program, start, coordinates, terms, "add"));
  };
  const Term counts =
      summed(program.full(1, dtype, x.shape), program.full(1, dtype, updates.shape));
  const Ref divisors = program.reshape(program.gather(counts, coordinates), updates.shape);
  const auto sumOf = [&](std::string_view op) {
    return summed(x.apply(op, counts), updates.apply(op, divisors));
  };
  return call.narrowed(isFloat ? sumOf("divide")
                               : sumOf("floor_div") + (sumOf("floor_mod") / counts));
}

Ref scatteredAt(const Call& call, const Ref& coordinates) {
  requireOneDType(std::array{call.inputs[0], call.inputs[2]});
  const std::string_view reduction = call.node.choice("reduction", "none add mul max min mean");
  if (reduction == "mean") return meansAt(call, coordinates);
  const std::map<std::string_view, std::string_view> combiners = {
      {"none", ""}, {"add", "add"}, {"mul", "multiply"}, {"max", "maximum"}, {"min", "minimum"}};
  return scattered(call.program, call.inputs[0], coordinates, call.inputs[2],
                   combiners.at(reduction));
}

Ref scatteredElements(const Call& call) {
  requireShape(call.inputs[2], call.inputs[1].shape, "the updates");
  return scatteredAt(
      call, coordinatesOf(call, call.inputs[0], call.inputs[1], call.node.integer("axis", 0)));
}

Ref scatteredSlices(const Call& call) {
  const Sizes whole = call.inputs[0].shape;
  Shape shape = call.inputs[1].shape;
  require(!shape.empty() && shape.back() <= std::ssize(whole),
          "the indices' last axis must hold at most one index for each axis of the data");
  const Sizes slice = whole.subspan(shape.back());
  shape.pop_back();
  shape.insert(shape.end(), slice.begin(), slice.end());
  requireShape(call.inputs[2], shape, "the updates");
  return scatteredAt(call, call.inputs[1]);
}

Ref updatedCache(const Call& call) {
  ProgramBuilder& program = call.program;
  requireOneDType(std::span(call.inputs).first(2));
  const int axis = resolveAxis(call.node.integer("axis", -2), call.inputs[0].rank());
  require(axis > 0, "the sequences cannot be the batch's axis");
  const Ref cache = call.inputs[0].movedAxis(axis, 1);
  Shape shape = call.inputs[0].shape;
  shape[axis] = call.inputs[1].size(axis);
  requireShape(call.inputs[1], shape, "the update");
  const Shape rows = {shape[0], shape[axis]};
  Term places = call.term(placesAlong(program, rows, 1));
  if (call.has(2))
    places = places + program.reshape(program.asIndexes(call.inputs[2]), Shape{shape[0], 1});
  if (call.node.choice("mode", "linear circular") == "circular")
    places = places.apply("floor_mod", call.index(cache.shape[1]));
  program.check(places >= 0, OPNUM_OUT_OF_RANGE, "a write index is negative");
  const Ref coordinates =
      program.join(std::array{placesAlong(program, rows, 0).withAxis(2), places.withAxis(2)}, 2);
  return scattered(program, cache, coordinates, call.inputs[1].movedAxis(axis, 1), "")
      .movedAxis(1, axis);
}

Ref reversedSequences(const Call& call) {
  return lowerNamedOp(
      call.program, "reverse_sequence", call.inputs,
      {{}, {call.node.integer("time_axis", 0), call.node.integer("batch_axis", 1)}, {}, {}})[0];
}

constexpr auto kIndexingOps = std::to_array<Op>({
    {"Gather", "x indices", "axis", gatheredSlices},
    {"GatherElements", "x indices", "axis", gatheredElements},
    {"GatherND", "x indices", "batch_dims", gatheredByCoordinates},
    {"Scatter", "x indices updates", "axis", scatteredElements},
    {"ScatterElements", "x indices updates", "axis reduction", scatteredElements},
    {"ScatterND", "x indices updates", "reduction", scatteredSlices},
    {"TensorScatter", "cache update [write_indices]", "axis mode", updatedCache},
    {"ReverseSequence", "x lengths", "batch_axis time_axis", reversedSequences},
});

}  // namespace

std::span<const Op> indexingOps() { return kIndexingOps; }

}  // namespace opnum::onnx
