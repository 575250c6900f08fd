// Random ops. They follow the run's seed, unless they have one of their own.

#include <bit>

#include "ops/library/onnx/call.h"

namespace opnum::onnx {
namespace {

Term drawn(const Call& call, std::string_view distribution, double first, double second,
           DType dtype, Sizes shape) {
  CatalogueStep draw(findOpByName(distribution), {}, {Value(first), Value(second)});
  if (call.node.isSet("seed")) {
    const uint64_t seed = call.detail == "integer seed"
                              ? call.node.integer("seed")
                              : std::bit_cast<uint64_t>(call.node.number("seed", 0));
    draw.fixedSeed = mixSeeds(seed, 0) | 1;
  }
  return call.term(call.program.random(draw, {}, dtype, shape));
}

// In the shape and dtype of an input, or of the attributes.
Ref drawnArray(const Call& call) {
  const NodeDescription& node = call.node;
  const bool isNormal = call.detail == "normal";
  require(call.has(0) || node.isSet("shape"), "attribute 'shape' is missing");
  return drawn(call, call.detail, node.number(isNormal ? "mean" : "low", 0),
               node.number(isNormal ? "scale" : "high", 1),
               node.dtype("dtype", call.has(0) ? call.inputs[0].dtype : DType::FLOAT32),
               call.has(0) ? call.inputs[0].shape : node.integers("shape"));
}

Ref coinTosses(const Call& call) {
  const Term chances = call.floats(0);
  return (drawn(call, "uniform", 0, 1, chances.dtype, chances.shape) < chances)
      .cast(call.node.dtype("dtype", call.inputs[0].dtype));
}

// The class of a draw is the number of cumulative chances that it has reached.
Ref drawnClasses(const Call& call) {
  requireRank(call.inputs[0], 2, "x");
  const Ref chances = call.program.softmax(call.floats(0).cast(DType::FLOAT64), 1);
  const Term totals =
      call.term(call.program.alongAxis(findOpByName("cumulative_sum"), chances, 1).withAxis(1));
  const Term draws = drawn(call, "uniform", 0, 1, DType::FLOAT64,
                           Shape{totals.shape[0], call.node.positive("sample_size", 1), 1});
  const int64_t last = totals.shape[2] - 1;
  return (draws * totals.sliced(2, last, 1) >= totals.sliced(2, 0, last))
      .reduce("count_nonzero", {2})
      .cast(call.node.dtype("dtype", DType::INT32));
}

Refs droppedOut(const Call& call) {
  const Ref& x = call.inputs[0];
  if (!call.has(2) || call.integer(2) == 0)
    return {x, call.program.full(1, call.node.opset < 10 ? x.dtype : DType::BOOL, x.shape)};
  const Term wide = call.floats(0);
  const Term ratio = call.has(1) ? call.scalar(1).cast(wide.dtype) : wide.with(0.5);
  call.program.check((ratio >= 0) & (ratio < 1), OPNUM_INVALID_ARGUMENT,
                     "the ratio is not from 0 to below 1");
  const Term isKept = drawn(call, "uniform", 0, 1, wide.dtype, x.shape) >= ratio;
  return {call.narrowed(isKept.where(wide / (1 - ratio), 0)), isKept};
}

constexpr auto kRandomOps = std::to_array<Op>({
    {"RandomNormal", "", "dtype mean scale seed shape", drawnArray, "normal", NamedOp::kIsRandom},
    {"RandomNormalLike", "x", "dtype mean scale seed", drawnArray, "normal", NamedOp::kIsRandom},
    {"RandomUniform", "", "dtype high low seed shape", drawnArray, "uniform", NamedOp::kIsRandom},
    {"RandomUniformLike", "x", "dtype high low seed", drawnArray, "uniform", NamedOp::kIsRandom},
    {"Bernoulli", "x", "dtype seed", coinTosses, "", NamedOp::kIsRandom},
    {"Multinomial", "x", "dtype sample_size seed", drawnClasses, "", NamedOp::kIsRandom},
    {"Dropout", "x [ratio] [training_mode!]", "ratio seed", droppedOut, "integer seed",
     NamedOp::kIsRandom},
});

}  // namespace

std::span<const Op> randomOps() { return kRandomOps; }

}  // namespace opnum::onnx
