// Our own ops for the linear algebra of the Python Array API standard.

#include "ops/library/analysis/linalg.h"

#include <cmath>

#include "ops/library/arrays/standard.h"

namespace opnum {
namespace {

constexpr std::string_view kSingularValues = "opnum_svdvals";

Refs promoted(const NamedCall& call) {
  const DType dtype = resultType(call.inputs[0].dtype, call.inputs[1].dtype);
  return {call.program.cast(call.inputs[0], dtype), call.program.cast(call.inputs[1], dtype)};
}

// Both inputs in the dtype in which they meet, with their vectors along the last axis.
std::pair<Ref, Ref> vectorsOf(const NamedCall& call) {
  const Refs operands = promoted(call);
  const Ref x = operands[0].movedAxis(call.attributes.integer("axis"), -1);
  const Ref y = operands[1].movedAxis(call.attributes.integer("axis"), -1);
  if (x.size(-1) != y.size(-1))
    fail(OPNUM_WRONG_SHAPE, "the vectors of shapes ", call.inputs[0].shape, " and ",
         call.inputs[1].shape, " have ", x.size(-1), " and ", y.size(-1), " elements");
  return {x, y};
}

Ref vectorDot(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const auto [x, y] = vectorsOf(call);
  const bool isComplex = kindOf(x.dtype) == Kind::kComplex;
  // Products of halves would be rounded before they are added.
  const DType compute = rules::Float.computeType(x.dtype);
  const Ref left = isComplex ? program.apply("conj", {x})
                             : program.cast(x, kindOf(x.dtype) == Kind::kFloat ? compute : x.dtype);
  return program.cast(program.reduce("sum", program.apply("multiply", {left, y}), {{-1}}), x.dtype);
}

Ref cross(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const auto [x, y] = vectorsOf(call);
  if (x.size(-1) != 3) fail(OPNUM_WRONG_SHAPE, "the vectors have ", x.size(-1), " elements, not 3");
  if (x.dtype == DType::BOOL) fail(OPNUM_WRONG_DTYPE, "bools have no cross product");
  const auto product = [&, &x = x, &y = y](int64_t i, int64_t j) {
    return program.apply("multiply", {x.sliced(-1, i % 3, 1), y.sliced(-1, j % 3, 1)});
  };
  Refs parts;
  for (int64_t i = 0; i < 3; ++i)
    parts.push_back(program.apply("subtract", {product(i + 1, i + 2), product(i + 2, i + 1)}));
  return program.join(parts, -1).movedAxis(-1, call.attributes.integer("axis"));
}

Ref outerProduct(const NamedCall& call) {
  const Refs vectors = promoted(call);
  if (vectors[0].rank() != 1 || vectors[1].rank() != 1)
    fail(OPNUM_WRONG_SHAPE, "it needs vectors, not shapes ", vectors[0].shape, " and ",
         vectors[1].shape);
  return call.program.apply("multiply", {vectors[0].withAxis(1), vectors[1]});
}

Ref promotedTensorDot(const NamedCall& call) {
  return lowerNamedOp(
      call.program, "tensormmul", promoted(call),
      tensorDotArguments(call.attributes, call.inputs[0].rank(), call.inputs[1].rank()))[0];
}

Ref matrixPower(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Ref& x = call.inputs[0];
  const int64_t exponent = call.attributes.integer("exponent");
  if (x.rank() < 2 || x.size(-1) != x.size(-2))
    fail(OPNUM_WRONG_SHAPE, "it needs square matrices, not shape ", x.shape);
  if (exponent != 0) {
    return powerOf(exponent > 0 ? x : lowerNamedOp(program, "opnum_inv", {x}, {})[0],
                   exponent > 0 ? exponent : -static_cast<uint64_t>(exponent),
                   [&](const Ref& left, const Ref& right) { return program.matmul(left, right); });
  }
  return identityMatrix(program, x.size(-1), x.size(-1), x.dtype).broadcastTo(x.shape);
}

// Complex numbers count by their magnitudes, and integers give float64.
template <std::vector<NormStage> (*kStages)(const Attributes&)>
Ref norm(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  Ref x = call.inputs[0];
  std::vector<NormStage> stages = kStages(call.attributes);
  if (stages[0].op == kSingularValues) {
    x = lowerNamedOp(program, kSingularValues, {x}, {})[0].withAxis(-1);
    stages.erase(stages.begin());
  }
  if (kindOf(x.dtype) == Kind::kComplex) x = program.apply("abs", {x});
  const DType dtype = kindOf(x.dtype) == Kind::kFloat ? x.dtype : DType::FLOAT64;
  for (const NormStage& stage : stages)
    x = program.reduce(stage.op, program.cast(x, dtype), stage.how);
  return program.cast(x, dtype);
}

constexpr auto kLinalgOps = std::to_array<NamedOp>({
    {"opnum_vecdot", "x y", "I axis=-1", "`vecdot`.", single<vectorDot>},
    {"opnum_cross", "x y", "I axis=-1", "`linalg.cross`.", single<cross>},
    {"opnum_outer", "x y", "", "`linalg.outer`.", single<outerProduct>},
    {"opnum_tensordot", "x y", "I axes*", "`tensordot`. The axes are a count, or x's and then y's.",
     single<promotedTensorDot>},
    {"opnum_matrix_power", "x", "I exponent", "`linalg.matrix_power`.", single<matrixPower>},
    {"opnum_vector_norm", "x", "I axes* T order=2 B keep_dims", "`linalg.vector_norm`.",
     single<norm<vectorNormStages>>},
    {"opnum_matrix_norm", "x", "T order B keep_dims nuclear",
     "`linalg.matrix_norm`. Without an order it is Frobenius's.", single<norm<matrixNormStages>>},
});

}  // namespace

std::vector<NormStage> vectorNormStages(const Attributes& attributes) {
  const double order = attributes.number("order");
  const ProgramBuilder::Reduction how{axesFrom(attributes.integers("axes")),
                                      attributes.flag("keep_dims")};
  if (order == 0) return {{"count_nonzero", how}};
  if (order == 1) return {{"norm1", how}};
  if (order == 2) return {{"norm2", how}};
  if (std::isinf(order)) return {{order > 0 ? "norm_max" : "abs_min", how}};
  return {{"norm_p", {how.axes, how.keepsDims, {order}}}};
}

std::vector<NormStage> matrixNormStages(const Attributes& attributes) {
  const ProgramBuilder::Reduction overBoth{{-2, -1}, attributes.flag("keep_dims")};
  if (attributes.flag("nuclear")) {
    if (attributes.has("order")) fail(OPNUM_INVALID_ARGUMENT, "the nuclear norm has no order");
    return {{kSingularValues, {}}, {"reduce_sum", overBoth}};
  }
  if (!attributes.has("order")) return {{"norm2", overBoth}};
  const double order = attributes.number("order");
  if (std::abs(order) == 2)
    return {{kSingularValues, {}}, {order > 0 ? "norm_max" : "reduce_min", overBoth}};
  if (std::abs(order) != 1 && !std::isinf(order))
    fail(OPNUM_INVALID_ARGUMENT, "there is no matrix norm ", order);
  return {{"norm1", {{std::isinf(order) ? -1 : -2}, true}},
          {order > 0 ? "reduce_max" : "reduce_min", overBoth}};
}

Arguments tensorDotArguments(const Attributes& attributes, int xRank, int yRank) {
  const Sizes axes = attributes.integers("axes");
  const int64_t count = axes.size() == 1 ? axes[0] : std::ssize(axes) / 2;
  if (axes.size() != 1 && axes.size() % 2 != 0)
    fail(OPNUM_INVALID_ARGUMENT, "the axes ", axes, " are not as many for x as for y");
  if (count < 0 || count > std::min(xRank, yRank)) {
    fail(OPNUM_OUT_OF_RANGE, "cannot sum over ", count, " axes of arrays of ranks ", xRank, " and ",
         yRank);
  }
  Arguments arguments;
  arguments.integers.push_back(count);
  for (int64_t i = 0; i < count; ++i)
    arguments.integers.push_back(resolveAxis(axes.size() == 1 ? i - count : axes[i], xRank));
  arguments.integers.push_back(count);
  for (int64_t i = 0; i < count; ++i)
    arguments.integers.push_back(resolveAxis(axes.size() == 1 ? i : axes[count + i], yRank));
  return arguments;
}

std::span<const NamedOp> linalgOps() { return kLinalgOps; }

}  // namespace opnum
