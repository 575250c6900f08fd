// Convolutions, with their gradients. Results lie in memory with their channels last.

#include "ops/library/backward.h"
#include "ops/library/layers/correlation.h"

namespace opnum {
namespace {

// As [kernel..., in, out].
Ref weightsOf(const NamedCall& call, const Sliding& sliding, DType dtype) {
  const Ref& given = call.inputs[1];
  requireRank(given, sliding.rank + 2, "the weights");
  const int64_t format = call.attributes.choice("weight_format", 2);
  const Ref weights = call.program.cast(given, dtype);
  return format == 0 ? weights
                     : (format == 1 ? weights.movedAxis(1, -1) : weights).movedAxis(0, -1);
}

void checkChannels(const Ref& x, const Ref& weights) {
  if (weights.size(-2) != x.size(-1)) {
    fail(OPNUM_WRONG_SHAPE, "x has ", x.size(-1), " channels, but the weights take ",
         weights.size(-2));
  }
}

Ref deconvolve(ProgramBuilder& program, const Ref& x, const Ref& weights, Slides slides,
               bool isSame) {
  Shape shape = x.shape;
  shape.back() = weights.size(-1);
  for (size_t axis = 0; axis < slides.size(); ++axis) {
    Slide& slide = slides[axis];
    int64_t& size = shape[axis + 1];
    const int64_t whole = plus(times(size - 1, slide.stride), slide.reach());
    size = isSame ? times(size, slide.stride) : plus(whole, times(slide.before, -2));
    if (size < 0)
      fail(OPNUM_WRONG_SHAPE, "a padding of ", slide.before,
           " at each end is more than the output's size of ", whole);
    if (isSame) slide.before = (whole - size) / 2;
  }
  return correlateTransposed(program, x, weights, slides, shape);
}

enum class Form : uint8_t { kPlain, kDepthwise, kTransposed };

template <int kRank, Form kForm>
Ref convolution(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Sliding sliding(call.inputs[0], call.attributes, kRank, kForm != Form::kTransposed);
  if (kRank == 3 && sliding.padding == Padding::kCausal)
    fail(OPNUM_INVALID_ARGUMENT, "causal padding is for one or two axes, not three");
  const Ref x = asComputeFloat(program, sliding.x);
  Ref weights = weightsOf(call, sliding, x.dtype);
  if (kForm == Form::kTransposed) weights = weights.swappedLastAxes();
  checkChannels(x, weights);
  const Slides slides = sliding.slides(weights.shape);
  Ref z = kForm == Form::kTransposed
              ? deconvolve(program, x, weights, slides, sliding.padding == Padding::kSame)
              : (kForm == Form::kPlain ? correlate(program, x, weights, slides)
                                       : correlateEachChannel(program, x, weights, slides));
  if (call.has(2))
    z = program.apply("add", {z, program.reshape(call.inputs[2], std::array{z.size(-1)})});
  return sliding.inLayout(program.cast(z, sliding.x.dtype));
}

Ref pointwiseConvolution(const NamedCall& call) {
  const Attributes& attributes = call.attributes;
  const Arguments window{
      .floats = {},
      .integers = {1, 1, 1, 1, 0, 0, 1, 1, 0, attributes.flag("channels_last") ? 1 : 0,
                   attributes.choice("weight_format", 2)},
      .bools = {},
      .dtypes = {}};
  return lowerNamedOp(call.program, "conv2d", {call.inputs.begin(), call.inputs.end()}, window)[0];
}

Ref separableConvolution(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  Arguments arguments = call.attributes.byPosition();
  if (!call.has(3) && (!call.has(2) || call.inputs[2].rank() != 4))
    return lowerNamedOp(program, "depthwise_conv2d", {call.inputs.begin(), call.inputs.end()},
                        arguments)[0];
  Refs inputs =
      lowerNamedOp(program, "depthwise_conv2d", {call.floats(0), call.inputs[1]}, arguments);
  inputs.insert(inputs.end(), call.inputs.begin() + 2, call.inputs.end());
  arguments.integers = {call.attributes.flag("channels_last") ? 1 : 0,
                        call.attributes.choice("weight_format", 2)};
  return program.cast(lowerNamedOp(program, "pointwise_conv2d", inputs, arguments)[0],
                      call.inputs[0].dtype);
}

Refs separableGradients(const NamedCall& call) {
  Refs inputs(call.inputs.begin(), call.inputs.end());
  inputs.erase(inputs.begin() + 1);
  return gradientsByEach(call.program, inputs, call.inputs[1], forwardOf(call));
}

Ref gradientOfImages(const NamedCall& call) {
  const Ref& gradient = call.inputs[2];
  const Ref zeros = call.program.full(0, gradient.dtype, call.integers(0));
  return gradientsByEach(call.program, {&zeros, 1}, gradient, [&](const Refs& images) {
    return forwardOf(call)({images[0], call.inputs[1]});
  })[0];
}

constexpr Signature kConvolution1d =
    "I kernel[1] strides[1] paddings[1] dilations[1] padding_mode channels_last weight_format";
constexpr Signature kConvolution2d =
    "I kernel[2] strides[2] paddings[2] dilations[2] padding_mode channels_last weight_format";
constexpr Signature kConvolution3d =
    "I kernel[3] strides[3] paddings[3] dilations[3] padding_mode channels_last weight_format";
constexpr OperandList kWithGradient = "x weights [bias] gradient -> x weights [bias]";

constexpr auto kConvolutionOps = std::to_array<NamedOp>({
    {"conv1d", "x weights [bias]", kConvolution1d, "Convolution along one axis.",
     single<convolution<1, Form::kPlain>>},
    {"conv2d", "x weights [bias]", kConvolution2d, "Convolution of images.",
     single<convolution<2, Form::kPlain>>},
    {"conv3dnew", "x weights [bias]", kConvolution3d, "Convolution of volumes.",
     single<convolution<3, Form::kPlain>>},
    {"depthwise_conv2d", "x weights [bias]", kConvolution2d,
     "Convolution of each channel by itself.", single<convolution<2, Form::kDepthwise>>},
    {"deconv2d", "x weights [bias]", kConvolution2d,
     "Transposed convolution. The weights' in and out axes change places.",
     single<convolution<2, Form::kTransposed>>},
    {"deconv3d", "x weights [bias]", kConvolution3d, "`deconv2d` for volumes.",
     single<convolution<3, Form::kTransposed>>},
    {"pointwise_conv2d", "x weights [bias]", "I channels_last weight_format",
     "`conv2d` with a window of one pixel.", single<pointwiseConvolution>},
    {"sconv2d", "x depthwise_weights [pointwise_weights] [bias]", kConvolution2d,
     "`depthwise_conv2d`, and then `pointwise_conv2d`.", single<separableConvolution>},
    {"deconv2d_tf", "shape weights x", kConvolution2d,
     "TensorFlow's transposed convolution, which is `conv2d_input_bp`.", single<gradientOfImages>,
     staticFrom<0, 0>, 0, "conv2d"},

    {"conv2d_input_bp", "shape weights gradient", kConvolution2d,
     "The gradient of `conv2d` by images of that shape.", single<gradientOfImages>,
     staticFrom<0, 0>, 0, "conv2d"},
    backwardOf("conv1d", "conv1d_bp", kWithGradient, kConvolution1d),
    backwardOf("conv2d", "conv2d_bp", kWithGradient, kConvolution2d),
    backwardOf("conv3dnew", "conv3dnew_bp", kWithGradient, kConvolution3d),
    backwardOf("depthwise_conv2d", "depthwise_conv2d_bp", kWithGradient, kConvolution2d),
    backwardOf("deconv2d", "deconv2d_bp", kWithGradient, kConvolution2d),
    backwardOf("deconv3d", "deconv3d_bp", kWithGradient, kConvolution3d),
    backwardOf("sconv2d", "sconv2d_bp",
               "x gradient depthwise_weights [pointwise_weights] [bias] -> x depthwise_weights "
               "[pointwise_weights] [bias]",
               kConvolution2d, separableGradients),
});

}  // namespace

std::span<const NamedOp> convolutionOps() { return kConvolutionOps; }

}  // namespace opnum
