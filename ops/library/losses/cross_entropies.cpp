// Negative log-likelihoods. None forms a probability from logits, so large ones lose nothing.

#include "ops/library/losses/weighted_loss.h"
#include "ops/program/formulas.h"

namespace opnum {
namespace {

// Where a term has been left out, the logarithm of 0 passes on a gradient of 0, and not NaN.
Term logOfChance(const Term& chance) {
  const auto derivative = [](const Backward& step) {
    const Term gradient(step.program, step.gradients[0]);
    const Term x = gradient.with(step.inputs[0]);
    return Refs{gradient / (gradient.apply("equal", 0) & x.apply("equal", 0)).where(1, x)};
  };
  return chance.with(
      chance.program().withDerivative({chance.apply("log")}, {chance}, derivative)[0]);
}

Term logLosses(const Term& chances, const Term& labels, const Attributes& attributes) {
  const double epsilon = attributes.number("epsilon");
  return -(weighted(labels, logOfChance(chances + epsilon)) +
           weighted(1 - labels, logOfChance(1 - chances + epsilon)));
}

// With a factor for either outcome. The two terms have one sign, so they do not cancel.
Term logisticLosses(const Term& logits, const Term& ofTrue, const Term& ofFalse) {
  return weighted(ofTrue, (-logits).apply("softplus")) +
         weighted(ofFalse, logits.apply("softplus"));
}

Term smoothedLabels(const Term& labels, const Attributes& attributes, int64_t classes) {
  const double smoothing = attributes.number("label_smoothing");
  if (smoothing == 0) return labels;
  return labels * (1 - smoothing) + smoothing / static_cast<double>(std::max<int64_t>(classes, 1));
}

Term sigmoidLosses(const Term& logits, const Term& labels, const Attributes& attributes) {
  const Term smoothed = smoothedLabels(labels, attributes, 2);
  return logisticLosses(logits, smoothed, 1 - smoothed);
}

Term poissonLosses(const Term& logRates, const Term& labels, const Attributes& attributes) {
  return labels.apply(attributes.flag("full") ? "log_poisson_loss_full" : "log_poisson_loss",
                      logRates);
}

Term logSoftmaxAlong(const Term& logits, int64_t axis) {
  return logits.with(logits.program().alongAxis(findOpByName("log_softmax"), logits, axis));
}

Term entropiesAlong(const Term& logits, const Term& labels, int64_t axis) {
  const int along = resolveAxis(axis, logits.rank());
  return -weighted(labels, logSoftmaxAlong(logits, along)).sum({along});
}

Term softmaxLosses(const Term& logits, const Term& labels, const Attributes& attributes) {
  // ND4J spreads the smoothing over axis 1, wherever the classes are.
  const int64_t classes = logits.size(logits.rank() > 1 ? 1 : -1);
  return entropiesAlong(logits, smoothedLabels(labels, attributes, classes), -1);
}

Ref plainEntropies(const NamedCall& call) {
  const Term logits = call.floats(0);
  return entropiesAlong(logits, labelsFor(logits, call.inputs[1]), call.attributes.integer("axis"))
      .cast(call.attributes.dtypeOr(call.inputs[0].dtype));
}

Refs plainEntropyGradients(const NamedCall& call) {
  const Term logits = call.floats(0);
  const auto losses = [&](const Refs& inputs) {
    return entropiesAlong(logits.with(inputs[0]), logits.with(inputs[1]),
                          call.attributes.integer("axis"));
  };
  return gradientsOfTotal(call.program, {logits, labelsFor(logits, call.inputs[1])}, losses,
                          call.inputs[0].dtype);
}

Term entropiesOfClasses(const Term& logits, const Ref& labels) {
  ProgramBuilder& program = logits.program();
  const int64_t classes = logits.size(-1);
  requireShape(labels, Sizes(logits.shape).first(logits.rank() - 1), "the labels");
  const Term picked = logits.with(program.asIndexes(labels));
  program.check((picked >= 0) & (picked < classes), OPNUM_INVALID_ARGUMENT,
                "a label is negative, or not below the number of classes");
  return -pickedFromLines(logSoftmaxAlong(logits, -1), picked.withAxis(-1)).reshaped(labels.shape);
}

Ref sparseEntropies(const NamedCall& call) {
  return entropiesOfClasses(call.floats(1), call.inputs[0])
      .cast(call.attributes.dtypeOr(call.inputs[1].dtype));
}

Refs sparseEntropyGradient(const NamedCall& call) {
  const auto losses = [&](const Refs& inputs) {
    return entropiesOfClasses({call.program, inputs[0]}, call.inputs[0]);
  };
  return gradientsOfTotal(call.program, {call.floats(1)}, losses, call.inputs[1].dtype);
}

Ref positiveWeightedEntropies(const NamedCall& call) {
  const Term logits = call.floats(1);
  const Term labels = labelsFor(logits, call.inputs[0]);
  const Term ofTrue = labels * weightsFor(logits, call.term(2).cast(logits.dtype));
  return logisticLosses(logits, ofTrue, 1 - labels).cast(call.inputs[1].dtype);
}

constexpr OperandList kLogitsOperands = "logits weights labels";
constexpr OperandList kLogitsGradientOperands = "logits weights labels -> dlogits dweights dlabels";
constexpr Signature kSmoothedLossSignature = "I reduction T label_smoothing=0";

constexpr auto kCrossEntropyOps = std::to_array<NamedOp>({
    {"log_loss", kLossOperands, "I reduction T epsilon",
     "Weighted binary cross-entropy of probabilities, to which epsilon is added.", loss<logLosses>},
    {"log_loss_grad", kLossGradientOperands, "I reduction T epsilon", "The gradients of log_loss.",
     lossGradients<logLosses>},
    {"log_poisson_loss", kLossOperands, "I reduction full",
     "exp(prediction) - label prediction, weighted. The full loss adds Stirling's log(label!).",
     loss<poissonLosses>},
    {"log_poisson_loss_grad", kLossGradientOperands, "I reduction full",
     "The gradients of log_poisson_loss.", lossGradients<poissonLosses>},
    {"sigm_cross_entropy_loss", kLogitsOperands, kSmoothedLossSignature,
     "Weighted binary cross-entropy of logits.", loss<sigmoidLosses>},
    {"sigm_cross_entropy_loss_grad", kLogitsGradientOperands, kSmoothedLossSignature,
     "The gradients of sigm_cross_entropy_loss.", lossGradients<sigmoidLosses>},
    {"softmax_cross_entropy_loss", kLogitsOperands, kSmoothedLossSignature,
     "Weighted cross-entropy of logits along the last axis.", loss<softmaxLosses>},
    {"softmax_cross_entropy_loss_grad", kLogitsGradientOperands, kSmoothedLossSignature,
     "The gradients of softmax_cross_entropy_loss.", lossGradients<softmaxLosses>},
    {"softmax_cross_entropy_loss_with_logits", "logits labels", "I axis=-1 D dtype",
     "Cross-entropy of logits along an axis.", single<plainEntropies>},
    {"softmax_cross_entropy_loss_with_logits_grad", "logits labels -> dlogits dlabels", "I axis=-1",
     "The gradients of the sum of softmax_cross_entropy_loss_with_logits.", plainEntropyGradients},
    {"sparse_softmax_cross_entropy_loss_with_logits", "labels logits", "D dtype",
     "Cross-entropy of logits along the last axis, for labels that are the classes' indexes.",
     single<sparseEntropies>},
    {"sparse_softmax_cross_entropy_loss_with_logits_grad", "labels logits", "",
     "The gradient of the sum of sparse_softmax_cross_entropy_loss_with_logits by the logits.",
     sparseEntropyGradient},
    {"weighted_cross_entropy_with_logits", "labels logits positive_weights", "I unused",
     "Binary cross-entropy of each logit, with a weight on the term for a true label.",
     single<positiveWeightedEntropies>},
});

}  // namespace

std::span<const NamedOp> crossEntropyOps() { return kCrossEntropyOps; }

}  // namespace opnum
