// The derivatives of the element-wise ops, by the names that all their families share.

#include <algorithm>
#include <numbers>

#include "ops/gradients/gradient_sums.h"
#include "ops/program/formulas.h"

namespace opnum {
namespace {

using std::numbers::inv_sqrtpi;
using std::numbers::sqrt2;

// z = op(x, y, w), and g is z's gradient.
struct Point {
  Term g;
  Term z;
  Term x;
  Term y;
  Term w;
  const ParameterValues& parameters;

  [[nodiscard]] double parameter(int i) const { return parameters.values[i].as<double>(); }

  // Whether the value meets the op's condition.
  [[nodiscard]] Term matches(const Term& value) const {
    const std::array test = {parameter(0), parameter(2), static_cast<double>(parameters.condition)};
    return value.with(value.program().apply(findOpByName("match_value"), {value}, test));
  }

  // At a tie each gets half, so that formulas such as max(x, 0) - |x| / 2 stay smooth there.
  [[nodiscard]] Term ifLarger(const Term& a, const Term& b) const {
    return (a > b).where(g, a.apply("equal", b).where(g * 0.5, 0));
  }

  [[nodiscard]] Point swapped() const { return {g, z, y, x, w, parameters}; }
};

using Partial = Term (*)(const Point& p);

// A gradient of 0 is a term that does not exist, so that no step computes it.
Term zero(const Point& p) { return p.g.with(Ref()); }
Term same(const Point& p) { return p.g; }
Term negated(const Point& p) { return -p.g; }

template <Partial kPartial>
Term reversed(const Point& p) {
  return kPartial(p.swapped());
}

Term byDividend(const Point& p) { return p.g / p.y; }
Term byDivisor(const Point& p) { return -(p.g / p.y * p.z); }
Term byBase(const Point& p) {
  return p.y.apply("equal", 0).where(0, p.g * p.x.apply("pow_derivative", p.y));
}
Term byExponent(const Point& p) {
  return p.g * p.z * p.x.apply("equal", 0).where(1, p.x).apply("log");
}
Term byModulus(const Point& p) { return p.g * ((p.z - p.x) / p.y).apply("rint"); }
Term bySquaredDifference(const Point& p) { return p.g * (p.x - p.y) * 2; }
Term byLarger(const Point& p) { return p.ifLarger(p.x, p.y); }
Term byLargerMagnitude(const Point& p) {
  return (p.x.apply("abs") > p.y.apply("abs")).where(p.g, 0);
}
Term byOtherMagnitude(const Point& p) {
  return (p.x.apply("abs") >= p.y.apply("abs")).where(p.g, 0);
}
Term byLeg(const Point& p) { return p.g * p.x.apply("divide_no_nan", p.z); }
Term byLogTerm(const Point& p) { return p.g * (p.x - p.y).apply("sigmoid"); }

// Of atan2(x, y).
Term byOrdinate(const Point& p) {
  const Term radius = p.x.apply("hypot", p.y);
  return p.g * (p.y / radius / radius);
}
Term byAbscissa(const Point& p) { return -byOrdinate(p.swapped()); }

Term arcsineSlope(const Term& x) { return ((1 - x) * (1 + x)).apply("rsqrt"); }
Term erfSlope(const Term& x) { return (-(x * x)).apply("exp") * (2 * inv_sqrtpi); }
Term swishCurvature(const Term& x) {
  return x.apply("sigmoid_derivative") * (2 - x * (x * 0.5).apply("tanh"));
}

// Beyond these bounds the activations are straight, and infinity times 0 would be NaN.
Term bounded(const Term& x) { return x.apply("minimum", 1e3).apply("maximum", -1e3); }

Term geluSlope(const Term& x) {
  const Term scaled = bounded(x) * (1 / sqrt2);
  return ((-scaled).apply("erfc") + scaled * erfSlope(scaled)) * 0.5;
}

// ND4J's op for this is not the derivative of its own function.
Term preciseGeluSlope(const Term& unbounded) {
  constexpr double kLinear = 2 * sqrt2 * inv_sqrtpi;
  constexpr double kCubic = kLinear * 0.044715 * 0.044715 * 0.044715;
  const Term x = bounded(unbounded);
  const Term u = x * (x * x * kCubic + kLinear);
  return u.apply("sigmoid") + x * u.apply("sigmoid_derivative") * (x * x * (3 * kCubic) + kLinear);
}

Term mishCurvature(const Term& x) {
  const Term gate = x.apply("sigmoid");
  const Term soft = x.apply("softplus");
  return gate * soft.apply("tanh_derivative") *
         (2 + x * (1 - gate - 2 * gate * soft.apply("tanh")));
}

Term trigamma(const Term& narrow) {
  const Term x = narrow.cast(DType::FLOAT64);
  const Term isReflected = x <= 0;
  const Term series = hurwitzZeta(x.with(2), isReflected.where(1 - x, x));
  const Term angle = isReflected.where(x - x.apply("rint"), 0.5) * std::numbers::pi;
  return isReflected.where((std::numbers::pi / angle.apply("sin")).apply("square") - series,
                           series);
}

// exponent log(base), which is 0 for an exponent of 0.
Term logOfPower(const Term& logarithm, const Term& exponent) {
  return exponent.apply("equal", 0).where(0, exponent * logarithm);
}

Term byGammaLimit(const Point& p) {
  const Term a = p.x.cast(DType::FLOAT64);
  const Term x = p.y.cast(DType::FLOAT64);
  return p.g * (logOfPower(x.apply("log"), a - 1) - x - a.apply("lgamma")).apply("exp");
}

Term byBetaLimit(const Point& p) {
  const Term a = p.x.cast(DType::FLOAT64);
  const Term b = p.y.cast(DType::FLOAT64);
  const Term x = p.w.cast(DType::FLOAT64);
  const Term logBeta = a.apply("lgamma") + b.apply("lgamma") - (a + b).apply("lgamma");
  return p.g *
         (logOfPower(x.apply("log"), a - 1) + logOfPower((-x).apply("log1p"), b - 1) - logBeta)
             .apply("exp");
}

struct Rule {
  std::string_view names;
  std::array<Partial, kMaxInputs> partials;  // null for an operand that has no derivative
};

#define OPNUM_IS(...) [](const Point& p) -> Term { return __VA_ARGS__; }
#define OPNUM_SLOPE(...) OPNUM_IS(p.g*(__VA_ARGS__))

// Those whose slope is the op named "<name>_derivative".
constexpr auto kWithOwnSlope = std::to_array<std::string_view>(
    {"tanh", "hard_tanh", "sigmoid", "softsign", "tan", "selu", "hard_sigmoid", "rational_tanh",
     "rectified_tanh", "swish", "acosh", "asinh", "sinh", "log_sigmoid", "cube", "gelu_sigmoid",
     "mish"});

constexpr auto kRules = std::to_array<Rule>({
    // Piecewise constant functions.
    {"sign ones round_away ceil floor round trunc rint imag hard_tanh_derivative "
     "hard_sigmoid_derivative truncate_div floor_div floor_divide step relu_derivative "
     "binary_relative_error binary_minimum_error truncated_or truncated_xor truncated_nand "
     "truncated_and",
     {zero, zero}},

    // Arithmetic.
    {"assign identity copy conj real nextafter", {same, zero}},
    {"copy_second copy_second2", {zero, same}},
    {"negative one_minus", {negated}},
    {"add", {same, same}},
    {"subtract", {same, negated}},
    {"reverse_subtract", {negated, same}},
    {"multiply", {OPNUM_SLOPE(p.y), OPNUM_SLOPE(p.x)}},
    {"divide true_divide", {byDividend, byDivisor}},
    {"reverse_divide", {reversed<byDivisor>, reversed<byDividend>}},
    {"safe_divide divide_no_nan",
     {OPNUM_IS(p.g.apply("divide_no_nan", p.y)),
      OPNUM_IS(-(p.g* p.z).apply("divide_no_nan", p.y))}},
    {"axpy", {OPNUM_SLOPE(p.parameter(0)), same}},
    {"affine", {OPNUM_SLOPE(p.parameter(0))}},
    {"squared_subtract squared_reverse_subtract",
     {bySquaredDifference, reversed<bySquaredDifference>}},
    {"mod floor_mod fmod truncate_mod ieee_remainder", {same, byModulus}},
    {"reverse_mod", {reversed<byModulus>, same}},
    {"abs", {OPNUM_SLOPE(p.x.apply("sign"))}},
    {"copysign", {OPNUM_SLOPE(p.x.apply("sign") * p.z.apply("sign")), zero}},
    {"square", {OPNUM_SLOPE(p.x + p.x)}},
    {"times_one_minus special_derivative", {OPNUM_SLOPE(1 - 2 * p.x)}},
    {"reciprocal", {OPNUM_IS(-(p.g * p.z * p.z))}},
    {"sqrt", {OPNUM_IS(p.g / (p.z + p.z))}},
    {"rsqrt", {OPNUM_SLOPE(p.z / p.x * -0.5)}},
    {"hypot", {byLeg, reversed<byLeg>}},
    {"pow", {byBase, byExponent}},
    {"reverse_pow", {reversed<byExponent>, reversed<byBase>}},

    // Choices.
    {"where", {zero, OPNUM_IS(p.x.where(p.g, 0)), OPNUM_IS(p.x.where(0, p.g))}},
    {"maximum", {byLarger, reversed<byLarger>}},
    {"minimum", {reversed<byLarger>, byLarger}},
    {"abs_maximum", {byLargerMagnitude, reversed<byOtherMagnitude>}},
    {"abs_minimum", {reversed<byLargerMagnitude>, byOtherMagnitude}},
    {"clip",
     {OPNUM_IS(p.z.apply("equal", p.x).where(p.g, 0)),
      OPNUM_IS(((p.x < p.y) & (p.y <= p.w)).where(p.g, 0)),
      OPNUM_IS(((p.x > p.w) | (p.y > p.w))
                   .apply("logical_and", p.z.apply("not_equal", p.x))
                   .where(p.g, 0))}},
    {"clip_by_value set_range stabilize stabilize_fp16",
     {OPNUM_IS(p.z.apply("equal", p.x).where(p.g, 0))}},
    {"lstm_clip",
     {OPNUM_IS(p.z.apply("equal", p.x).where(p.g, 0)),
      OPNUM_IS((p.x > p.y).where(p.g, (p.x < -p.y).where(-p.g, 0)))}},
    {"replace_nans",
     {OPNUM_IS(p.x.apply("isnan").where(0, p.g)), OPNUM_IS(p.x.apply("isnan").where(p.g, 0))}},
    {"compare_and_set_value", {OPNUM_IS(p.matches(p.x).where(0, p.g))}},
    {"compare_and_set",
     {OPNUM_IS(p.matches(p.y).where(0, p.g)), OPNUM_IS(p.matches(p.y).where(p.g, 0))}},
    {"compare_and_replace",
     {OPNUM_IS(p.matches(p.x).where(0, p.g)), OPNUM_IS(p.matches(p.x).where(p.g, 0))}},

    // Elementary and special functions.
    {"exp", {OPNUM_SLOPE(p.z)}},
    {"expm1", {OPNUM_SLOPE(p.x.apply("exp"))}},
    {"log", {OPNUM_IS(p.g / p.x)}},
    {"log1p", {OPNUM_IS(p.g / (p.x + 1))}},
    {"log2", {OPNUM_IS(p.g / p.x * std::numbers::log2e)}},
    {"log10", {OPNUM_IS(p.g / p.x * std::numbers::log10e)}},
    {"log_base",
     {OPNUM_IS(p.g / (p.x * p.y.apply("log"))), OPNUM_IS(-(p.g* p.z / (p.y * p.y.apply("log"))))}},
    {"logaddexp", {byLogTerm, reversed<byLogTerm>}},
    {"sin", {OPNUM_SLOPE(p.x.apply("cos"))}},
    {"cos", {OPNUM_SLOPE(-p.x.apply("sin"))}},
    {"asin", {OPNUM_SLOPE(arcsineSlope(p.x))}},
    {"acos", {OPNUM_SLOPE(-arcsineSlope(p.x))}},
    {"atan", {OPNUM_IS(p.g / (p.x * p.x + 1))}},
    {"atan2", {byOrdinate, byAbscissa}},
    {"reverse_atan2", {reversed<byAbscissa>, reversed<byOrdinate>}},
    {"cosh sinh_derivative", {OPNUM_SLOPE(p.x.apply("sinh"))}},
    {"atanh", {OPNUM_IS(p.g / ((1 - p.x) * (1 + p.x)))}},
    {"erf", {OPNUM_SLOPE(erfSlope(p.x))}},
    {"erfc", {OPNUM_SLOPE(-erfSlope(p.x))}},
    {"lgamma", {OPNUM_SLOPE(p.x.apply("digamma"))}},
    {"digamma", {OPNUM_SLOPE(trigamma(p.x))}},
    {"igamma", {nullptr, byGammaLimit}},
    {"igammac", {nullptr, OPNUM_IS(-byGammaLimit(p))}},
    {"betainc", {nullptr, nullptr, byBetaLimit}},

    // Activations and losses. A rectifier's reads z, so that x need not be stored.
    {"relu", {OPNUM_IS((p.z > p.y).where(p.g, 0)), OPNUM_IS((p.z > p.y).where(0, p.g))}},
    {"relu6",
     {OPNUM_IS(((p.z > p.y) & (p.z < 6)).where(p.g, 0)),
      OPNUM_IS(((p.z <= p.y) & (p.z < 6)).where(p.g, 0))}},
    {"leaky_relu",
     {OPNUM_IS((p.x < 0).where(p.g * p.y, p.g)), OPNUM_IS((p.x < 0).where(p.g* p.x, 0))}},
    {"elu",
     {OPNUM_SLOPE(p.x.apply("elu_derivative", p.y)),
      OPNUM_SLOPE(p.x.apply("minimum", 0).apply("expm1"))}},
    {"softplus", {OPNUM_SLOPE(p.x.apply("sigmoid"))}},
    {"scaled_tanh",
     {OPNUM_SLOPE((p.x * p.parameter(1)).apply("tanh_derivative") *
                  (p.parameter(0) * p.parameter(1)))}},
    {"hard_swish", {OPNUM_SLOPE((p.x <= -3).where(0, (p.x >= 3).where(1, (p.x + 1.5) / 3)))}},
    {"gelu", {OPNUM_SLOPE(geluSlope(p.x))}},
    {"precise_gelu", {OPNUM_SLOPE(preciseGeluSlope(p.x))}},
    {"smooth_labels", {OPNUM_SLOPE(1 - p.y), OPNUM_SLOPE(0.5 - p.x)}},
    {"log_poisson_loss", {OPNUM_SLOPE(-p.y), OPNUM_SLOPE(p.y.apply("exp") - p.x)}},
    {"log_poisson_loss_full",
     {OPNUM_SLOPE(p.x.apply("equal", 0).where(0, p.x.apply("log") + 0.5 / p.x) - p.y),
      OPNUM_SLOPE(p.y.apply("exp") - p.x)}},

    // Slopes, for derivatives of higher orders.
    {"tanh_derivative rectified_tanh_derivative", {OPNUM_SLOPE(p.z * p.x.apply("tanh") * -2)}},
    {"sigmoid_derivative", {OPNUM_SLOPE(p.z * (p.x * -0.5).apply("tanh"))}},
    {"log_sigmoid_derivative", {OPNUM_SLOPE(-p.x.apply("sigmoid_derivative"))}},
    {"softsign_derivative", {OPNUM_SLOPE(p.z * p.x.apply("sign") / (p.x.apply("abs") + 1) * -2)}},
    {"tan_derivative", {OPNUM_SLOPE(p.z * p.x.apply("tan") * 2)}},
    {"selu_derivative", {OPNUM_IS((p.x > 0).where(0, p.g* p.z))}},
    {"elu_derivative",
     {OPNUM_IS((p.x < 0).where(p.g * p.z, 0)),
      OPNUM_IS((p.x < 0).where(p.g* p.x.apply("exp"), 0))}},
    {"leaky_relu_derivative", {zero, OPNUM_IS((p.x < 0).where(p.g, 0))}},
    {"swish_derivative", {OPNUM_SLOPE(swishCurvature(bounded(p.x)))}},
    {"gelu_sigmoid_derivative", {OPNUM_SLOPE(swishCurvature(bounded(p.x) * 1.702) * 1.702)}},
    {"mish_derivative", {OPNUM_SLOPE(mishCurvature(bounded(p.x)))}},
    {"acosh_derivative asinh_derivative", {OPNUM_SLOPE(-(p.x * p.z * p.z * p.z))}},
    {"cube_derivative", {OPNUM_SLOPE(p.x * 6)}},
    {"pow_derivative",
     {OPNUM_IS(p.y.apply("equal", 1).where(0, p.g* p.y* p.x.apply("pow_derivative", p.y - 1))),
      OPNUM_SLOPE(p.x.apply("pow", p.y - 1) + p.z * p.x.apply("log"))}},
});

#undef OPNUM_IS
#undef OPNUM_SLOPE

Term gradientByOperand(const OpInfo& op, int operand, const Point& point) {
  if (std::ranges::count(kWithOwnSlope, op.name) > 0)
    return point.g * point.x.apply(concat(op.name, "_derivative"));
  const auto rule =
      std::ranges::find_if(kRules, [&](const Rule& each) { return hasWord(each.names, op.name); });
  if (rule == kRules.end()) refuseDerivative(op.name);
  if (rule->partials[operand] == nullptr)
    fail(OPNUM_UNSUPPORTED, op.name, " has no derivative by its operand ", operand);
  return rule->partials[operand](point);
}

}  // namespace

std::vector<Ref> ElementwiseStep::derivative(const Backward& step) const {
  const FusedCode::Instruction& only = code.instructions[0];
  const Term g(step.program, step.gradients[0]);
  // Each element once, however often it is broadcast.
  const auto widened = [&](Ref value) {
    for (int axis = 0; axis < value.rank(); ++axis) {
      if (value.strides[axis] == 0) value = value.sliced(axis, 0, 1);
    }
    return kindOf(value.dtype) == Kind::kFloat ? g.with(value).cast(g.dtype) : g.with(value);
  };
  if (only.op->family == Family::TRANSFORM_ANY) return {g};
  const auto operand = [&](int i) {
    return i < only.op->operandCount ? widened(step.inputs[only.operands[i]]) : g;
  };
  const Point point{g,          widened(step.outputs[0]), operand(0), operand(1),
                    operand(2), only.parameters};
  std::vector<Ref> gradients(step.inputs.size());
  for (int i = 0; i < only.op->operandCount; ++i) {
    if (!step.isWanted[only.operands[i]]) continue;
    const Term part = gradientByOperand(*only.op, i, point);
    Ref& sum = gradients[only.operands[i]];
    if (part.exists()) sum = sum.exists() ? sum + part : part;
  }
  return gradients;
}

}  // namespace opnum
