// Ops that pick elements: by slices, by indices and by conditions.

#include <algorithm>

#include "ops/library/arrays/shapes.h"
#include "ops/library/arrays/standard.h"
#include "ops/program/formulas.h"

namespace opnum {
namespace {

// `count` lists of one length: from the inputs after x, or from the attribute "bounds".
std::vector<Shape> listsOf(const NamedCall& call, bool areInputs, size_t count) {
  std::vector<Shape> lists;
  for (size_t input = 1; areInputs && call.has(input); ++input)
    lists.push_back(call.integers(input));
  if (lists.empty()) {
    const Sizes rest = call.attributes.integers("bounds");
    if (rest.size() % count != 0)
      fail(OPNUM_INVALID_ARGUMENT, "the integer arguments ", rest, " are not ", count,
           " lists of one length");
    for (size_t i = 0; i < count; ++i) {
      const Sizes list = rest.subspan(i * (rest.size() / count), rest.size() / count);
      lists.emplace_back(list.begin(), list.end());
    }
  }
  if (lists.size() < 2)
    fail(OPNUM_INVALID_ARGUMENT, "it has the begin indices as an input, but not the ends or sizes");
  for (const Shape& list : lists) {
    if (list.size() != lists[0].size())
      fail(OPNUM_INVALID_ARGUMENT, "the lists ", lists[0], " and ", list, " differ in length");
  }
  return lists;
}

Ref slice(const NamedCall& call) {
  Ref x = call.inputs[0];
  const std::vector<Shape> lists = listsOf(call, true, 2);
  if (std::ssize(lists[0]) != x.rank())
    fail(OPNUM_INVALID_ARGUMENT, "it begins at ", lists[0], ", but needs an index for each axis");
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t begin = lists[0][axis];
    if (begin < 0 || begin > x.shape[axis])
      fail(OPNUM_OUT_OF_RANGE, "index ", begin, " is out of range for axis ", axis);
    x = x.sliced(axis, begin, lists[1][axis] == -1 ? x.shape[axis] - begin : lists[1][axis]);
  }
  return x;
}

Ref stridedSlice(const NamedCall& call) {
  const std::vector<Shape> lists = listsOf(call, !call.attributes.has("bounds"), 3);
  if (std::ssize(lists[0]) > 2 * kMaxRank)
    fail(OPNUM_INVALID_ARGUMENT, "it has too many indices: ", lists[0].size());
  std::vector<opnumIndex> indexes;
  for (size_t i = 0; i < lists[0].size(); ++i) {
    const auto has = [&](std::string_view mask) {
      return ((call.attributes.integer(mask) >> i) & 1) != 0;
    };
    opnumIndex index{OPNUM_INDEX_SLICE, lists[0][i], lists[1][i],
                     lists.size() > 2 ? lists[2][i] : 1};
    if (has("ellipsis_mask") || has("new_axis_mask")) {
      index.kind = has("ellipsis_mask") ? OPNUM_INDEX_ELLIPSIS : OPNUM_INDEX_NEW_AXIS;
    } else if (has("shrink_mask")) {
      index.kind = OPNUM_INDEX_AT;
    } else {
      if (has("begin_mask")) index.start = index.step > 0 ? INT64_MIN : INT64_MAX;
      if (has("end_mask")) index.stop = index.step > 0 ? INT64_MAX : INT64_MIN;
    }
    indexes.push_back(index);
  }
  return call.inputs[0].indexed(indexes);
}

Ref stridedSliceBackward(const NamedCall& call) {
  return gradientOfFirstInput(call, 1, single<stridedSlice>);
}

// The vectors that Java's CreateView makes: a kind, two unused integers, and then what the kind
// needs.
opnumIndex viewIndexFrom(Sizes code) {
  enum Kind : uint8_t { kPoint, kInterval, kAll, kNewAxis };
  const int64_t kind = code.empty() ? -1 : code[0];
  if (kind == kPoint && code.size() >= 4) return {OPNUM_INDEX_AT, code[3], 0, 1};
  if (kind == kAll) return {OPNUM_INDEX_SLICE, 0, INT64_MAX, 1};
  if (kind == kNewAxis) return {OPNUM_INDEX_NEW_AXIS, 0, 0, 1};
  if (kind != kInterval || code.size() != 7 || code[5] <= 0)
    fail(OPNUM_INVALID_ARGUMENT, "the index ", code,
         " does not encode a point, an interval with a positive step, a whole axis or a new axis");
  const int64_t end = code[4];
  const int64_t afterEnd = end == -1 || end == INT64_MAX ? INT64_MAX : end + 1;
  return {OPNUM_INDEX_SLICE, code[3], code[6] > 0 ? afterEnd : end, code[5]};
}

Ref createView(const NamedCall& call) {
  std::vector<opnumIndex> indexes;
  for (size_t input = 1; call.has(input); ++input)
    indexes.push_back(viewIndexFrom(call.integers(input)));
  return call.inputs[0].indexed(indexes);
}

Ref gather(const NamedCall& call) {
  const Sizes given = call.attributes.integers("indexes");
  const int64_t axis = call.has(2) ? call.integer(2) : call.attributes.integer("axis");
  if (call.has(1)) return call.program.take(call.inputs[0], call.inputs[1], axis);
  if (given.empty()) fail(OPNUM_INVALID_ARGUMENT, "it needs indices, as an input or as arguments");
  // One index is a scalar.
  return call.program.take(call.inputs[0], call.program.integerVector(given).squeezed(), axis);
}

Ref gatherSlices(const NamedCall& call) {
  return call.program.gather(call.inputs[0], call.inputs[1]);
}

Ref lookUpEmbeddings(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Ref& ids = call.inputs.back();
  if (!call.has(2)) return program.take(call.inputs[0], ids, 0);
  const Refs entries(call.inputs.begin(), call.inputs.end() - 1);
  return program.take(lowerNamedOp(program, "stack", entries, {})[0],
                      program.reshape(ids, Shape{ids.length()}), 0);
}

Ref reverseSequences(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Ref& x = call.inputs[0];
  const int time = resolveAxis(call.attributes.integer("sequence_axis"), x.rank());
  const int batch = resolveAxis(call.attributes.integer("batch_axis"), x.rank());
  if (time == batch)
    fail(OPNUM_INVALID_ARGUMENT, "both the sequences and the batch are axis ", time);
  requireShape(call.inputs[1], Shape{x.shape[batch]}, "the lengths");
  const Term lengths(program, program.asIndexes(call.inputs[1]).withAxis(1));
  program.check((lengths >= 0) & (lengths <= program.constant(Value(x.shape[time]), DType::INT64)),
                OPNUM_OUT_OF_RANGE, "a length is negative, or longer than the sequences' axis");
  if (x.length() == 0) return x;
  const Term steps(program, counting(program, x.shape[time]));
  const Ref origins = (steps < lengths).where(lengths - 1 - steps, steps).withAxis(-1);
  const Ref items = counting(program, x.shape[batch]).withAxis(1).withAxis(2);
  const Ref places = program.join(std::array{items.broadcastTo(origins.shape), origins}, -1);
  // Where the time axis is once the batch's has moved to the front.
  const int moved = time < batch ? time + 1 : time;
  return program.gather(x.movedAxis(batch, 0).movedAxis(moved, 1), places)
      .movedAxis(1, moved)
      .movedAxis(0, batch);
}

Ref oneHot(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Attributes& attributes = call.attributes;
  const DType dtype = attributes.dtypeOr(call.declared.value_or(DType::FLOAT32));
  const bool hasDepthInput = call.has(1) && !attributes.has("depth");
  const int64_t depth = hasDepthInput ? call.integer(1) : attributes.integer("depth");
  const std::array axis = {attributes.integer("axis")};
  const auto fill = [&](size_t i, std::string_view name, double fallback) {
    return call.has(i + 2)
               ? program.cast(call.scalar(i + 2), dtype)
               : program.constant(call.has(2) ? fallback : attributes.number(name), dtype);
  };
  const Ref indexes = program.cast(call.inputs[0], DType::INT64).withAxis(axis[0]);
  Shape shape = indexes.shape;
  shape[resolveAxis(axis[0], indexes.rank())] = depth;
  const Ref classes = positions(program, depth);
  const Ref isHot =
      program.apply("equal", {indexes, spreadAlong(classes, axis, indexes.broadcastTo(shape))});
  return program.apply("where", {isHot, fill(0, "on", 1), fill(1, "off", 0)});
}

// [n, rank]
Ref coordinatesOfTrue(const NamedCall& call) {
  const Ref& condition = call.inputs[0];
  const Tensor values = call.program.contents(condition, DType::BOOL);
  const std::span flags(values.data(), condition.length());
  const auto isTrue = [](std::byte flag) { return flag != std::byte{0}; };
  const std::array<int64_t, 2> shape = {std::ranges::count_if(flags, isTrue), condition.rank()};
  const Layout dense(DType::BOOL, condition.shape);
  int64_t position = -1;
  const Ref listed = call.program.table(productOf(shape), DType::INT64, [&](int64_t i) {
    const int64_t axis = i % shape[1];
    if (axis == 0)
      position = std::find_if(flags.begin() + position + 1, flags.end(), isTrue) - flags.begin();
    return position / dense.strides()[axis] % condition.shape[axis];
  });
  return call.program.reshape(listed, shape);
}

bool isLoneCondition(size_t /*input*/, const NodeOutline& node) { return node.inputCount == 1; }

Refs where(const NamedCall& call) {
  const bool isNumPys = call.detail == "numpy";
  if (call.inputs.size() == 2)
    fail(OPNUM_INVALID_ARGUMENT, "it takes a condition alone, or with both x and y");
  if (!call.has(1)) {
    const Ref coordinates = coordinatesOfTrue(call);
    if (!isNumPys) return {coordinates};
    Refs columns;
    for (int64_t axis = 0; axis < coordinates.shape[1]; ++axis)
      columns.push_back(coordinates.at(1, axis));
    return columns;
  }
  Ref condition = call.inputs[0];
  const Ref& x = call.inputs[1];
  // ND4J needs x and y of one shape. Where they differ, all three can only be meant to broadcast.
  const bool picksRows =
      !isNumPys && x.rank() > 0 && condition.shape != x.shape && condition.length() == x.shape[0] &&
      (x.shape == call.inputs[2].shape || (condition.rank() == 1 && x.rank() > 1));
  if (picksRows) {
    Shape column(x.rank(), 1);
    column[0] = x.shape[0];
    condition = call.program.reshape(condition, column);
  }
  return {call.program.apply("where", {condition, x, call.inputs[2]})};
}

constexpr Signature kStridedSliceSignature =
    "I begin_mask=0 ellipsis_mask=0 end_mask=0 new_axis_mask=0 shrink_mask=0 bounds*";

constexpr auto kIndexingOps = std::to_array<NamedOp>({
    {"slice", "x [begin] [size]", "I bounds*", "A block of x.", single<slice>, staticFrom<1>},
    {"slice_bp", "x [begin] [size] gradient", "I bounds*", "The gradient of `slice`.",
     backwardFromLast<slice>, isBetweenFirstAndLast},
    {"strided_slice stridedslice", "x [begin] [end] [steps]", kStridedSliceSignature,
     "TensorFlow's slicing. The I arguments count before the inputs.", single<stridedSlice>,
     staticFrom<1>},
    {"strided_slice_bp", "x gradient [begin] [end] [steps]", kStridedSliceSignature,
     "The gradient of `strided_slice`.", single<stridedSliceBackward>, staticFrom<2>},
    {"create_view", "x indexes*", "",
     "x at points, intervals, whole axes and new axes, each a vector from Java's `CreateView`.",
     single<createView>, staticFrom<1>},
    {"gather", "x [indexes] [axis]", "I axis=0 indexes* B check_indexes", "Slices along one axis.",
     single<gather>, staticFrom<2>},
    {"gather_nd", "x indexes", "B check_indexes",
     "The slices that the last axis of the indexes addresses.", single<gatherSlices>},
    {"embedding_lookup", "tables+ ids", "I partition_mode",
     "The rows of one table that the ids name. Of several tables, each id picks a whole one.",
     single<lookUpEmbeddings>},
    {"reverse_sequence", "x lengths", "I sequence_axis batch_axis=0",
     "Reverses the start of each sequence, as far as its length.", single<reverseSequences>},
    {"onehot", "indexes [depth] [on] [off]", "I axis=-1 depth T on=1 off=0 D dtype",
     "One-hot vectors. An I argument for the depth counts before the input.", single<oneHot>,
     staticFrom<1, 1>},
    {"select", "condition x y", "", "x or y. A condition with one element for each row picks rows.",
     where},
    {"Where", "condition [x] [y]", "",
     "x or y, as `select` gives. A lone condition gives the coordinates at which it holds.", where,
     isLoneCondition, NamedOp::kHasOpenType},
    {"where_np", "condition [x] [y]", "", "NumPy's `where`.", where, isLoneCondition,
     NamedOp::kHasOpenType, "numpy"},
});

}  // namespace

std::span<const NamedOp> indexingOps() { return kIndexingOps; }

}  // namespace opnum
