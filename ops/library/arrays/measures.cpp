// Ops that give shapes, and compute with them.

#include <algorithm>

#include "ops/library/named_op.h"

namespace opnum {
namespace {

Refs shapesOf(const NamedCall& call) {
  Refs shapes;
  for (const Ref& x : call.inputs)
    shapes.push_back(call.program.integerVector(x.shape, call.attributes.dtypeOr(DType::INT64)));
  return shapes;
}

Ref lengthOf(const NamedCall& call) {
  return call.program.constant(Value(call.inputs[0].length()),
                               call.attributes.dtypeOr(DType::INT64));
}

Ref rankOf(const NamedCall& call) {
  return call.program.constant(call.inputs[0].rank(), DType::INT32);
}

Ref sizeAt(const NamedCall& call) {
  return call.program.constant(Value(call.inputs[0].size(call.attributes.integer("axis"))),
                               DType::INT64);
}

Shape shapeIn(const NamedCall& call, size_t input) {
  const Ref& given = call.inputs[input];
  requireIntegers(given, "a shape");
  if (given.rank() > 1 || given.length() > kMaxRank) {
    fail(OPNUM_WRONG_SHAPE, "a shape must be a vector of at most ", kMaxRank, " sizes, not ",
         given);
  }
  Shape shape = call.integers(input);
  if (std::ranges::any_of(shape, [](int64_t size) { return size < 0; }))
    fail(OPNUM_INVALID_ARGUMENT, "the shape ", shape, " has a negative size");
  return shape;
}

// The shapes in both inputs, with ones before the shorter.
std::array<Shape, 2> alignedShapes(const NamedCall& call) {
  const std::array given = {shapeIn(call, 0), shapeIn(call, 1)};
  const size_t rank = std::max(given[0].size(), given[1].size());
  std::array shapes = given;
  for (Shape& shape : shapes) shape.insert(shape.begin(), rank - shape.size(), 1);
  for (size_t axis = 0; axis < rank; ++axis) {
    if (shapes[0][axis] != shapes[1][axis] && shapes[0][axis] != 1 && shapes[1][axis] != 1)
      fail(OPNUM_WRONG_SHAPE, "shapes ", given[0], " and ", given[1], " do not broadcast");
  }
  return shapes;
}

Ref broadcastShape(const NamedCall& call) {
  auto [x, y] = alignedShapes(call);
  std::ranges::transform(x, y, x.begin(), [](int64_t a, int64_t b) { return a == 1 ? b : a; });
  return call.program.integerVector(x, call.inputs[0].dtype);
}

// As in TensorFlow, every axis of size 1 is listed, unless the shapes are equal.
Refs broadcastAxes(const NamedCall& call) {
  const std::array shapes = alignedShapes(call);
  const bool areEqual =
      shapes[0] == shapes[1] && call.inputs[0].length() == call.inputs[1].length();
  Refs lists;
  for (const Shape& shape : shapes) {
    Shape axes;
    for (int64_t axis = 0; axis < std::ssize(shape) && !areEqual; ++axis) {
      if (shape[axis] == 1) axes.push_back(axis);
    }
    lists.push_back(call.program.integerVector(axes, call.inputs[0].dtype));
  }
  return lists;
}

Ref reducedShape(const NamedCall& call) {
  const Shape shape = shapeIn(call, 0);
  const Shape axes = call.integers(1);
  const AxisSet reduced =
      axes.empty() ? AxisSet().set() : resolveAxes(axesFrom(axes), static_cast<int>(shape.size()));
  Shape result;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (!reduced[axis] || call.attributes.flag("keep_dims"))
      result.push_back(reduced[axis] ? 1 : shape[axis]);
  }
  while (call.attributes.flag("at_least_matrix") && result.size() < 2)
    result.insert(reduced[0] ? result.begin() : result.end(), 1);
  return call.program.integerVector(result);
}

constexpr int kMeasures = NamedOp::kReadsOnlyShapes | NamedOp::kHasOpenType;

constexpr auto kMeasureOps = std::to_array<NamedOp>({
    {"shape_of shape", "x", "I dtype D dtype", "x's shape.", shapesOf, nullptr, kMeasures},
    {"shapes_of shape_n", "arrays+ -> shapes+", "D dtype", "The shape of each array.", shapesOf,
     nullptr, kMeasures},
    {"size", "x", "D dtype", "x's number of elements.", single<lengthOf>, nullptr, kMeasures},
    {"rank", "x", "", "x's number of axes.", single<rankOf>, nullptr, kMeasures},
    {"size_at", "x", "I axis", "The size of one axis.", single<sizeAt>, nullptr, kMeasures},
    {"broadcast_dynamic_shape", "x_shape y_shape", "", "The shape to which both broadcast.",
     single<broadcastShape>, staticFrom<0>},
    {"broadcastgradientargs BroadcastGradientArgs", "x_shape y_shape -> x_axes y_axes", "",
     "The axes over which to sum the gradient of a broadcasting op, for each operand.",
     broadcastAxes, staticFrom<0>},
    {"evaluate_reduction_shape", "shape axes", "B keep_dims at_least_matrix",
     "The shape that a reduction along those axes leaves. No axes means all.", single<reducedShape>,
     staticFrom<0>},
});

}  // namespace

std::span<const NamedOp> measureOps() { return kMeasureOps; }

}  // namespace opnum
