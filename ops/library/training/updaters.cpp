// Optimisers' steps. Each gives the amount to subtract from the weights, and then its new state.

#include <cmath>

#include "ops/library/named_op.h"

namespace opnum {
namespace {

// One call's arrays and coefficients, in the dtype that it computes in.
class Update {
 public:
  explicit Update(const NamedCall& call) : call_(call) {}

  [[nodiscard]] Term array(size_t input, std::string_view name) const {
    requireShape(call_.inputs[input], call_.inputs[0].shape, name);
    return call_.floats(input).cast(call_.coefficients.dtype);
  }
  [[nodiscard]] Term gradient() const { return array(0, "the gradient"); }
  [[nodiscard]] Term operator[](int64_t index) const {
    return {call_.program, call_.coefficients.at(0, index)};
  }

  // A moving average. Its decay is that coefficient, and the next one is 1 - decay.
  [[nodiscard]] Term average(const Term& old, const Term& sample, int64_t decay) const {
    return old * (*this)[decay] + sample * (*this)[decay + 1];
  }

  [[nodiscard]] Refs rounded(Refs results) const {
    for (Ref& result : results) result = call_.program.cast(result, call_.inputs[0].dtype);
    return results;
  }

 private:
  const NamedCall& call_;
};

std::vector<double> sgdCoefficients(const Attributes& attributes) {
  return {attributes.number("learning_rate")};
}

Refs sgdStep(const NamedCall& call) {
  const Update update(call);
  return update.rounded({update.gradient() * update[0]});
}

Refs appliedSgdStep(const NamedCall& call) {
  const Update update(call);
  const Term weights = update.array(0, "the weights");
  return update.rounded({weights - update.array(1, "the gradient") * update[0]});
}

std::vector<double> nesterovsCoefficients(const Attributes& attributes) {
  const double rate = attributes.number("learning_rate");
  const double momentum = attributes.number("momentum");
  return {rate, momentum, 1 + momentum};
}

Refs nesterovsStep(const NamedCall& call) {
  enum : uint8_t { kRate, kMomentum, kLookAhead };
  const Update update(call);
  const Term carried = update.array(1, "the state") * update[kMomentum];
  const Term velocity = carried - update.gradient() * update[kRate];
  return update.rounded({carried - velocity * update[kLookAhead], velocity});
}

// The coefficients of the updaters that divide by a root. Each has the first few.
enum AdaptiveCoefficient : uint8_t { kStepSize, kEpsilon, kSquareDecay, kMeanDecay = 4 };

Term overRoot(const Update& update, const Term& direction, const Term& square) {
  const Term root = square.apply("sqrt") + update[kEpsilon];
  return direction * update[kStepSize] / root;
}

std::vector<double> adaGradCoefficients(const Attributes& attributes) {
  return {attributes.number("learning_rate"), attributes.number("epsilon")};
}

Refs adaGradStep(const NamedCall& call) {
  const Update update(call);
  const Term gradient = update.gradient();
  const Term squares = update.array(1, "the sum of squares") + gradient.apply("square");
  return update.rounded({overRoot(update, gradient, squares), squares});
}

Term nextMeanSquare(const Update& update, const Term& sample) {
  return update.average(update.array(1, "the mean square"), sample.apply("square"), kSquareDecay);
}

Term nextMean(const Update& update, const Term& gradient) {
  return update.average(update.array(2, "the mean"), gradient, kMeanDecay);
}

std::vector<double> rmsPropCoefficients(const Attributes& attributes) {
  const double rate = attributes.number("learning_rate");
  const double decay = attributes.number("decay");
  return {rate, attributes.number("epsilon"), decay, 1 - decay};
}

Refs rmsPropStep(const NamedCall& call) {
  const Update update(call);
  const Term gradient = update.gradient();
  const Term square = nextMeanSquare(update, gradient);
  return update.rounded({overRoot(update, gradient, square), square});
}

std::vector<double> adaDeltaCoefficients(const Attributes& attributes) {
  const double rho = attributes.number("rho");
  return {1, attributes.number("epsilon"), rho, 1 - rho};
}

Refs adaDeltaStep(const NamedCall& call) {
  const Update update(call);
  const auto root = [&](const Term& x) { return (x + update[kEpsilon]).apply("sqrt"); };
  const Term gradient = update.gradient();
  const Term square = nextMeanSquare(update, gradient);
  const Term earlier = update.array(2, "the mean square of the updates");
  const Term step = gradient * (root(earlier) / root(square));
  return update.rounded(
      {step, square, update.average(earlier, step.apply("square"), kSquareDecay)});
}

// For Adam and its kin. The corrections of bias are folded into the rate.
template <bool kCorrectsSquare, bool kFallsBackOnEpsilon>
std::vector<double> momentCoefficients(const Attributes& attributes) {
  const double rate = attributes.number("learning_rate");
  const double beta1 = attributes.number("beta1");
  const double beta2 = attributes.number("beta2");
  const double epsilon = attributes.number("epsilon");
  const double steps = static_cast<double>(attributes.integer("iteration")) + 1;
  const double corrected = rate * (kCorrectsSquare ? std::sqrt(1 - std::pow(beta2, steps)) : 1) /
                           (1 - std::pow(beta1, steps));
  // ND4J's rule.
  const bool fallsBack = kFallsBackOnEpsilon && (!std::isfinite(corrected) || corrected == 0);
  return {fallsBack ? epsilon : corrected, epsilon, beta2, 1 - beta2, beta1, 1 - beta1};
}

constexpr auto kAdamCoefficients = momentCoefficients<true, true>;
constexpr auto kAdaMaxCoefficients = momentCoefficients<false, true>;
constexpr auto kNadamCoefficients = momentCoefficients<false, false>;

Refs adamStep(const NamedCall& call) {
  const Update update(call);
  const Term gradient = update.gradient();
  const Term square = nextMeanSquare(update, gradient);
  const Term mean = nextMean(update, gradient);
  return update.rounded({overRoot(update, mean, square), square, mean});
}

Refs nadamStep(const NamedCall& call) {
  const Update update(call);
  const Term gradient = update.gradient();
  const Term square = nextMeanSquare(update, gradient);
  const Term mean = nextMean(update, gradient);
  const Term ahead = update.average(mean, gradient, kMeanDecay);
  return update.rounded({overRoot(update, ahead, square), square, mean});
}

Refs adaBeliefStep(const NamedCall& call) {
  const Update update(call);
  const Term gradient = update.gradient();
  const Term mean = nextMean(update, gradient);
  const Term variance = nextMeanSquare(update, gradient - mean) + update[kEpsilon];
  return update.rounded({overRoot(update, mean, variance), variance, mean});
}

Refs amsGradStep(const NamedCall& call) {
  const Update update(call);
  const Term gradient = update.gradient();
  const Term square = nextMeanSquare(update, gradient);
  const Term mean = nextMean(update, gradient);
  const Term largest = update.array(3, "the largest mean square").apply("maximum", square);
  return update.rounded({overRoot(update, mean, largest), square, mean, largest});
}

Refs adaMaxStep(const NamedCall& call) {
  constexpr double kLeastNorm = 1e-32;
  const Update update(call);
  const Term gradient = update.gradient();
  const Term decayed = update.array(1, "the norm") * update[kSquareDecay];
  const Term norm = decayed.apply("maximum", gradient.apply("abs")) + kLeastNorm;
  const Term mean = nextMean(update, gradient);
  return update.rounded({mean * update[kStepSize] / norm, norm, mean});
}

template <int kArrays>
constexpr NamedOp updater(std::string_view name, OperandList operands, Signature signature,
                          std::string_view summary, Refs (*lower)(const NamedCall&),
                          std::vector<double> (*coefficients)(const Attributes&)) {
  return {.names = name,
          .operands = operands,
          .signature = signature,
          .summary = summary,
          .lower = lower,
          .isStatic = staticFrom<kArrays>,
          .coefficients = coefficients};
}

constexpr OperandList kAdamOperands =
    "gradient mean_square mean [learning_rate] [beta1] [beta2] [epsilon] -> update mean_square "
    "mean";
constexpr Signature kAdamSignature = "T learning_rate beta1 beta2 epsilon I iteration=0";

constexpr auto kUpdaterOps = std::to_array<NamedOp>({
    updater<1>("sgd_updater", "gradient [learning_rate]", "T learning_rate", "Gradient descent.",
               sgdStep, sgdCoefficients),
    updater<2>("apply_sgd ApplyGradientDescent", "weights gradient [learning_rate]",
               "T learning_rate", "The weights after a step of gradient descent.", appliedSgdStep,
               sgdCoefficients),
    updater<2>(
        "nesterovs_updater", "gradient velocity [learning_rate] [momentum] -> update velocity",
        "T learning_rate momentum", "Nesterov's momentum.", nesterovsStep, nesterovsCoefficients),
    updater<2>("ada_grad_updater", "gradient squares [learning_rate] [epsilon] -> update squares",
               "T learning_rate epsilon", "AdaGrad, whose state is the sum of squared gradients.",
               adaGradStep, adaGradCoefficients),
    updater<2>("rms_prop_updater",
               "gradient mean_square [learning_rate] [decay] [epsilon] -> update mean_square",
               "T learning_rate decay epsilon", "RMSProp. Epsilon is added to the root.",
               rmsPropStep, rmsPropCoefficients),
    updater<3>("ada_delta_updater",
               "gradient mean_square update_square [rho] [epsilon] -> update mean_square "
               "update_square",
               "T rho epsilon",
               "AdaDelta, whose states are the mean squares of the gradients and of the updates.",
               adaDeltaStep, adaDeltaCoefficients),
    updater<3>("adam_updater", kAdamOperands, kAdamSignature,
               "Adam. The iteration counts the steps taken before.", adamStep, kAdamCoefficients),
    updater<3>("nadam_updater", kAdamOperands, kAdamSignature,
               "Adam with Nesterov's momentum. Only the mean's bias is corrected.", nadamStep,
               kNadamCoefficients),
    updater<3>("adabelief_updater",
               "gradient variance mean [learning_rate] [beta1] [beta2] [epsilon] -> update "
               "variance mean",
               kAdamSignature, "AdaBelief: Adam with the gradient's variance about its mean.",
               adaBeliefStep, kAdamCoefficients),
    updater<4>("ams_grad_updater",
               "gradient mean_square mean largest [learning_rate] [beta1] [beta2] [epsilon] -> "
               "update mean_square mean largest",
               kAdamSignature, "AMSGrad: Adam with the largest mean square so far.", amsGradStep,
               kAdamCoefficients),
    updater<3>("ada_max_updater",
               "gradient norm mean [learning_rate] [beta1] [beta2] [epsilon] -> update norm mean",
               kAdamSignature, "AdaMax: Adam with a decaying maximum of the gradient's magnitude.",
               adaMaxStep, kAdaMaxCoefficients),
});

}  // namespace

std::span<const NamedOp> updaterOps() { return kUpdaterOps; }

}  // namespace opnum
