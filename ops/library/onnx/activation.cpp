// Activations. Halves compute in float32 and round once.

#include <cctype>
#include <numbers>
#include <utility>

#include "ops/library/onnx/call.h"
#include "ops/program/formulas.h"

namespace opnum::onnx {
namespace {

// An activation that an attribute may name, with the defaults of its alpha and beta if it has them.
struct ActivationRule {
  std::string_view name;  // in lower case
  NamedActivation::Formula formula;
  std::optional<double> alpha = {};
  std::optional<double> beta = {};
};

#define OPNUM_IS(...)                                                                      \
  [](const Term& x, [[maybe_unused]] double alpha, [[maybe_unused]] double beta) -> Term { \
    return __VA_ARGS__;                                                                    \
  }

constexpr auto kActivationRules = std::to_array<ActivationRule>({
    {"relu", OPNUM_IS(x.apply("relu", 0))},
    {"tanh", OPNUM_IS(x.apply("tanh"))},
    {"sigmoid", OPNUM_IS(x.apply("sigmoid"))},
    {"softsign", OPNUM_IS(x.apply("softsign"))},
    {"softplus", OPNUM_IS(x.apply("softplus"))},
    {"hardswish", OPNUM_IS(x.apply("hard_swish"))},
    {"leakyrelu", OPNUM_IS(x.apply("leaky_relu", alpha)), 0.01},
    {"elu", OPNUM_IS(x.apply("elu", alpha)), 1},
    // NaN gives 0, where ND4J's op of this name keeps it.
    {"thresholdedrelu", OPNUM_IS((x > alpha).where(x, 0)), 1},
    {"affine", OPNUM_IS((x * alpha) + beta), 1, 0},
    {"scaledtanh", OPNUM_IS((x * beta).apply("tanh") * alpha), 1, 1},
    {"hardsigmoid", OPNUM_IS(((x * alpha) + beta).apply("maximum", 0).apply("minimum", 1)), 0.2,
     0.5},
    {"clip", OPNUM_IS(x.apply("maximum", alpha).apply("minimum", beta)), 1, 1},
});

#undef OPNUM_IS

const ActivationRule& findActivation(std::string_view givenName) {
  std::string name;
  for (const char letter : givenName)
    name += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  for (const ActivationRule& rule : kActivationRules) {
    if (rule.name == name) return rule;
  }
  fail(OPNUM_UNSUPPORTED, "there is no activation '", givenName, "'");
}

// For an op that has the name of one of those rules.
Ref activatedByRule(const Call& call) {
  const ActivationRule& rule = findActivation(call.node.op->name);
  return call.narrowed(rule.formula(call.floats(0),
                                    call.node.number("alpha", rule.alpha.value_or(0)),
                                    call.node.number("beta", rule.beta.value_or(0))));
}

Ref rectified(const Call& call) { return call.term(0).apply("relu", 0); }

Ref parametricRelu(const Call& call) {
  requireOneDType(call.inputs);
  const Term x = call.term(0);
  return (x < 0).where(x * call.inputs[1].broadcastTo(x.shape), x);
}

Ref selu(const Call& call) {
  return call.narrowed(call.floats(0).apply("elu", call.node.number("alpha", 1.6732632423543772)) *
                       call.node.number("gamma", 1.0507009873554805));
}

Ref celu(const Call& call) {
  const Term x = call.floats(0);
  const double alpha = call.node.number("alpha", 1);
  return call.narrowed((x > 0).where(x, (x / alpha).apply("expm1") * alpha));
}

Ref shrunk(const Call& call) {
  const Term x = kindOf(call.inputs[0].dtype) == Kind::kFloat ? call.floats(0)
                                                              : call.term(0).cast(DType::FLOAT64);
  const double limit = call.node.number("lambd", 0.5);
  const double bias = call.node.number("bias", 0);
  return call.narrowed((x < -limit).where(x + bias, (x > limit).where(x - bias, 0)));
}

bool asksForTanh(const Call& call) {
  return call.detail == "tanh" || call.node.choice("approximate", "none tanh") == "tanh";
}

Ref geluAfterBias(const Call& call) {
  const Term x = call.floats(0);
  return call.narrowed(geluOf(call.has(1) ? x + call.inputs[1] : x, asksForTanh(call)));
}

Ref swish(const Call& call) {
  return call.narrowed(
      swishOf(call.floats(0), call.node.number("alpha", call.detail == "quick" ? 1.702 : 1)));
}

Ref gatedUnit(const Call& call) {
  requireShape(call.inputs[1], call.inputs[0].shape, "b");
  const Term gate = call.floats(0);
  return call.narrowed((call.detail == "swish" ? swishOf(gate, call.node.number("alpha", 1))
                                               : geluOf(gate, asksForTanh(call))) *
                       call.inputs[1]);
}

Ref gatedHalves(const Call& call) {
  const Term halves = splitAxis(call.floats(0) + call.inputs[1], -1, 2);
  return call.narrowed(call.term(halves.at(-2, 0)) * geluOf(call.term(halves.at(-2, 1)), false));
}

// Before opset 13, the axis and all after it count as one.
Ref onLinesOf(const Call& call) {
  const Term x = call.term(0);
  const bool isOld = call.node.opset < 13;
  const int axis = resolveAxis(call.node.integer("axis", isOld ? 1 : -1), x.rank());
  const Term lines = isOld ? joinedAxes(x, axis, x.rank()) : x;
  if (call.detail == "argmax")
    return isFoundBy("argmax", lines, std::array{axis}).cast(x.dtype).reshaped(x.shape);
  const Ref z =
      call.detail == "softmax"
          ? call.program.softmax(lines, axis)
          : call.narrowed(logSoftmaxOf(x.with(asComputeFloat(call.program, lines)), axis));
  return call.program.reshape(z, x.shape);
}

constexpr auto kActivationOps = std::to_array<Op>({
    {"Relu", "x", "", rectified},
    {"LeakyRelu", "x", "alpha", activatedByRule},
    {"PRelu", "x slope", "", parametricRelu},
    {"Elu", "x", "alpha", activatedByRule},
    {"Selu", "x", "alpha gamma", selu},
    {"Celu", "x", "alpha", celu},
    {"ThresholdedRelu", "x", "alpha", activatedByRule},
    {"Shrink", "x", "bias lambd", shrunk},
    {"HardSigmoid", "x", "alpha beta", activatedByRule},
    {"Gelu", "x", "approximate", geluAfterBias},
    {"Swish", "x", "alpha", swish},
    {"GeGLU", "a b", "approximate", gatedUnit},
    {"SwiGLU", "a b", "alpha", gatedUnit, "swish"},
    {"Softmax", "x", "axis", onLinesOf, "softmax"},
    {"LogSoftmax", "x", "axis", onLinesOf, "log_softmax"},
    {"Hardmax", "x", "axis", onLinesOf, "argmax"},
    {"com.microsoft.Gelu", "x", "", geluAfterBias},
    {"com.microsoft.BiasGelu", "x bias", "", geluAfterBias},
    {"com.microsoft.FastGelu", "x [bias]", "", geluAfterBias, "tanh"},
    {"com.microsoft.QuickGelu", "x", "alpha", swish, "quick"},
    {"com.microsoft.BiasSplitGelu", "x bias", "", gatedHalves},
});

}  // namespace

// (1 + tanh(v)) / 2 is sigmoid(2 v), which keeps the negative tail.
Term geluOf(const Term& x, bool usesTanh) {
  constexpr double kSlope = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  if (!usesTanh) return x.apply("gelu");
  return x * (x * ((x.apply("square") * (kSlope * 0.044715)) + kSlope)).apply("sigmoid");
}

NamedActivation::NamedActivation(std::string_view givenName, std::span<const double>& alphas,
                                 std::span<const double>& betas) {
  const auto take = [](std::span<const double>& list, double fallback) {
    return list.empty() ? fallback : std::exchange(list, list.subspan(1))[0];
  };
  const ActivationRule& rule = findActivation(givenName);
  formula_ = rule.formula;
  if (rule.alpha) alpha_ = take(alphas, *rule.alpha);
  if (rule.beta) beta_ = take(betas, *rule.beta);
}

// The largest term of the sum is 1. Leaving it to log1p keeps the digits of a result near 0.
Term logSoftmaxOf(const Term& x, int axis) {
  if (x.length() == 0) return x;
  const Term shifted = x - x.reduce("reduce_max", {axis}, true);
  const Term others = shifted.apply("equal", 0).where(0, shifted.apply("exp")).sum({axis}, true);
  return shifted - (others + (shifted.reduce("count_zero", {axis}, true) - 1)).apply("log1p");
}

Term swishOf(const Term& x, double alpha) {
  return alpha == 1 ? x.apply("swish") : x * (x * alpha).apply("sigmoid");
}

std::span<const Op> activationOps() { return kActivationOps; }

}  // namespace opnum::onnx
