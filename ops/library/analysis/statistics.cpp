// Our own ops for NumPy's everyday statistics: counts, covariances, closeness, and reductions that
// skip NaN.

#include <algorithm>
#include <cmath>

#include "ops/library/arrays/standard.h"
#include "ops/library/named_op.h"

namespace opnum {
namespace {

ProgramBuilder::Reduction axesToReduce(const NamedCall& call) {
  return {axesFrom(call.attributes.integers("axes")), call.attributes.flag("keep_dims")};
}

// Of the elements that are not NaN.
Ref countOfNumbers(ProgramBuilder& program, const Ref& x, const ProgramBuilder::Reduction& how) {
  return program.reduce("count_zero", program.apply("isnan", {x}), how);
}

Ref meanOfNumbers(ProgramBuilder& program, const Ref& x, const ProgramBuilder::Reduction& how) {
  return program.apply("divide", {program.reduce("sum", program.apply("replace_nans", x, 0), how),
                                  countOfNumbers(program, x, how)});
}

Ref nanSum(const NamedCall& call) {
  return call.program.reduce("sum", call.program.apply("replace_nans", call.inputs[0], 0),
                             axesToReduce(call));
}

Ref nanMean(const NamedCall& call) {
  const DType dtype = inexactTypeOf(call.inputs[0].dtype);
  const Ref x = call.program.cast(call.inputs[0], withoutHalves(dtype));
  return call.program.cast(meanOfNumbers(call.program, x, axesToReduce(call)), dtype);
}

Ref nanExtreme(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Ref& x = call.inputs[0];
  const ProgramBuilder::Reduction how = axesToReduce(call);
  if (kindOf(x.dtype) != Kind::kFloat) return program.reduce(call.detail, x, how);
  const Ref numbers =
      program.apply("replace_nans", x, call.detail == "reduce_max" ? -HUGE_VAL : HUGE_VAL);
  return program.apply("where",
                       {program.reduce("all", program.apply("isnan", {x}), how),
                        program.constant(NAN, x.dtype), program.reduce(call.detail, numbers, how)});
}

Ref nanVariance(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const DType dtype = inexactTypeOf(call.inputs[0].dtype);
  const Ref x = program.cast(call.inputs[0], withoutHalves(dtype));
  const ProgramBuilder::Reduction how = axesToReduce(call);
  const Ref deviations =
      program.apply("subtract", {x, meanOfNumbers(program, x, {how.axes, true})});
  const Term counted = Term(program, x).apply("isnan").where(0, deviations).apply("abs");
  const Ref freedom =
      program.apply("subtract", program.cast(countOfNumbers(program, x, how), counted.dtype),
                    call.attributes.number("correction"));
  const Ref variance = program.apply(
      "divide", {program.reduce("sum", program.apply("square", {counted}), how), freedom});
  const Ref z = program.apply("where", {program.apply("greater", freedom, 0), variance,
                                        program.constant(NAN, variance.dtype)});
  return program.cast(call.detail.empty() ? z : program.apply(call.detail, {z}), partTypeOf(dtype));
}

Ref closeness(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const DType dtype =
      withoutHalves(inexactTypeOf(resultType(call.inputs[0].dtype, call.inputs[1].dtype)));
  const Ref x = program.cast(call.inputs[0], dtype);
  const Ref y = program.cast(call.inputs[1], dtype);
  const Ref relative =
      program.apply("multiply", program.apply("abs", {y}), call.attributes.number("rtol"));
  const Ref isNear =
      program.apply("less_equal", {program.apply("abs", {program.apply("subtract", {x, y})}),
                                   program.apply("add", relative, call.attributes.number("atol"))});
  Ref z = program.apply("logical_or",
                        {program.apply("logical_and", {isNear, program.apply("isfinite", {y})}),
                         program.apply("equal", {x, y})});
  if (call.attributes.flag("equal_nan"))
    z = program.apply("logical_or",
                      {z, program.apply("logical_and", {program.apply("isnan", {x}),
                                                        program.apply("isnan", {y})})});
  return call.detail.empty() ? z : program.reduce(call.detail, z, {});
}

// Appends the weights in that input, if there is one, as a vector of float64.
Ref countsOf(const NamedCall& call, Algorithm algorithm, Refs inputs, size_t weights,
             int64_t bins) {
  if (call.has(weights)) {
    requireReal(call.inputs[weights], "the weights");
    requireShape(call.inputs[weights], call.inputs[0].shape, "the weights");
    inputs.push_back(call.program.reshape(call.program.cast(call.inputs[weights], DType::FLOAT64),
                                          inputs[0].shape));
  }
  const Layout layout(call.has(weights) ? DType::FLOAT64 : DType::INT64, {&bins, 1});
  return call.program.algorithm({algorithm}, std::move(inputs), {&layout, 1})[0];
}

// The second input is x's largest element. It decides the shape, which x itself then need not.
Ref binCounts(const NamedCall& call) {
  const Ref& x = call.inputs[0];
  requireRank(x, 1, "x");
  if (kindOf(x.dtype) > Kind::kInteger && x.length() > 0)
    fail(OPNUM_WRONG_DTYPE, "x must be integers, not ", x.dtype);
  const int64_t least = call.attributes.integer("minlength");
  if (least < 0) fail(OPNUM_INVALID_ARGUMENT, "minlength is negative: ", least);
  // With no bin, nothing would look at the elements, and refuse the negative ones.
  const int64_t bins =
      std::max(least, x.length() == 0 ? 0 : plus(std::max<int64_t>(call.integer(1), 0), 1));
  return countsOf(call, Algorithm::kCount, {call.program.cast(x, DType::INT64)}, 2, bins);
}

// As NumPy's linspace makes them, from the attribute's range or else x's.
Ref evenEdges(const NamedCall& call, const Ref& x) {
  ProgramBuilder& program = call.program;
  const int64_t bins = call.attributes.integer("bins");
  const std::span<const double> range = call.attributes.numbers("range");
  if (bins < 1) fail(OPNUM_INVALID_ARGUMENT, "it needs at least one bin, not ", bins);
  if (range.size() == 1 || (!range.empty() && range[0] > range[1]))
    fail(OPNUM_INVALID_ARGUMENT, "the range must be two numbers that ascend");
  const auto end = [&](int which) {
    if (range.empty() && x.length() > 0)
      return program.reduce(which == 0 ? "reduce_min" : "reduce_max", x, {});
    return program.constant(range.empty() ? which : range[which], DType::FLOAT64);
  };
  Ref low = end(0);
  Ref high = end(1);
  const Ref margin =
      program.apply("multiply", program.cast(program.apply("equal", {low, high}), low.dtype), 0.5);
  low = program.apply("subtract", {low, margin});
  high = program.apply("add", {high, margin});
  const Ref step =
      program.apply("divide", program.apply("subtract", {high, low}), static_cast<double>(bins));
  program.check(program.apply("isfinite", {step}), OPNUM_INVALID_ARGUMENT,
                "the range of the bins is not finite");
  const Ref starts =
      program.apply("add", {program.apply("multiply", {step, counting(program, bins)}), low});
  Ref edges = program.cast(program.join(std::array{starts, high.withAxis(0)}, 0), x.dtype);
  program.check(program.apply("less", {edges.sliced(0, 0, bins), edges.sliced(0, 1, bins)}),
                OPNUM_INVALID_ARGUMENT, "the range is too narrow for that many bins");
  return edges;
}

// The counts and the edges. Those are the second input, unless there is a number of bins.
Refs histogram(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  requireReal(call.inputs[0], "x");
  const bool hasEdges = !call.attributes.has("bins");
  const size_t weights = hasEdges ? 2 : 1;
  if (!call.has(weights - 1) || call.has(weights + 1) || (hasEdges && call.attributes.has("range")))
    fail(OPNUM_INVALID_ARGUMENT,
         "it needs either edges, or a number of bins and perhaps their range");
  const DType dtype = withoutHalves(
      inexactTypeOf(resultType(call.inputs[0].dtype, call.inputs[weights - 1].dtype)));
  requireReal(call.inputs[weights - 1], "the edges");
  const Ref x =
      program.reshape(program.cast(call.inputs[0], dtype), Shape{call.inputs[0].length()});
  const Ref edges = hasEdges ? call.inputs[1] : evenEdges(call, x);
  requireRank(edges, 1, "the edges");
  const int64_t bins = edges.length() - 1;
  if (bins < 1) fail(OPNUM_INVALID_ARGUMENT, "it needs at least two edges, not ", edges.length());
  const Ref counts =
      countsOf(call, Algorithm::kHistogram, {x, program.cast(edges, dtype)}, weights, bins);
  if (call.attributes.flag("density")) {
    const Ref wide = program.cast(edges, DType::FLOAT64);
    const Ref widths =
        program.apply("subtract", {wide.sliced(0, 1, bins), wide.sliced(0, 0, bins)});
    const Ref perUnit = program.apply("divide", {program.cast(counts, DType::FLOAT64), widths});
    return {program.apply("divide", {perUnit, program.reduce("sum", counts, {})}), edges};
  }
  const bool hasFloatWeights =
      call.has(weights) && kindOf(call.inputs[weights].dtype) == Kind::kFloat;
  return {program.cast(counts, hasFloatWeights ? call.inputs[weights].dtype : DType::INT64), edges};
}

// Flags tell which further inputs there are: y, frequencies and weights, in that order.
Ref covariance(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Attributes& attributes = call.attributes;
  const size_t dataCount = attributes.flag("has_y") ? 2 : 1;
  const std::array hasWeights = {attributes.flag("has_fweights"), attributes.flag("has_aweights")};
  if (call.inputs.size() != dataCount + std::ranges::count(hasWeights, true))
    fail(OPNUM_INVALID_ARGUMENT, "has_y, has_fweights and has_aweights do not match its ",
         call.inputs.size(), " inputs");
  const DType natural = resultType(
      resultType(call.inputs[0].dtype, call.inputs[dataCount - 1].dtype), DType::FLOAT64);
  const DType dtype = attributes.dtypeOr(natural);
  if (kindOf(dtype) < kindOf(natural)) fail(OPNUM_WRONG_DTYPE, "the result cannot be ", dtype);
  Refs variables;
  for (const Ref& data : call.inputs.first(dataCount)) {
    if (data.rank() > 2)
      fail(OPNUM_WRONG_SHAPE, "the data has shape ", data.shape,
           ", but must be a vector or a matrix");
    const Ref rows = data.rank() == 2 ? transposedIf(attributes.flag("by_columns"), data)
                                      : program.reshape(data, Shape{1, data.length()});
    variables.push_back(program.cast(rows, withoutHalves(dtype)));
  }
  const Ref x = dataCount == 1 ? variables[0] : program.join(variables, 0);
  const DType real = partTypeOf(x.dtype);
  std::array weights = {program.full(1, real, Shape{x.shape[1]}),
                        program.full(1, real, Shape{x.shape[1]})};
  for (size_t kind = 0, next = dataCount; kind < 2; ++kind) {
    if (!hasWeights[kind]) continue;
    requireReal(call.inputs[next], "the weights");
    requireShape(call.inputs[next], Shape{x.shape[1]}, "the weights");
    const Ref& own = weights[kind] = program.cast(call.inputs[next++], real);
    program.check(program.apply("greater_equal", own, 0), OPNUM_INVALID_ARGUMENT,
                  "a weight is negative");
    if (kind == 0)
      program.check(program.apply("equal", {own, program.apply("floor", {own})}),
                    OPNUM_INVALID_ARGUMENT, "a frequency is not a whole number");
  }
  const Ref weight = program.apply("multiply", {weights[0], weights[1]});
  const auto weighted = [&](const Ref& rows) {
    return call.has(dataCount) ? program.apply("multiply", {rows, weight}) : rows;
  };
  const Ref total = program.reduce("sum", weight, {});
  const Ref centred = program.apply(
      "subtract",
      {x, program.apply("divide", {program.reduce("sum", weighted(x), {{1}, true}), total})});
  const Ref share =
      hasWeights[1]
          ? program.apply(
                "divide",
                {program.reduce("sum", program.apply("multiply", {weight, weights[1]}), {}), total})
          : program.constant(1, real);
  const Ref freedom = program.apply(
      "subtract", {total, program.apply("multiply", share, attributes.number("correction"))});
  const Ref products =
      program.matmul(centred, conjugateOf(program, weighted(centred)).swappedLastAxes());
  return program
      .cast(program.apply("divide", {products, program.apply("maximum", freedom, 0)}), dtype)
      .squeezed();
}

constexpr Signature kAlongAxes = "I axes* B keep_dims";
constexpr Signature kWithCorrection = "I axes* T correction=0 B keep_dims";
constexpr Signature kTolerances = "T rtol=1e-5 atol=1e-8 B equal_nan";

constexpr auto kStatisticOps = std::to_array<NamedOp>({
    {"opnum_nansum", "x", kAlongAxes, "`nansum`.", single<nanSum>},
    {"opnum_nanmean", "x", kAlongAxes, "`nanmean`.", single<nanMean>},
    {"opnum_nanmin", "x", kAlongAxes, "`nanmin`.", single<nanExtreme>, nullptr, 0, "reduce_min"},
    {"opnum_nanmax", "x", kAlongAxes, "`nanmax`.", single<nanExtreme>, nullptr, 0, "reduce_max"},
    {"opnum_nanvar", "x", kWithCorrection, "`nanvar`.", single<nanVariance>},
    {"opnum_nanstd", "x", kWithCorrection, "`nanstd`.", single<nanVariance>, nullptr, 0, "sqrt"},
    {"opnum_isclose", "x y", kTolerances, "`isclose`.", single<closeness>},
    {"opnum_allclose", "x y", kTolerances, "`allclose`.", single<closeness>, nullptr, 0, "all"},
    {"opnum_bincount", "x largest [weights]", "I minlength=0",
     "`bincount`, given x's largest element.", single<binCounts>, staticFrom<1, 1>},
    {"opnum_histogram", "x [edges] [weights] -> counts edges", "I bins T range[2] B density",
     "`histogram`. With a number of bins there are no edges.", histogram},
    {"opnum_cov", "x [y] [fweights] [aweights]",
     "T correction=1 B by_columns has_y has_fweights has_aweights D dtype",
     "`cov`. The flags say which inputs there are.", single<covariance>},
});

}  // namespace

std::span<const NamedOp> statisticOps() { return kStatisticOps; }

}  // namespace opnum
