// Normalisations. Halves compute in float32 and round once.

#include <algorithm>

#include "ops/library/arrays/standard.h"
#include "ops/library/layers/pooling.h"
#include "ops/library/onnx/call.h"

namespace opnum::onnx {
namespace {

Term statisticsInput(const Call& call) {
  const Term x = call.floats(0);
  return call.node.dtype("stash_type", DType::FLOAT32) == DType::FLOAT64 ? x.cast(DType::FLOAT64)
                                                                         : x;
}

// In the form that the passes recognise.
struct Standardised {
  Standardised(const Term& x, const std::vector<int32_t>& axes, double epsilon, bool centres = true)
      : mean(centres ? x.reduce("mean", axes, true) : x.with(0)), z(centres ? x - mean : x) {
    variance = z.apply("square").reduce("mean", axes, true);
    z = z * inverseRoot(epsilon);
  }

  [[nodiscard]] Term inverseRoot(double epsilon) const {
    return (z.with(variance) + epsilon).apply("rsqrt");
  }

  Term mean;
  Term z;
  Ref variance;
};

Term scaledAndShifted(const Term& z, const Ref& scale, const Ref& bias) {
  const Term scaled = z * z.program().cast(scale, z.dtype).broadcastTo(z.shape);
  return bias.exists() ? scaled + z.program().cast(bias, z.dtype).broadcastTo(z.shape) : scaled;
}

Refs layerNormalised(const Call& call) {
  const Term x = statisticsInput(call);
  const bool centres = call.detail.empty();
  const int axis = resolveAxis(call.node.integer("axis", -1), x.rank());
  const double epsilon = call.node.number("epsilon", 1e-5);
  const Standardised lines(joinedAxes(x, axis, x.rank()), {-1}, epsilon, centres);
  const Term z = scaledAndShifted(lines.z.reshaped(x.shape), call.inputs[1], call.optional(2));
  Refs results = {z.cast(call.inputs[centres ? 0 : 1].dtype)};
  Shape kept = x.shape;
  std::fill(kept.begin() + axis, kept.end(), 1);
  const DType stashed = call.node.dtype("stash_type", DType::FLOAT32);
  if (centres) results.push_back(call.wants(1) ? lines.mean.reshaped(kept).cast(stashed) : Ref());
  if (call.wants(results.size()))
    results.push_back(lines.inverseRoot(epsilon).reshaped(kept).cast(stashed));
  return results;
}

Refs skipNormalised(const Call& call) {
  const bool centres = call.detail.empty();
  const size_t bias = centres ? 4 : 3;
  const Term sum =
      (call.has(bias) ? call.floats(0) + call.inputs[bias] : call.floats(0)) + call.inputs[1];
  const double epsilon = call.node.number("epsilon", 1e-12);
  const Standardised lines(sum, {-1}, epsilon, centres);
  return {
      call.narrowed(scaledAndShifted(lines.z, call.inputs[2], centres ? call.optional(3) : Ref())),
      centres && call.wants(1) ? Ref(lines.mean) : Ref(),
      call.wants(2) ? lines.inverseRoot(epsilon) : Ref(), call.narrowed(sum)};
}

Refs embeddedAndNormalised(const Call& call) {
  ProgramBuilder& program = call.program;
  const Ref& tokens = call.inputs[0];
  requireRank(tokens, 2, "the tokens");
  require(call.has(1) == call.has(4), "segments need both their ids and their embedding");
  const DType dtype = call.inputs[2].dtype;
  Term sum = call.term(asComputeFloat(program, program.take(call.inputs[2], tokens, 0))) +
             (call.has(8) ? program.take(call.inputs[3], call.inputs[8], 0)
                          : call.inputs[3].sliced(0, 0, tokens.shape[1]));
  if (call.has(1)) sum = sum + program.take(call.inputs[4], call.inputs[1], 0);
  const Standardised lines(sum, {-1}, call.node.number("epsilon", 1e-12));
  const bool counts = call.has(7) && call.node.flag("mask_index_type", true);
  return {scaledAndShifted(lines.z, call.inputs[5], call.inputs[6]).cast(dtype),
          counts ? call.term(7).apply("equal", 1).reduce("count_nonzero", {1}).cast(DType::INT32)
                 : program.full(0, DType::INT32, Shape{tokens.shape[0]}),
          sum.cast(dtype)};
}

// Before opset 21 there is a scale and a bias for each group, and from then on for each channel.
Term inGroups(const Call& call, const Term& x, int64_t groups) {
  requireLeastRank(x, 2, "x");
  const Term grouped = splitAxis(x, 1, groups);
  Shape shape(grouped.shape.size() - 1, 1);
  shape[0] = groups;
  shape[1] = call.node.opset < 21 && call.inputs[1].length() == groups ? 1 : grouped.shape[2];
  const Standardised parts(grouped, axesFromOn(2, grouped.rank()),
                           call.node.number("epsilon", 1e-5));
  return joinedAxes(
      scaledAndShifted(parts.z, call.term(1).reshaped(shape), call.term(2).reshaped(shape)), 1, 3);
}

Ref groupNormalised(const Call& call) {
  return call.narrowed(inGroups(call, statisticsInput(call), call.node.positive("num_groups")));
}

Ref instanceNormalised(const Call& call) {
  return call.inputs[0].length() == 0
             ? call.inputs[0]
             : call.narrowed(inGroups(call, call.floats(0), call.inputs[0].size(1)));
}

Ref fusedGroupNormalised(const Call& call) {
  const int64_t channels = call.node.flag("channels_last", true) ? -1 : 1;
  const Term z = inGroups(call, call.term(call.floats(0).movedAxis(channels, 1)),
                          call.node.positive("groups"));
  return call.narrowed(call.node.flag("activation") ? swishOf(z, 1) : z).movedAxis(1, channels);
}

// Its three steps can all be stages of a product's ending.
Refs batchNormalised(const Call& call) {
  const Term given = call.floats(0);
  const Term x = given.rank() == 1 ? given.with(given.withAxis(1)) : given;
  const double epsilon = call.node.number("epsilon", 1e-5);
  const auto spread = [&](size_t input) {
    const Term values = call.floats(input).cast(x.dtype);
    return call.node.flag("spatial", true) ? alongAxisOf(values, 1, x) : values;
  };
  if (!call.node.flag("training_mode")) {
    const Term factor = spread(1) / (spread(4) + epsilon).apply("sqrt");
    return {call.narrowed((((x - spread(3)) * factor) + spread(2)).reshaped(given.shape))};
  }
  std::vector<int32_t> others = axesFromOn(1, x.rank());
  others[0] = 0;
  const Standardised batch(x, others, epsilon);
  const double momentum = call.node.number("momentum", 0.9);
  const auto running = [&](size_t input, const Ref& current) -> Ref {
    return ((spread(input) * momentum) + (x.with(current) * (1 - momentum)))
        .reshaped(call.inputs[input].shape)
        .cast(call.inputs[input].dtype);
  };
  return {call.narrowed(scaledAndShifted(batch.z, spread(1), spread(2)).reshaped(given.shape)),
          running(3, batch.mean), running(4, batch.variance)};
}

Ref meanAndVarianceNormalised(const Call& call) {
  const Term x = call.floats(0);
  std::vector<int32_t> axes =
      call.node.isSet("axes") ? axesFrom(call.node.integers("axes")) : std::vector{0, 2, 3};
  if (axes.empty()) axes = axesFromOn(0, x.rank());
  const Term deviations = x - x.reduce("mean", axes, true);
  return call.narrowed(deviations /
                       (deviations.apply("square").reduce("mean", axes, true).apply("sqrt") +
                        call.node.number("epsilon", 1e-9)));
}

// Scaled first, so that a norm beyond the dtype's range does no harm.
Ref toUnitNorm(const Call& call) {
  const Term x = call.floats(0);
  const int64_t order = call.node.integer("p", 2);
  require(order == 1 || order == 2, "p is ", order, ", but must be 1 or 2");
  const std::vector<int32_t> axes = {resolveAxis(call.node.integer("axis", -1), x.rank())};
  if (x.length() == 0) return call.inputs[0];
  const Term largest = x.reduce("norm_max", axes, true);
  const Term scaled = x / ((largest > 0) & largest.apply("isfinite")).where(largest, 1);
  return call.narrowed(
      scaled.apply("divide_no_nan", scaled.reduce(concat("norm", order), axes, true)));
}

Ref locallyNormalised(const Call& call) {
  requireLeastRank(call.inputs[0], 2, "x");
  const Term x = call.term(call.floats(0).movedAxis(1, -1));
  if (x.length() == 0) return call.inputs[0];
  const int64_t size = call.node.positive("size");
  const int64_t channels = x.shape.back();
  const int64_t before = std::min((size - 1) / 2, channels);
  const int64_t after = std::min(size / 2, channels);
  const Term sums = squaresOfNearbyChannels(x, before, after);
  const Term base = (sums * (call.node.number("alpha", 1e-4) / static_cast<double>(size))) +
                    call.node.number("bias", 1);
  return call.narrowed(x / base.apply("pow", call.node.number("beta", 0.75))).movedAxis(-1, 1);
}

constexpr auto kNormalisationOps = std::to_array<Op>({
    {"LayerNormalization", "x scale [bias]", "axis epsilon stash_type", layerNormalised},
    {"RMSNormalization", "x scale", "axis epsilon stash_type", layerNormalised, "rms"},
    {"SimplifiedLayerNormalization", "x scale", "axis epsilon stash_type", layerNormalised, "rms"},
    {"GroupNormalization", "x scale bias", "epsilon num_groups stash_type", groupNormalised},
    {"InstanceNormalization", "x scale bias", "epsilon", instanceNormalised},
    {"BatchNormalization", "x scale bias mean variance", "epsilon momentum spatial training_mode",
     batchNormalised},
    {"MeanVarianceNormalization", "x", "axes epsilon", meanAndVarianceNormalised},
    {"LpNormalization", "x", "axis p", toUnitNorm},
    {"LRN", "x", "alpha beta bias size", locallyNormalised},
    {"com.microsoft.SkipLayerNormalization", "x skip gamma [beta] [bias]", "epsilon",
     skipNormalised},
    {"com.microsoft.SkipSimplifiedLayerNormalization", "x skip gamma [bias]", "epsilon",
     skipNormalised, "rms"},
    {"com.microsoft.EmbedLayerNormalization",
     "tokens [segments] words positions [segment_embedding] gamma beta [mask] [position_ids]",
     "epsilon mask_index_type", embeddedAndNormalised},
    {"com.microsoft.GroupNorm", "x gamma beta", "activation channels_last epsilon groups",
     fusedGroupNormalised},
});

}  // namespace

std::span<const Op> normalisationOps() { return kNormalisationOps; }

}  // namespace opnum::onnx
