// Normalisations. Halves compute in float32 and round once.

#include <algorithm>
#include <cmath>

#include "ops/backend/deviation_range.h"
#include "ops/library/backward.h"
#include "ops/library/layers/pooling.h"

namespace opnum {
namespace {

// A power of 2 for each line, with which no sum or square of its deviations leaves the dtype's
// range.
Ref scalesOf(ProgramBuilder& program, const Ref& x, const ProgramBuilder::Reduction& along) {
  const DeviationRange range =
      x.dtype == DType::FLOAT32 ? kDeviationRange<float> : kDeviationRange<double>;
  const Ref size = program.reduce("norm_max", x, along);
  const auto scaleIf = [&](std::string_view comparison, double limit, double scale,
                           const Ref& otherwise) {
    return program.apply("where", {program.apply(comparison, size, limit),
                                   program.constant(scale, x.dtype), otherwise});
  };
  return scaleIf("greater", range.largest, 1 / range.factor,
                 scaleIf("less", range.smallest, range.factor, program.constant(1, x.dtype)));
}

// A constant line gives zeros, and one that is not finite gives NaN.
Ref standardized(ProgramBuilder& program, const Ref& x, Sizes axes) {
  if (axes.empty()) fail(OPNUM_INVALID_ARGUMENT, "it needs at least one axis");
  const ProgramBuilder::Reduction along{axesFrom(axes), true};
  const auto centred = [&](const Ref& values) {
    return program.apply("subtract", {values, program.reduce("mean", values, along)});
  };
  // Far from zero, a rounded mean is off by much of the spread. The second one is what it missed.
  const Term scales(program, scalesOf(program, x, along));
  const Term deviations(program, centred(centred(x * scales)));
  const Term spread = deviations.apply("square").reduce("mean", along.axes, true).apply("sqrt");
  // The steps' own derivative would take twice the passes, and be NaN for a constant line.
  const auto derivative = [scales, spread, axes = along.axes](const Backward& step) {
    const Term g(step.program, step.gradients[0]);
    const Ref& z = step.outputs[0];
    const Term rest = g - g.reduce("mean", axes, true) - z * (g * z).reduce("mean", axes, true);
    return Refs{rest * scales.apply("divide_no_nan", spread)};
  };
  return program.withDerivative({deviations.apply("divide_no_nan", spread)}, {x}, derivative)[0];
}

Ref standardize(const NamedCall& call) {
  const Ref x = call.floats(0);
  return call.program.cast(standardized(call.program, x, call.integersOr(1, "axes")),
                           call.inputs[0].dtype);
}

Refs standardizeGradient(const NamedCall& call) { return {backward(call)[0]}; }

Ref layerNorm(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Ref x = call.floats(0);
  const std::array<int64_t, 1> channels = {call.attributes.flag("channels_first") ? 1 : -1};
  Ref z = program.apply("multiply", {standardized(program, x, call.attributes.integers("axes")),
                                     spreadAlong(call.inputs[1], channels, x)});
  if (call.has(2)) z = program.apply("add", {z, spreadAlong(call.inputs[2], channels, x)});
  return program.cast(z, call.inputs[0].dtype);
}

constexpr std::array<int64_t, 1> kLastAxis = {-1};

// The last two need not exist.
struct Statistics {
  Ref mean;
  Ref variance;
  Ref scale;
  Ref offset;
};

Ref normalized(ProgramBuilder& program, const Ref& x, const Statistics& statistics, Sizes axes,
               double epsilon) {
  const auto spread = [&](const Ref& values) {
    return spreadAlong(program.cast(values, x.dtype), axes, x);
  };
  Ref factor = program.apply("rsqrt", {program.apply("add", spread(statistics.variance), epsilon)});
  if (statistics.scale.exists())
    factor = program.apply("multiply", {factor, spread(statistics.scale)});
  const Ref z =
      program.apply("multiply", {program.apply("subtract", {x, spread(statistics.mean)}), factor});
  return statistics.offset.exists() ? program.apply("add", {z, spread(statistics.offset)}) : z;
}

Ref batchNorm(const NamedCall& call) {
  const Attributes& attributes = call.attributes;
  const bool hasScale = attributes.integer("has_gamma") != 0;
  const bool hasOffset = attributes.integer("has_beta") != 0;
  const size_t count = 3 + (hasScale ? 1 : 0) + (hasOffset ? 1 : 0);
  if (call.inputs.size() < count)
    fail(OPNUM_INVALID_ARGUMENT, "its arguments call for ", count, " inputs, not ",
         call.inputs.size());
  const Sizes axes = attributes.has("axes") ? attributes.integers("axes") : kLastAxis;
  const Statistics statistics{call.inputs[1], call.inputs[2], hasScale ? call.inputs[3] : Ref(),
                              hasOffset ? call.inputs[count - 1] : Ref()};
  const Ref x = call.floats(0);
  return call.program.cast(
      normalized(call.program, x, statistics, axes, attributes.number("epsilon")),
      call.inputs[0].dtype);
}

// As in ND4J, the mean and the variance count as those of the batch, and so follow x. Their own
// gradients are 0, which keeps an optimiser from changing them.
Refs batchNormGradients(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Sizes listed = call.attributes.has("axes") ? call.attributes.integers("axes") : kLastAxis;
  const AxisSet isKept = resolveAxes(axesFrom(listed), call.inputs[0].rank());
  std::vector<int32_t> others;
  for (int32_t axis = 0; axis < call.inputs[0].rank(); ++axis) {
    if (!isKept[axis]) others.push_back(axis);
  }
  // The given value, with the derivative of the mean of `terms`.
  const auto following = [&](const Ref& given, const Term& terms) {
    const Ref mean = terms.reduce("mean", others).reshaped(given.shape);
    return program.withDerivative({program.cast(given, mean.dtype)}, {mean},
                                  [](const Backward& step) { return step.gradients; })[0];
  };
  const auto forward = [&](Refs inputs) {
    const Term x(program, asComputeFloat(program, inputs[0]));
    inputs[1] = following(inputs[1], x);
    inputs[2] = following(inputs[2], (x - spreadAlong(inputs[1], listed, x)).apply("square"));
    return forwardOf(call)(inputs);
  };
  return gradientsByEach(program, call.inputs.first(call.inputs.size() - 1), call.inputs.back(),
                         forward);
}

Refs fusedBatchNorm(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  requireRank(call.inputs[0], 4, "x");
  const Ref x = call.floats(0);
  const bool isChannelsFirst = call.attributes.flag("channels_first");
  const std::array<int64_t, 1> channels = {isChannelsFirst ? 1 : 3};
  Statistics statistics{{}, {}, call.inputs[1], call.inputs[2]};
  Refs results(3, program.full(0, x.dtype, std::array{x.shape[channels[0]]}));
  if (call.attributes.flag("training")) {
    ProgramBuilder::Reduction overBatch{{0, 2, isChannelsFirst ? 3 : 1}};
    results[1] = statistics.mean = program.reduce("mean", x, overBatch);
    statistics.variance = program.reduce("variance", x, overBatch);
    // The variance that it reports is the unbiased one.
    overBatch.parameters = {1};
    results[2] = program.reduce("variance", x, overBatch);
  } else {
    if (!call.has(4))
      fail(OPNUM_INVALID_ARGUMENT, "unless it is training, it needs a mean and a variance");
    statistics.mean = call.inputs[3];
    statistics.variance = call.inputs[4];
  }
  const double epsilon = std::max(call.attributes.number("epsilon"), 1.001e-5);
  results[0] =
      program.cast(normalized(program, x, statistics, channels, epsilon), call.inputs[0].dtype);
  for (const int i : {1, 2}) results[i] = program.cast(results[i], call.inputs[1].dtype);
  return results;
}

Ref localResponseNorm(const NamedCall& call) {
  const Attributes& attributes = call.attributes;
  const Term x = call.floats(0);
  const int64_t radius = std::min(attributes.integer("radius"), x.size(-1));
  if (radius < 0) fail(OPNUM_INVALID_ARGUMENT, "the radius is negative: ", radius);
  const Term sums = squaresOfNearbyChannels(x, radius, radius);
  const Term base = (sums * attributes.number("alpha")) + attributes.number("bias");
  return (x / base.apply("pow", attributes.number("beta"))).cast(call.inputs[0].dtype);
}

constexpr auto kNormalisationOps = std::to_array<NamedOp>({
    {"standardize", "x [axes]", "I axes*",
     "To mean 0 and deviation 1, with no epsilon. A constant line gives zeros.",
     single<standardize>, staticFrom<1>},
    {"layer_norm", "x gain [bias]", "I axes* B channels_first=1",
     "`standardize`, times the gain, plus the bias.", single<layerNorm>},
    {"batchnorm", "x mean variance [gamma] [beta]", "I has_gamma has_beta axes* T epsilon",
     "Batch normalisation with given statistics.", single<batchNorm>},
    {"fused_batch_norm", "x scale offset [mean] [variance] -> y mean variance",
     "I channels_first training T epsilon=0.001", "TensorFlow's batch normalisation of images.",
     fusedBatchNorm},
    {"lrn local_response_normalization", "x", "I radius T bias alpha beta",
     "Local response normalisation along the last axis.", single<localResponseNorm>},

    backwardOf("standardize", "standardize_bp", "x [axes] gradient", "I axes*", standardizeGradient,
               isAxesBeforeGradient),
    backwardOf("layer_norm", "layer_norm_bp", "x gain [bias] gradient -> x gain [bias]",
               "I axes* B channels_first=1"),
    {"batchnorm_bp", "x mean variance [gamma] [beta] gradient -> x mean variance [gamma] [beta]",
     "I has_gamma has_beta axes* T epsilon",
     "The gradients of `batchnorm` in training: the mean and the variance follow x, and get zeros.",
     batchNormGradients, nullptr, 0, "batchnorm"},
    backwardOf("lrn", "lrn_bp", "x gradient", "I radius T bias alpha beta"),
});

}  // namespace

std::span<const NamedOp> normalisationOps() { return kNormalisationOps; }

}  // namespace opnum
