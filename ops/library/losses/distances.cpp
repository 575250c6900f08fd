// Losses that measure how far predictions are from their labels.

#include "ops/library/losses/weighted_loss.h"

namespace opnum {
namespace {

Term absoluteErrors(const Term& predictions, const Term& labels, const Attributes& /*none*/) {
  return (predictions - labels).apply("abs");
}

Term squaredErrors(const Term& predictions, const Term& labels, const Attributes& /*none*/) {
  return (predictions - labels).apply("square");
}

Term huberErrors(const Term& predictions, const Term& labels, const Attributes& attributes) {
  const double delta = attributes.number("delta");
  if (!(delta >= 0)) fail(OPNUM_INVALID_ARGUMENT, "delta is ", delta, ", but cannot be negative");
  const Term error = predictions - labels;
  const Term slope =
      error.with(error.program().apply("clip", {error, error.with(-delta), error.with(delta)}));
  return slope * (error - slope * 0.5);
}

// Twice the mean, over the pairs of an example's elements, of the squared difference of their
// errors. That is four times the errors' variance, which takes linear time and does not cancel.
Term pairwiseErrors(const Term& predictions, const Term& labels, const Attributes& /*none*/) {
  const int64_t examples = predictions.size(0);
  const int64_t count = productOf(Sizes(predictions.shape).subspan(1));
  const Term errors = (predictions - labels).reshaped({examples, count});
  const Term deviations = errors - errors.sum({1}, true) / std::max<int64_t>(count, 1);
  const double scale = 4 / static_cast<double>(std::max<int64_t>(count - 1, 1));
  Shape shape(predictions.shape.size(), 1);
  shape[0] = examples;
  return (deviations.apply("square").sum({1}) * scale).reshaped(shape);
}

Term cosineDistances(const Term& predictions, const Term& labels, const Attributes& attributes) {
  const int axis = resolveAxis(attributes.integer("axis"), predictions.rank());
  return 1 - (predictions * labels).sum({axis}, true);
}

Term hingeErrors(const Term& logits, const Term& labels, const Attributes& /*none*/) {
  return (1 - (labels * 2 - 1) * logits).apply("relu", 0);
}

Ref halfSumOfSquares(const NamedCall& call) {
  const Term x = call.floats(0);
  return (x * 0.5 * x).sum().cast(call.attributes.dtypeOr(call.inputs[0].dtype));
}

constexpr auto kDistanceLossOps = std::to_array<NamedOp>({
    {"absolute_difference_loss", kLossOperands, "I reduction", "Weighted absolute errors.",
     loss<absoluteErrors>},
    {"absolute_difference_loss_grad", kLossGradientOperands, "I reduction",
     "The gradients of absolute_difference_loss.", lossGradients<absoluteErrors>},
    {"mean_sqerr_loss", kLossOperands, "I reduction", "Weighted squared errors.",
     loss<squaredErrors>},
    {"mean_sqerr_loss_grad", kLossGradientOperands, "I reduction",
     "The gradients of mean_sqerr_loss.", lossGradients<squaredErrors>},
    {"huber_loss", kLossOperands, "I reduction T delta",
     "Half of each squared error up to delta, and linear beyond it, weighted.", loss<huberErrors>},
    {"huber_loss_grad", kLossGradientOperands, "I reduction T delta",
     "The gradients of huber_loss.", lossGradients<huberErrors>},
    {"mean_pairwssqerr_loss", kLossOperands, "I reduction",
     "For each example along axis 0, twice the mean squared difference of two of its errors, "
     "weighted.",
     loss<pairwiseErrors>},
    {"mean_pairwssqerr_loss_grad", kLossGradientOperands, "I reduction",
     "The gradients of mean_pairwssqerr_loss.", lossGradients<pairwiseErrors>},
    {"cosine_distance_loss", kLossOperands, "I reduction axis",
     "1 minus the dot product along an axis, weighted. The caller makes the vectors' norms 1.",
     loss<cosineDistances>},
    {"cosine_distance_loss_grad", kLossGradientOperands, "I reduction axis",
     "The gradients of cosine_distance_loss.", lossGradients<cosineDistances>},
    {"hinge_loss", kLossOperands, "I reduction",
     "max(0, 1 - (2 label - 1) prediction), weighted, for labels of 0 and 1.", loss<hingeErrors>},
    {"hinge_loss_grad", kLossGradientOperands, "I reduction", "The gradients of hinge_loss.",
     lossGradients<hingeErrors>},
    {"l2_loss", "x", "D dtype", "Half of the sum of the squares.", single<halfSumOfSquares>},
});

}  // namespace

std::span<const NamedOp> distanceLossOps() { return kDistanceLossOps; }

}  // namespace opnum
