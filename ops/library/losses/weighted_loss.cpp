#include "ops/library/losses/weighted_loss.h"

#include "ops/gradients/reverse_mode.h"

namespace opnum {
namespace {

// ND4J's LossReduce.
enum LossReduction : uint8_t { kUnreduced, kSumOfLosses, kMeanByWeight, kMeanByCount };

// The predictions, weights and labels in the dtype that they compute in.
Refs lossOperands(const NamedCall& call) {
  const Term predictions = call.floats(0);
  return {predictions, call.term(1).cast(predictions.dtype),
          labelsFor(predictions, call.inputs[2])};
}

Term reducedLoss(const NamedCall& call, LossFormula formula, const Refs& operands) {
  const int64_t reduction = call.attributes.choice("reduction", kMeanByCount);
  const Term predictions(call.program, operands[0]);
  const Term losses = formula(predictions, predictions.with(operands[2]), call.attributes);
  const Term weights = weightsFor(losses, predictions.with(operands[1]));
  Term terms = weighted(weights, losses);
  if (reduction == kUnreduced) return terms;
  if (reduction == kSumOfLosses) return terms.sum();
  // Where the divisor is 0, so is the result.
  const Term divisor = weights.reduce(reduction == kMeanByWeight ? "reduce_sum" : "count_nonzero");
  return terms.sum().apply("divide_no_nan", divisor);
}

}  // namespace

Refs weightedLoss(const NamedCall& call, LossFormula formula) {
  return {reducedLoss(call, formula, lossOperands(call)).cast(call.inputs[0].dtype)};
}

Refs weightedLossGradients(const NamedCall& call, LossFormula formula) {
  return gradientsOfTotal(
      call.program, lossOperands(call),
      [&](const Refs& operands) { return reducedLoss(call, formula, operands); },
      call.inputs[0].dtype);
}

Refs gradientsOfTotal(ProgramBuilder& program, const Refs& inputs,
                      const std::function<Term(const Refs&)>& losses, DType dtype) {
  const auto total = [&](const Refs& watched) { return Refs{losses(watched).sum()}; };
  Refs gradients =
      gradientsOf(program, inputs, total, std::array{program.constant(1, inputs[0].dtype)});
  for (Ref& gradient : gradients) gradient = program.cast(gradient, dtype);
  return gradients;
}

Term weighted(const Term& factor, const Term& term) {
  const Term product = (factor.apply("equal", 0) & term.apply("isinf")).where(0, term * factor);
  // A gradient of 0 leaves an infinite term out too, where the product's own rule would give NaN.
  const auto derivative = [](const Backward& step) {
    const Term gradient(step.program, step.gradients[0]);
    return Refs{step.isWanted[0] ? Ref(weighted(gradient, gradient.with(step.inputs[1]))) : Ref(),
                gradient * step.inputs[0]};
  };
  return term.with(term.program().withDerivative(
      {product}, {factor.broadcastTo(product.shape), term.broadcastTo(product.shape)},
      derivative)[0]);
}

Term weightsFor(const Term& losses, Term weights) {
  if (weights.rank() != losses.rank() && weights.squeezed().shape == losses.squeezed().shape)
    weights = weights.reshaped(losses.shape);
  if (weights.rank() > losses.rank()) weights = weights.with(weights.squeezed());
  return weights.with(weights.broadcastTo(losses.shape));
}

Term labelsFor(const Term& predictions, const Ref& labels) {
  requireShape(labels, predictions.shape, "the labels");
  return predictions.with(labels).cast(predictions.dtype);
}

}  // namespace opnum
