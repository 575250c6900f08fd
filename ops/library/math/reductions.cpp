// Ops that fold axes away, or work along them.

#include "ops/library/backward.h"
#include "ops/program/formulas.h"

namespace opnum {
namespace {

constexpr Signature kReductionSignature = "I axes* B keep_dims T keep_dims";

std::vector<int32_t> axesOrAll(const std::vector<int32_t>& axes) {
  return axes.empty() ? std::vector<int32_t>{OPNUM_ALL_AXES} : axes;
}

ProgramBuilder::Reduction reductionOf(const NamedCall& call) {
  return {.axes = axesOrAll(axesFrom(call.integersOr(1, "axes"))),
          .keepsDims = call.attributes.flag("keep_dims"),
          .startsFromLimit = true};
}

Ref reduction(const NamedCall& call) {
  return call.program.reduce(call.detail, call.inputs[0], reductionOf(call));
}

Ref spread(const NamedCall& call) {
  ProgramBuilder::Reduction how = reductionOf(call);
  how.parameters = {call.attributes.flag("bias_corrected") ? 1.0 : 0.0};
  return call.program.reduce(call.detail, call.inputs[0], how);
}

Refs moments(const NamedCall& call) {
  const ProgramBuilder::Reduction how = reductionOf(call);
  return {call.program.reduce("mean", call.inputs[0], how),
          call.program.reduce("variance", call.inputs[0], how)};
}

Ref extremeIndex(const NamedCall& call) {
  return call.program.cast(reduction(call), call.attributes.dtypeOr(DType::INT64));
}

// Over several axes it runs row-major through each sub-array that spans them.
Ref runningTotal(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Ref& x = call.inputs[0];
  const std::array<double, 2> flags = {static_cast<double>(call.attributes.choice("exclusive", 1)),
                                       static_cast<double>(call.attributes.choice("reverse", 1))};
  const std::vector<int32_t> axes = axesFrom(call.integersOr(1, "axes"));
  return onLines(call.term(0), axesOrAll(axes), [&](const Term& lines) {
    return lines.with(program.alongAxis(findOpByName(call.detail), lines, -1, flags)).cast(x.dtype);
  });
}

// Unsorted results keep the order that they had in x.
Refs topK(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Ref& x = call.inputs[0];
  const int64_t k = call.has(1) ? call.integer(1) : call.attributes.integer("k");
  const int64_t length = x.size(-1);
  if (k < 0 || k > length)
    fail(OPNUM_INVALID_ARGUMENT, "k is ", k, ", but the last axis has size ", length);
  Ref indexes = program.alongAxis(findOpByName("argsort"), x, -1, std::array{1.0}).sliced(-1, 0, k);
  if (!call.attributes.flag("sorted"))
    indexes = program.alongAxis(findOpByName("sort"), indexes, -1);
  return {pickedFromLines(call.term(0), indexes), indexes};
}

Ref normByMode(const NamedCall& call) {
  constexpr std::array kNorms = {"norm2", "norm2", "norm1", "norm2", "norm_max"};
  const double mode = call.attributes.number("mode");
  if (!(mode >= 0 && mode < kNorms.size()))
    fail(OPNUM_INVALID_ARGUMENT, "mode is ", mode, ", but must be from 0 to 4");
  return call.term(0).reduce(kNorms[static_cast<size_t>(mode)],
                             axesOrAll(axesFrom(call.integersOr(1, "axes"))));
}

Ref isMaximum(const NamedCall& call) {
  const Term x = call.term(0);
  return isFoundBy("argmax", x, axesOrAll(axesFrom(call.attributes.integers("axes"))))
      .cast(x.dtype);
}

Ref zeroFraction(const NamedCall& call) {
  return call.term(0).reduce("count_zero").cast(DType::FLOAT64) / call.inputs[0].length();
}

Refs sufficientStatistics(const NamedCall& call) {
  const Term x = call.term(0);
  const std::vector<int32_t> axes = axesOrAll(axesFrom(call.integers(1)));
  const Term sum = x.sum(axes);
  const Value count(x.length() / std::max<int64_t>(sum.length(), 1));
  Refs results = {call.program.constant(count, x.dtype), sum,
                  x.reduce("squared_norm", axes).cast(x.dtype)};
  if (call.attributes.has("shift")) results.push_back(x.with(call.attributes.number("shift")));
  return results;
}

Refs normalizedMoments(const NamedCall& call) {
  const Ref count = call.scalar(0);
  const Term mean = call.floats(1) / count;
  const Term variance = call.term(2).cast(mean.dtype) / count - mean * mean;
  return {(mean + call.attributes.number("shift")).cast(call.inputs[1].dtype),
          variance.cast(call.inputs[1].dtype)};
}

// What a norm above the limit must be multiplied by, and 1 for any other.
Term clippingFactor(const NamedCall& call, const Term& norm) {
  const double limit = call.attributes.number("limit");
  const Term isWithin = norm <= limit;
  return isWithin.where(1, limit / isWithin.where(1, norm));
}

Ref clippedByNorm(const NamedCall& call) {
  const Term x = call.floats(0);
  Term norm = x.reduce("norm2", axesOrAll(axesFrom(call.attributes.integers("axes"))), true);
  if (call.detail == "average" && x.length() > 0) norm = norm / (x.length() / norm.length());
  return (x * clippingFactor(call, norm)).cast(call.inputs[0].dtype);
}

Refs clippedByGlobalNorm(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  Refs norms;
  for (const Ref& x : call.inputs)
    norms.push_back(program.reduce("norm2", asComputeFloat(program, x), {}).withAxis(0));
  const Term norm = Term(program, program.join(norms, 0)).reduce("norm2");
  const Term factor = clippingFactor(call, norm);
  Refs results;
  for (const Ref& x : call.inputs)
    results.push_back((asComputeFloat(program, x) * factor).cast(x.dtype));
  results.push_back(norm.cast(call.inputs[0].dtype));
  return results;
}

// The inputs are the operands, the gradient and perhaps the axes. The gradient may have the reduced
// axes, with size 1, or not.
template <size_t kOperands = 1>
Refs reductionGradients(const NamedCall& call, const Forward& forward) {
  const Ref& gradient = call.inputs[kOperands];
  return gradientsByEach(call.program, call.inputs.first(kOperands), gradient, [&](const Refs& x) {
    const Ref z = forward(x)[0];
    return Refs{z.length() == gradient.length() ? call.program.reshape(z, gradient.shape) : z};
  });
}

Refs foldGradient(const NamedCall& call) {
  return reductionGradients(call, [&](Refs inputs) {
    if (call.has(2)) inputs.push_back(call.inputs[2]);
    return forwardOf(call)(inputs);
  });
}

// As in ND4J, the first of equal extremes gets all of it.
Refs extremeGradient(const NamedCall& call) {
  const std::vector<int32_t> axes = axesOrAll(axesFrom(call.integersOr(2, "axes")));
  return reductionGradients(call, [&](const Refs& inputs) {
    const Term x(call.program, inputs[0]);
    const Term values = call.detail == "abs_argmax" ? x.apply("abs") : x;
    return Refs{isFoundBy(call.detail, x, axes).where(values, 0).sum(axes)};
  });
}

Refs dotGradients(const NamedCall& call) {
  const std::vector<int32_t> axes = axesOrAll(axesFrom(call.integersOr(3, "axes")));
  return reductionGradients<2>(call, [&](const Refs& inputs) {
    return Refs{call.program.reduce(findOpByName("dot"), inputs, {axes})};
  });
}

// With axes as an input, ND4J gives ones for their gradient.
Refs runningTotalGradient(const NamedCall& call) {
  Refs gradients = backward(call);
  if (gradients.size() > 1)
    gradients[1] = call.program.full(1, gradients[1].dtype, gradients[1].shape);
  return gradients;
}

constexpr NamedOp reductionBackwardRow(std::string_view op, std::string_view name,
                                       Refs (*lower)(const NamedCall&) = foldGradient,
                                       Signature signature = kReductionSignature) {
  return backwardOf(op, name, "x gradient [axes]", signature, lower, staticFrom<2>);
}

constexpr NamedOp reductionRow(std::string_view name, std::string_view op, std::string_view summary,
                               Signature signature = kReductionSignature,
                               Refs (*lower)(const NamedCall&) = single<reduction>,
                               int traits = 0) {
  return {name, "x [axes]", signature, summary, lower, staticFrom<1>, traits, op};
}

constexpr Signature kSpread = "I axes* B keep_dims bias_corrected T keep_dims bias_corrected";
constexpr Signature kExtremeIndex = "I axes* B keep_dims T keep_dims D dtype";

constexpr auto kReductionOps = std::to_array<NamedOp>({
    reductionRow("reduce_sum", "reduce_sum", "The sum."),
    reductionRow("reduce_mean", "mean", "The mean."),
    reductionRow("reduce_max", "reduce_max", "The largest."),
    reductionRow("reduce_min", "reduce_min", "The smallest."),
    reductionRow("reduce_prod", "reduce_prod", "The product."),
    reductionRow("reduce_norm1", "norm1", "The sum of magnitudes."),
    reductionRow("reduce_norm2", "norm2", "The Euclidean norm."),
    reductionRow("reduce_logsumexp", "logsumexp", "log(sum(exp(x)))."),
    reductionRow("reduce_variance", "variance", "The variance.", kSpread, single<spread>),
    reductionRow("reduce_stdev", "standard_deviation", "The standard deviation.", kSpread,
                 single<spread>),
    {"moments", "x [axes] -> mean variance", kReductionSignature, "The mean and the variance.",
     moments, staticFrom<1>},
    reductionRow("argmax", "argmax", "The place of the largest.", kExtremeIndex,
                 single<extremeIndex>, NamedOp::kHasOpenType),
    reductionRow("argmin", "argmin", "The place of the smallest.", kExtremeIndex,
                 single<extremeIndex>, NamedOp::kHasOpenType),
    reductionRow("argamax", "abs_argmax", "The place of the largest magnitude.", kExtremeIndex,
                 single<extremeIndex>, NamedOp::kHasOpenType),
    reductionRow("argamin", "abs_argmin", "The place of the smallest magnitude.", kExtremeIndex,
                 single<extremeIndex>, NamedOp::kHasOpenType),
    reductionRow("cumsum", "cumulative_sum", "Running sums.", "I exclusive reverse axes*",
                 single<runningTotal>),
    reductionRow("cumprod", "cumulative_prod", "Running products.", "I exclusive reverse axes*",
                 single<runningTotal>),
    {"top_k", "x [k] -> values indexes", "I k=1 B sorted=1", "The k largest along the last axis.",
     topK, staticFrom<1>, NamedOp::kHasOpenType},
    reductionRow("reduce_norm_max", "norm_max", "The largest magnitude."),
    reductionRow("reduce_sqnorm", "squared_norm", "The sum of squares."),
    reductionRow(
        "norm", {},
        "Modes 0, 1 and 3 give the Euclidean norm, 2 the sum of magnitudes and 4 the largest.",
        "T mode I axes*", single<normByMode>),
    {"ismax IsMax", "x", "I axes*", "1 at the first maximum along the axes, and 0 elsewhere.",
     single<isMaximum>},
    {"zero_fraction", "x", "", "The share of the elements that are 0, in float64.",
     single<zeroFraction>},
    {"sufficient_statistics", "x axes -> count sum squares [shift]", "T shift",
     "The count, the sum and the sum of squares. The shift is only handed on.",
     sufficientStatistics, staticFrom<1>},
    {"normalize_moments", "count sum squares -> mean variance", "T shift=0",
     "The mean, plus the shift, and the variance.", normalizedMoments},
    {"clipbynorm", "x", "T limit I axes*",
     "x, scaled down where its Euclidean norm along the axes is above the limit.",
     single<clippedByNorm>},
    {"clipbyavgnorm", "x", "T limit I axes*",
     "As `clipbynorm`, for the norm divided by its number of elements.", single<clippedByNorm>,
     nullptr, 0, "average"},
    {"clip_by_global_norm", "arrays+ -> arrays+ norm", "T limit",
     "The arrays, scaled down if their joint Euclidean norm is above the limit.",
     clippedByGlobalNorm},

    reductionBackwardRow("reduce_sum", "reduce_sum_bp"),
    reductionBackwardRow("reduce_mean", "reduce_mean_bp"),
    reductionBackwardRow("reduce_prod", "reduce_prod_bp"),
    reductionBackwardRow("reduce_norm1", "reduce_norm1_bp"),
    reductionBackwardRow("reduce_norm2", "reduce_norm2_bp"),
    reductionBackwardRow("reduce_sqnorm", "reduce_sqnorm_bp"),
    reductionBackwardRow("reduce_variance", "reduce_variance_bp", foldGradient, kSpread),
    reductionBackwardRow("reduce_stdev", "reduce_stdev_bp", foldGradient, kSpread),
    reductionBackwardRow("argmax", "reduce_max_bp", extremeGradient),
    reductionBackwardRow("argmin", "reduce_min_bp", extremeGradient),
    reductionBackwardRow("abs_argmax", "reduce_norm_max_bp", extremeGradient),
    {"reduce_dot_bp", "x y gradient [axes] -> x y", kReductionSignature,
     "The gradients of the sum of x y along the axes.", dotGradients, staticFrom<3>},
    backwardOf("cumsum", "cumsum_bp", "x [axes] gradient -> x [axes]", "I exclusive reverse axes*",
               runningTotalGradient, isAxesBeforeGradient),
    backwardOf("cumprod", "cumprod_bp", "x [axes] gradient -> x [axes]",
               "I exclusive reverse axes*", runningTotalGradient, isAxesBeforeGradient),
    backwardOf("clipbynorm", "clipbynorm_bp", "x gradient", "T limit I axes*"),
    backwardOf("clipbyavgnorm", "clipbyavgnorm_bp", "x gradient", "T limit I axes*"),
});

}  // namespace

std::span<const NamedOp> reductionOps() { return kReductionOps; }

}  // namespace opnum
