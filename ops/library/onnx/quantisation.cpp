// Quantised arrays, whose real values are (q - zero point) * scale.

#include <algorithm>

#include "ops/library/arrays/standard.h"
#include "ops/library/onnx/convolution.h"
#include "ops/library/onnx/integer_products.h"

namespace opnum::onnx {
namespace {

// A scale or a zero point, which is for all of x, for each index of an axis, or for each block.
Term spreadParameter(const Call& call, size_t input, const Ref& x) {
  const Term given = call.term(input);
  const int64_t block = call.node.integer("block_size", 0);
  if (given.length() == 1 && (block == 0 || given.rank() == 0)) return call.scalar(input);
  const int axis = resolveAxis(call.node.integer("axis", 1), x.rank());
  if (block == 0) return alongAxisOf(given, axis, x);
  return spreadOverBlocks(given, axis, block, x);
}

// `scaled` is the real value over the scale. The cast saturates.
Ref roundedTo(DType dtype, const Term& scaled, const Ref& zero) {
  if (kindOf(dtype) != Kind::kInteger) fail(OPNUM_WRONG_DTYPE, "it cannot quantise to ", dtype);
  const Term whole = scaled.cast(withoutHalves(scaled.dtype)).apply("round");
  return (zero.exists() ? whole + zero : whole).cast(dtype);
}

Ref quantisedInput(const Call& call) {
  const Ref& x = call.inputs[0];
  const DType scales = call.inputs[1].dtype;
  const DType precision = call.node.dtype(
      "precision", kindOf(x.dtype) == Kind::kFloat ? resultType(x.dtype, scales) : scales);
  const DType dtype =
      call.node.dtype("output_dtype", call.has(2) ? call.inputs[2].dtype : DType::UINT8);
  return roundedTo(dtype, call.term(x).cast(precision) / spreadParameter(call, 1, x),
                   call.has(2) ? spreadParameter(call, 2, x) : Ref());
}

Ref dequantisedInput(const Call& call) {
  const Ref& x = call.inputs[0];
  const Term values = call.term(x).cast(DType::FLOAT32);
  const Ref scale = spreadParameter(call, 1, x);
  const Ref zero = call.has(2) ? spreadParameter(call, 2, x) : Ref();
  Term z = ((zero.exists() ? values - zero : values) * scale)
               .cast(call.node.dtype("output_dtype", call.inputs[1].dtype));
  noteDequantised(z, x, scale, zero);
  return z;
}

// The bytes, their scale and their zero point. The range always has 0 in it.
Refs quantisedByRange(const Call& call) {
  const Term x = call.floats(0);
  const auto extreme = [&](std::string_view op) {
    return x.with(call.program.reduce(op, x, {.startsFromLimit = true}));
  };
  const Term low = extreme("reduce_min").apply("minimum", 0);
  const Term high = extreme("reduce_max").apply("maximum", 0);
  const Term scale = high.apply("equal", low).where(1, (high - low) / 255);
  const Term zero = (-low / scale).apply("round").cast(DType::UINT8);
  return {roundedTo(DType::UINT8, x / scale, zero), scale, zero};
}

Ref integerProductOfInputs(const Call& call) {
  return integerProduct(call.term(0), call.optional(2), call.inputs[1], call.optional(3));
}

Ref integerConvolution(const Call& call) {
  return integerCorrelation(call, call.inputs[0], call.optional(2), call.inputs[1],
                            call.optional(3))
      .cast(DType::INT32)
      .movedAxis(-1, 1);
}

// A scale for all, or else for each row or column of a product.
Term scaleOfFactor(const Call& call, size_t input, bool isForRows = false) {
  const Term scale = call.floats(input);
  return scale.with(scale.length() == 1
                        ? scale.squeezed()
                        : (isForRows && scale.rank() == 1 ? scale.withAxis(1) : Ref(scale)));
}

// Its inputs are a, b and the result, each with its scale and its zero point.
Ref requantised(const Call& call, const Term& sums) {
  const Term factor = scaleOfFactor(call, 1, true) * scaleOfFactor(call, 4) / call.scalar(6);
  return roundedTo(call.inputs[7].dtype, sums.cast(DType::FLOAT32) * factor, call.scalar(7));
}

Ref quantisedProduct(const Call& call) {
  return requantised(call,
                     integerProduct(call.term(0), call.inputs[2], call.inputs[3], call.inputs[5]));
}

Ref quantisedConvolution(const Call& call) {
  const Term sums = integerCorrelation(call, call.inputs[0], call.inputs[2], call.inputs[3],
                                       call.inputs[5], call.optional(8));
  return requantised(call, sums).movedAxis(-1, 1);
}

Ref quantisedGeneralProduct(const Call& call) {
  Term sums = integerProduct(call.term(transposedIf(call.node.flag("transA"), call.inputs[0])),
                             call.inputs[2], transposedIf(call.node.flag("transB"), call.inputs[3]),
                             call.inputs[5]);
  if (call.has(6)) sums = sums + call.inputs[6].broadcastTo(sums.shape);
  const Term factor =
      scaleOfFactor(call, 1, true) * scaleOfFactor(call, 4) * call.node.number("alpha", 1);
  if (!call.has(7)) return sums.cast(DType::FLOAT32) * factor;
  return roundedTo(call.term(8).dtype, sums.cast(DType::FLOAT32) * (factor / call.scalar(7)),
                   call.scalar(8));
}

Ref scaledSums(const Term& sums, const Term& scale, const Ref& bias) {
  const Term z = sums.cast(DType::FLOAT32) * scale;
  return bias.exists() ? z + bias : z;
}

Ref integerProductAsFloats(const Call& call) {
  const Term sums =
      integerProduct(call.term(0), call.optional(4), call.inputs[1], call.optional(5));
  return call.program.cast(
      scaledSums(sums, scaleOfFactor(call, 2, true) * scaleOfFactor(call, 3), call.optional(6)),
      call.inputs[2].dtype);
}

Ref dynamicallyQuantisedProduct(const Call& call) {
  const Refs a = quantisedByRange(call);
  const Term sums = integerProduct(call.term(a[0]), a[2], call.inputs[1], call.optional(3));
  return call.narrowed(scaledSums(sums, scaleOfFactor(call, 2) * a[1], call.optional(4)));
}

// Of that input, which its scale and its zero point follow.
Term realValuesOf(const Call& call, size_t input) {
  const Term values = call.term(input).cast(DType::FLOAT32);
  return (call.has(input + 2) ? values - call.scalar(input + 2) : values) * call.scalar(input + 1);
}

Ref quantisedBy(const Call& call, size_t scale, const Term& z, DType dtype) {
  return roundedTo(dtype, z / call.scalar(scale),
                   call.has(scale + 1) ? call.scalar(scale + 1) : Ref());
}

Ref quantisedPair(const Call& call) {
  return quantisedBy(call, 6, realValuesOf(call, 0).apply(call.detail, realValuesOf(call, 3)),
                     call.inputs[0].dtype);
}

Ref quantisedActivation(const Call& call) {
  const Term x = realValuesOf(call, 0);
  return quantisedBy(call, 3,
                     call.detail == "sigmoid"
                         ? x.apply("sigmoid")
                         : x.apply("leaky_relu", call.node.number("alpha", 0.01)),
                     call.inputs[0].dtype);
}

Ref quantisedSoftmax(const Call& call) {
  const Term x = realValuesOf(call, 0);
  const int axis = resolveAxis(call.node.integer("axis", -1), x.rank());
  const Term z = x.with(call.program.softmax(
      call.node.integer("opset") < 13 ? joinedAxes(x, axis, x.rank()) : x, axis));
  return quantisedBy(call, 3, z.reshaped(x.shape), call.inputs[0].dtype);
}

Ref quantisedPool(const Call& call) {
  const int64_t channels = call.node.flag("channels_last") ? -1 : 1;
  requireLeastRank(call.inputs[0], 3, "x");
  const Term x = call.term(realValuesOf(call, 0).movedAxis(channels, -1));
  const Term z = call.detail == "global" ? x.reduce("mean", axesFromOn(1, x.rank() - 1), true)
                                         : averagedWindows(call, x);
  return quantisedBy(call, 3, z, call.inputs[0].dtype).movedAxis(-1, channels);
}

Ref quantisedJoin(const Call& call) {
  Refs parts;
  for (size_t input = 2; input < call.inputs.size(); input += 3)
    parts.push_back(quantisedBy(call, 0, realValuesOf(call, input), call.inputs[1].dtype));
  return call.program.join(parts, call.node.integer("axis"));
}

constexpr auto kQuantisationOps = std::to_array<Op>({
    {"QuantizeLinear", "x scale [zero]", "axis block_size output_dtype precision saturate",
     quantisedInput},
    {"DequantizeLinear", "x scale [zero]", "axis block_size output_dtype", dequantisedInput},
    {"DynamicQuantizeLinear", "x", "", quantisedByRange},
    {"MatMulInteger", "a b [a_zero] [b_zero]", "", integerProductOfInputs},
    {"ConvInteger", "x weights [x_zero] [weights_zero]",
     "auto_pad dilations group kernel_shape pads strides", integerConvolution},
    {"QLinearMatMul", "a a_scale a_zero b b_scale b_zero scale zero", "", quantisedProduct},
    {"QLinearConv", "x x_scale x_zero weights weights_scale weights_zero scale zero [bias]",
     "auto_pad dilations group kernel_shape pads strides", quantisedConvolution},
    {"com.microsoft.QuantizeLinear", "x scale [zero]", "axis", quantisedInput},
    {"com.microsoft.DequantizeLinear", "x scale [zero]", "axis", dequantisedInput},
    {"com.microsoft.QGemm", "a a_scale a_zero b b_scale b_zero [c] [scale] [zero]",
     "alpha transA transB", quantisedGeneralProduct},
    {"com.microsoft.MatMulIntegerToFloat", "a b a_scale b_scale [a_zero] [b_zero] [bias]", "",
     integerProductAsFloats},
    {"com.microsoft.DynamicQuantizeMatMul", "a b b_scale [b_zero] [bias]", "",
     dynamicallyQuantisedProduct},
    {"com.microsoft.QLinearAdd", "a a_scale [a_zero] b b_scale [b_zero] scale [zero]", "",
     quantisedPair, "add"},
    {"com.microsoft.QLinearMul", "a a_scale [a_zero] b b_scale [b_zero] scale [zero]", "",
     quantisedPair, "multiply"},
    {"com.microsoft.QLinearSigmoid", "x x_scale [x_zero] scale [zero]", "", quantisedActivation,
     "sigmoid"},
    {"com.microsoft.QLinearLeakyRelu", "x x_scale [x_zero] scale [zero]", "alpha",
     quantisedActivation},
    {"com.microsoft.QLinearSoftmax", "x x_scale [x_zero] scale zero", "axis opset",
     quantisedSoftmax},
    {"com.microsoft.QLinearAveragePool", "x x_scale [x_zero] scale [zero]",
     "auto_pad ceil_mode channels_last count_include_pad kernel_shape pads strides", quantisedPool},
    {"com.microsoft.QLinearGlobalAveragePool", "x x_scale x_zero scale zero", "channels_last",
     quantisedPool, "global"},
    {"com.microsoft.QLinearConcat", "scale zero parts+", "axis", quantisedJoin},
});

}  // namespace

Term spreadOverBlocks(const Term& given, int axis, int64_t block, const Ref& x) {
  require(block > 0, "block_size is negative");
  Shape shape = x.shape;
  shape[axis] = (x.shape[axis] / block) + (x.shape[axis] % block != 0 ? 1 : 0);
  requireShape(given, shape, "a parameter for each block");
  shape.insert(shape.begin() + axis + 1, std::min(block, x.shape[axis]));
  return given.with(
      joinedAxes(given.with(given.withAxis(axis + 1).broadcastTo(shape)), axis, axis + 2)
          .sliced(axis, 0, x.shape[axis]));
}

std::span<const Op> quantisationOps() { return kQuantisationOps; }

}  // namespace opnum::onnx
