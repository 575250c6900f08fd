// Ops that make arrays from a few numbers.

#include <cmath>

#include "ops/library/arrays/standard.h"
#include "ops/library/onnx/call.h"

namespace opnum::onnx {
namespace {

Ref constantOfShape(const Call& call) {
  const Shape shape = call.integers(0);
  if (!call.node.isSet("value")) return call.program.full(0, DType::FLOAT32, shape);
  const Tensor& value = call.node.attributes.find("value")->second.tensor;
  require(value.exists() && value.view().length == 1,
          "the value must be a tensor of one element, in one of opnum's dtypes");
  return call.program.constant(value).squeezed().broadcastTo(shape);
}

// Each element is rounded once, from float64, which is at least what any stash_type asks for.
Ref evenlySpaced(const Call& call) {
  requireOneDType(call.inputs);
  const DType dtype = call.inputs[0].dtype;
  require(call.number(2) != 0, "delta is 0");
  if (kindOf(dtype) == Kind::kFloat) {
    const double start = call.number(0);
    const double delta = call.number(2);
    const double count = std::ceil((call.number(1) - start) / delta);
    require(count < 0x1p62, "the range is too long, or one of its bounds is not finite");
    return call.program.table(static_cast<int64_t>(std::max(count, 0.0)), dtype,
                              [&](int64_t i) { return start + (static_cast<double>(i) * delta); });
  }
  const __int128 start = call.integer(0);
  const __int128 delta = call.integer(2);
  const __int128 count = (call.integer(1) - start + delta - (delta > 0 ? 1 : -1)) / delta;
  return call.program.table(static_cast<int64_t>(std::clamp<__int128>(count, 0, INT64_MAX)), dtype,
                            [&](int64_t i) { return static_cast<int64_t>(start + (i * delta)); });
}

Ref eyeLike(const Call& call) {
  const Ref& x = call.inputs[0];
  requireRank(x, 2, "x");
  return identityMatrix(call.program, x.shape[0], x.shape[1], call.node.dtype("dtype", x.dtype),
                        call.node.integer("k", 0));
}

Ref oneHotVectors(const Call& call) {
  const int64_t depth = call.integer(1);
  require(depth > 0, "the depth is ", depth, ", but must be at least 1");
  const Term values = call.term(2).reshaped({2});
  const Term given = call.term(0).cast(DType::INT64);
  const int64_t axis = resolveAxis(call.node.integer("axis", -1), given.rank() + 1);
  const Term places = call.term((given < 0).where(given + call.index(depth), given).withAxis(axis));
  Shape shape(places.shape.size(), 1);
  shape[axis] = depth;
  return places.apply("equal", call.program.reshape(counting(call.program, depth), shape))
      .where(values.at(0, 1), values.at(0, 0));
}

Ref affineGrid(const Call& call) {
  const Term theta = call.floats(0);
  const Shape size = call.integers(1);
  const auto rank = std::ssize(size) - 2;
  require(rank == 2 || rank == 3, "the size must have 4 or 5 elements");
  requireShape(theta, Shape{size[0], rank, rank + 1}, "theta");
  Shape shape(size.size(), 1);
  shape.front() = size[0];
  shape.back() = rank;
  Term grid = call.term(theta.at(2, rank)).reshaped(shape);
  const double inset = call.node.flag("align_corners") ? 0 : 1;
  for (int64_t axis = 0; axis < rank; ++axis) {
    const auto count = static_cast<double>(size[axis + 2]);
    Shape line(size.size(), 1);
    line[axis + 1] = size[axis + 2];
    const Ref places = call.program.table(size[axis + 2], theta.dtype, [&](int64_t i) {
      return (((2 * static_cast<double>(i)) + inset) / std::max(count - 1 + inset, 1.0)) - 1;
    });
    grid = grid + (call.term(theta.at(2, rank - 1 - axis)).reshaped(shape) *
                   call.program.reshape(places, line));
  }
  return call.narrowed(grid);
}

constexpr auto kCreationOps = std::to_array<Op>({
    {"ConstantOfShape", "shape!", "value", constantOfShape},
    {"Range", "start! limit! delta!", "stash_type", evenlySpaced},
    {"EyeLike", "x", "dtype k", eyeLike, "", NamedOp::kReadsOnlyShapes},
    {"OneHot", "indices depth! values", "axis", oneHotVectors},
    {"AffineGrid", "theta size!", "align_corners", affineGrid},
});

}  // namespace

std::span<const Op> creationOps() { return kCreationOps; }

}  // namespace opnum::onnx
