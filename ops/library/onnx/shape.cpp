// Ops that rearrange, cut, join or pad arrays.

#include <algorithm>
#include <numeric>

#include "ops/library/arrays/shapes.h"
#include "ops/library/onnx/call.h"
#include "ops/program/overlap.h"

namespace opnum::onnx {
namespace {

Ref shapeOfInput(const Call& call) {
  const Sizes shape = call.inputs[0].shape;
  const auto rank = std::ssize(shape);
  const auto bound = [&](int64_t given) {
    return std::clamp<int64_t>(given < 0 ? given + rank : given, 0, rank);
  };
  const int64_t start = bound(call.node.integer("start", 0));
  return call.indexes(
      shape.subspan(start, std::max(bound(call.node.integer("end", rank)), start) - start));
}

Ref sizeOfInput(const Call& call) { return call.index(call.inputs[0].length()); }

// Of the inputs that a Scan goes through together.
Ref commonLength(const Call& call) {
  for (size_t i = 1; i < call.inputs.size(); ++i) {
    call.program.check(call.scalar(i).apply("equal", call.scalar(0)), OPNUM_WRONG_SHAPE,
                       "the scanned inputs differ in length");
  }
  return call.scalar(0);
}

Ref reshapedInput(const Call& call) {
  const Term x = call.term(0);
  Shape shape = call.integers(1);
  for (size_t axis = 0; axis < shape.size() && !call.node.flag("allowzero"); ++axis) {
    if (shape[axis] == 0) shape[axis] = x.size(static_cast<int64_t>(axis));
  }
  return x.reshaped(shape);
}

Ref flattened(const Call& call) {
  return flattenedAt(call.program, call.inputs[0], call.node.integer("axis", 1));
}

Ref squeezedAxes(const Call& call) {
  Ref x = call.inputs[0];
  const Shape axes = call.integersOr(1, "axes");
  if (axes.empty()) return x.squeezed();
  const AxisSet isListed = resolveAxes(axesFrom(axes), x.rank());
  for (int axis = x.rank(); axis-- > 0;) {
    if (!isListed[axis]) continue;
    if (x.shape[axis] != 1)
      fail(OPNUM_WRONG_SHAPE, "axis ", axis, " has size ", x.shape[axis], ", not 1");
    x = x.at(axis, 0);
  }
  return x;
}

Ref withNewAxes(const Call& call) {
  Ref x = call.inputs[0];
  require(call.has(1) || call.node.isSet("axes"), "the axes are missing");
  const Shape axes = call.integersOr(1, "axes");
  require(x.rank() + axes.size() <= kMaxRank, "the result would have more than ", kMaxRank,
          " axes");
  const int rank = x.rank() + static_cast<int>(axes.size());
  const AxisSet isNew = resolveAxes(axesFrom(axes), rank);
  for (int axis = 0; axis < rank; ++axis) {
    if (isNew[axis]) x = x.withAxis(axis);
  }
  return x;
}

Ref transposedInput(const Call& call) {
  if (!call.node.isSet("perm")) return reversedAxes(call.inputs[0]);
  return call.inputs[0].permuted(axesFrom(call.node.integers("perm")));
}

Ref expanded(const Call& call) {
  const Ref& x = call.inputs[0];
  const Layout asked(x.dtype, call.integers(1));
  return x.broadcastTo(
      broadcastTogether(std::array{x.view(), asked.view(nullptr)}, x.dtype).shape());
}

Ref tiledInput(const Call& call) {
  requireShape(call.inputs[1], Shape{call.inputs[0].rank()}, "the repeats");
  if (call.inputs[0].rank() == 0) return call.inputs[0];
  return lowerNamedOp(call.program, "tile", {call.inputs[0]}, {{}, call.integers(1), {}, {}})[0];
}

Ref joinedInputs(const Call& call) {
  requireOneDType(call.inputs);
  return call.program.join(call.inputs, call.node.integer("axis"));
}

Refs splitInput(const Call& call) {
  const Ref& x = call.inputs[0];
  const int64_t axis = call.node.integer("axis", 0);
  const auto count = std::ssize(call.node.isWanted);
  require(count > 0 && call.node.integer("num_outputs", count) == count,
          "num_outputs differs from its ", count, " outputs");
  Shape sizes = call.integersOr(1, "split");
  const int64_t share = (x.size(axis) + count - 1) / count;
  for (int64_t left = x.size(axis);
       !call.has(1) && !call.node.isSet("split") && std::ssize(sizes) < count; left -= sizes.back())
    sizes.push_back(std::min(share, left));
  if (std::ssize(sizes) != count ||
      std::accumulate(sizes.begin(), sizes.end(), int64_t{0}, plus) != x.size(axis))
    fail(OPNUM_WRONG_SHAPE, "the sizes ", sizes, " do not cut ", x.size(axis), " elements into ",
         count, " outputs");
  return cutAlong(x, axis, sizes);
}

// Those that are listed, or else the first ones.
Shape axesFor(Shape listed, size_t count, int rank) {
  if (listed.empty()) {
    listed.resize(count);
    std::iota(listed.begin(), listed.end(), 0);
  }
  require(listed.size() == count, "there are ", listed.size(), " axes for ", count, " values");
  for (int64_t& axis : listed) axis = resolveAxis(axis, rank);
  resolveAxes(axesFrom(listed), rank);
  return listed;
}

Ref slicedInput(const Call& call) {
  Ref x = call.inputs[0];
  const Shape starts = call.integersOr(1, "starts");
  const Shape ends = call.integersOr(2, "ends");
  const Shape axes = axesFor(call.integersOr(3, "axes"), starts.size(), x.rank());
  const Shape steps = call.has(4) ? call.integers(4) : Shape(starts.size(), 1);
  require(ends.size() == starts.size() && steps.size() == starts.size(),
          "the starts, ends and steps differ in length");
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t size = x.shape[axes[i]];
    require(steps[i] != 0, "a step is 0");
    if (size == 0) continue;
    const int64_t step = std::clamp(steps[i], -size, size);
    const int64_t last = step > 0 ? size : size - 1;
    const int64_t start =
        std::clamp<int64_t>(starts[i] < 0 ? starts[i] + size : starts[i], 0, last);
    const int64_t end =
        std::clamp<int64_t>(ends[i] < 0 ? ends[i] + size : ends[i], step > 0 ? 0 : -1, last);
    const int64_t distance = step > 0 ? end - start : start - end;
    x = x.sliced(axes[i], start, distance > 0 ? ((distance - 1) / std::abs(step)) + 1 : 0, step);
  }
  return x;
}

// `widths` has a pair for each axis, and a negative one cuts. The result keeps x's order in memory.
Ref paddedOrCut(const Call& call, Ref x, const Shape& widths, int64_t mode, const Ref& value) {
  const std::vector<int32_t> order = memoryOrder(x);
  Shape ordered;
  for (const int32_t axis : order) {
    const int64_t before = widths[2 * axis];
    const int64_t after = widths[(2 * axis) + 1];
    const int64_t size = plus(plus(x.shape[axis], before), after);
    require(size >= 0, "the pads cut more than all of axis ", axis);
    const int64_t start = -std::clamp<int64_t>(before, -x.shape[axis], 0);
    const int64_t kept =
        x.shape[axis] - start + std::clamp<int64_t>(after, start - x.shape[axis], 0);
    const int64_t added = std::clamp<int64_t>(before, 0, size - kept);
    x = x.sliced(axis, start, kept);
    ordered.insert(ordered.end(), {added, size - kept - added});
  }
  Refs inputs = {x.permuted(order), call.indexes(ordered).reshaped({x.rank(), 2})};
  if (mode == 0) inputs.push_back(value);
  return lowerNamedOp(call.program, "opnum_pad", inputs, {{}, {mode}, {}, {}})[0].permuted(
      inverseOf(order));
}

Ref paddedInput(const Call& call) {
  // In the order of opnum_pad's modes.
  constexpr std::array<std::string_view, 5> kModes = {"constant", "edge", "reflect", "", "wrap"};
  const Ref& x = call.inputs[0];
  const Shape pads = call.integersOr(1, "pads");
  const Shape axes = call.has(3) ? axesFor(call.integers(3), call.inputs[3].length(), x.rank())
                                 : axesFor({}, x.rank(), x.rank());
  require(pads.size() == 2 * axes.size(), "there are ", pads.size(), " pads for ", axes.size(),
          " axes");
  Shape widths(2 * x.shape.size());
  for (size_t i = 0; i < pads.size(); ++i)
    widths[(2 * axes[i % axes.size()]) + (i / axes.size())] = pads[i];
  const int64_t mode =
      std::ranges::find(kModes, call.node.choice("mode", "constant edge reflect wrap")) -
      kModes.begin();
  const bool hasValue = call.has(2) && call.inputs[2].length() > 0;
  return paddedOrCut(call, x, widths, mode,
                     hasValue ? call.scalar(2) : call.term(0).with(call.node.number("value", 0)));
}

Ref croppedOrPadded(const Call& call) {
  const Term x = call.term(0);
  const Shape sizes = call.integers(1);
  Shape widths(2 * x.shape.size());
  for (size_t i = 0;
       const int64_t axis : axesFor(call.node.integers("axes"), sizes.size(), x.rank())) {
    require(sizes[i] >= 0, "a size is negative");
    const int64_t change = sizes[i++] - x.shape[axis];
    widths[2 * axis] = change / 2;
    widths[(2 * axis) + 1] = change - (change / 2);
  }
  return paddedOrCut(call, x, widths, 0, x.with(0));
}

Ref depthToSpace(const Call& call) {
  const Term x = call.term(0);
  requireRank(x, 4, "x");
  const int64_t side = call.node.positive("blocksize");
  const int64_t channels = splitAxis(x, 1, times(side, side)).shape[2];
  const Ref blocks = call.node.choice("mode", "DCR CRD") == "DCR"
                         ? x.reshaped({x.shape[0], side, side, channels, x.shape[2], x.shape[3]})
                               .permuted(std::array{0, 3, 4, 1, 5, 2})
                         : x.reshaped({x.shape[0], channels, side, side, x.shape[2], x.shape[3]})
                               .permuted(std::array{0, 1, 4, 2, 5, 3});
  return joinedAxes(joinedAxes(x.with(call.program.copy(blocks)), 4, 6), 2, 4);
}

Ref spaceToDepth(const Call& call) {
  const Term x = call.term(0);
  requireRank(x, 4, "x");
  const int64_t side = call.node.positive("blocksize");
  const Term blocks = x.reshaped({x.shape[0], x.shape[1], splitAxis(x, 2, side).shape[3], side,
                                  splitAxis(x, 3, side).shape[4], side});
  const bool isDepthFirst = call.node.choice("mode", "DCR CRD") == "DCR";
  return joinedAxes(x.with(blocks.permuted(isDepthFirst ? std::array{0, 3, 5, 1, 2, 4}
                                                        : std::array{0, 1, 3, 5, 2, 4})),
                    1, 4);
}

Ref triangleOfInput(const Call& call) {
  return lowerNamedOp(call.program, call.node.flag("upper", true) ? "opnum_triu" : "opnum_tril",
                      {call.inputs[0]}, {{}, {call.has(1) ? call.integer(1) : 0}, {}, {}})[0];
}

constexpr auto kShapeOps = std::to_array<Op>({
    {"Shape", "x", "start end", shapeOfInput, "", NamedOp::kReadsOnlyShapes},
    {"Size", "x", "", sizeOfInput, "", NamedOp::kReadsOnlyShapes},
    {"opnum_common_length", "lengths+", "", commonLength},
    {"Reshape", "x shape!", "allowzero", reshapedInput},
    {"Flatten", "x", "axis", flattened},
    {"Squeeze", "x [axes!]", "axes", squeezedAxes},
    {"Unsqueeze", "x [axes!]", "axes", withNewAxes},
    {"Transpose", "x", "perm", transposedInput},
    {"Expand", "x shape!", "", expanded},
    {"Tile", "x repeats!", "", tiledInput},
    {"Concat", "x+", "axis", joinedInputs},
    {"Split", "x [split!]", "axis split num_outputs", splitInput},
    {"Slice", "x [starts!] [ends!] [axes!] [steps!]", "starts ends axes", slicedInput},
    {"Pad", "x [pads!] [value] [axes!]", "mode pads value", paddedInput},
    {"CenterCropPad", "x shape!", "axes", croppedOrPadded},
    {"DepthToSpace", "x", "blocksize mode", depthToSpace},
    {"SpaceToDepth", "x", "blocksize mode", spaceToDepth},
    {"Trilu", "x [k!]", "upper", triangleOfInput},
});

}  // namespace

std::span<const Op> shapeOps() { return kShapeOps; }

}  // namespace opnum::onnx
