// Convolutions.

#include "ops/library/onnx/convolution.h"

#include <algorithm>
#include <utility>

#include "ops/library/layers/correlation.h"
#include "ops/library/onnx/integer_products.h"

namespace opnum::onnx {
namespace {

Shape perAxis(const NodeDescription& node, std::string_view name, size_t count, int64_t least) {
  Shape values = node.integers(name);
  if (values.empty()) values.resize(count, least);
  require(values.size() == count &&
              std::ranges::all_of(values, [&](int64_t value) { return value >= least; }),
          name, " is ", values, ", but must be ", count, " numbers of at least ", least);
  return values;
}

Sizes spatialSizesOf(const Ref& x) { return Sizes(x.shape).subspan(2); }

void checkFilters(const NodeDescription& node, const Ref& images, const Ref& filters) {
  requireLeastRank(images, 3, "x");
  requireRank(filters, images.rank(), "the weights");
  if (node.isSet("kernel_shape") &&
      !std::ranges::equal(node.integers("kernel_shape"), spatialSizesOf(filters)))
    fail(OPNUM_WRONG_SHAPE, "kernel_shape is ", node.integers("kernel_shape"),
         ", but the weights have shape ", filters.shape);
}

Term withBias(const Call& call, const Ref& z) {
  if (!call.has(2)) return call.term(z);
  requireShape(call.inputs[2], Shape{z.shape.back()}, "the bias");
  return call.term(z) + call.inputs[2];
}

Ref convolved(const Call& call) {
  requireOneDType(call.inputs);
  const Correlation parts(call.node, call.floats(0), call.floats(1));
  const Ref exact = correlationOfDequantised(call);
  Term z = withBias(call, exact.exists() ? exact
                                         : correlate(call.program, parts.x, parts.weights,
                                                     parts.slides, parts.groups));
  if (call.has(3)) z = z + call.inputs[3].movedAxis(1, -1);
  if (call.node.isSet("activation")) {
    const std::vector<double> listed = call.node.numbers("activation_params");
    std::span<const double> parameters = listed;
    z = NamedActivation(call.node.text("activation"), parameters, parameters)(z);
  }
  return call.narrowed(z).movedAxis(-1, 1);
}

Ref convolvedBack(const Call& call) {
  const NodeDescription& node = call.node;
  requireOneDType(call.inputs);
  checkFilters(node, call.inputs[0], call.inputs[1]);
  const Term x = call.floats(0);
  const size_t rank = x.shape.size() - 2;
  const int64_t groups = node.positive("group", 1);
  if (call.inputs[1].shape[0] != x.shape[1])
    fail(OPNUM_WRONG_SHAPE, "x has ", x.shape[1], " channels, but the weights take ",
         call.inputs[1].shape[0]);
  // From [groups, in, out, kernel...] to [kernel..., in, groups * out].
  const Term filters = x.with(
      splitAxis(call.floats(1), 0, groups).movedAxis(1, -1).movedAxis(0, -1).movedAxis(0, -1));
  const Term weights = joinedAxes(filters, filters.rank() - 2, filters.rank());
  const Shape strides = perAxis(node, "strides", rank, 1);
  const Shape dilations = perAxis(node, "dilations", rank, 1);
  const Shape pads = perAxis(node, "pads", 2 * rank, 0);
  const Shape extras = perAxis(node, "output_padding", rank, 0);
  const Shape asked = node.integers("output_shape");
  require(asked.empty() || asked.size() == rank || asked.size() == rank + 2, "output_shape has ",
          asked.size(), " sizes");
  const std::string_view padding = node.choice("auto_pad", "NOTSET VALID SAME_UPPER SAME_LOWER");
  Slides slides;
  Shape shape = {x.shape[0]};
  for (size_t axis = 0; axis < rank; ++axis) {
    Slide slide{weights.shape[axis], strides[axis], dilations[axis], pads[axis], 0};
    require(slide.kernel > 0, "the kernel is empty");
    const int64_t whole =
        plus(plus(times(x.shape[axis + 2] - 1, slide.stride), slide.reach()), extras[axis]);
    int64_t size = plus(plus(whole, -pads[axis]), -pads[axis + rank]);
    if (!asked.empty() || padding.starts_with("SAME")) {
      size = asked.empty() ? times(x.shape[axis + 2], slide.stride)
                           : asked[asked.size() - rank + axis];
      const int64_t cut = std::max<int64_t>(whole - std::max<int64_t>(size, 0), 0);
      slide.before = padding == "SAME_UPPER" ? cut / 2 : cut - (cut / 2);
    }
    if (size < 0) fail(OPNUM_WRONG_SHAPE, "the result would have size ", size);
    slides.push_back(slide);
    shape.push_back(size);
  }
  shape.push_back(weights.shape.back());
  return call
      .narrowed(withBias(call, correlateTransposed(call.program, x.movedAxis(1, -1), weights,
                                                   slides, shape, groups)))
      .movedAxis(-1, 1);
}

Refs causallyConvolved(const Call& call) {
  ProgramBuilder& program = call.program;
  requireOneDType(call.inputs);
  const Ref& x = call.inputs[0];
  requireRank(x, 3, "x");
  requireShape(call.inputs[1], Shape{x.shape[1], 1, std::max<int64_t>(call.inputs[1].size(-1), 1)},
               "the weights");
  const Slide slide{call.inputs[1].shape[2], 1, call.node.positive("dilation", 1), 0, 0};
  const Shape stateShape = {x.shape[0], x.shape[1], slide.reach() - 1};
  const Ref past = call.has(3) ? call.inputs[3] : program.full(0, x.dtype, stateShape);
  requireShape(past, stateShape, "the past state");
  const Ref all =
      program.blank(x.dtype, Shape{x.shape[0], plus(stateShape[2], x.shape[2]), x.shape[1]})
          .swappedLastAxes();
  program.assign(past, all.sliced(2, 0, stateShape[2]));
  program.assign(x, all.sliced(2, stateShape[2], x.shape[2]));
  const Ref present = all.sliced(2, x.shape[2], stateShape[2]);
  const bool activates = call.node.choice("activation", "none silu swish") != "none";
  if (x.length() == 0) return {x, present};
  const Term z =
      withBias(call, correlateEachChannel(program, asComputeFloat(program, all.swappedLastAxes()),
                                          call.floats(1).movedAxis(2, 0), {slide}));
  return {call.narrowed(activates ? swishOf(z, 1) : z).swappedLastAxes(), present};
}

Ref columnsAsImages(const Call& call) {
  ProgramBuilder& program = call.program;
  const Term columns = call.floats(0);
  requireRank(columns, 3, "x");
  const Shape image = call.integers(1);
  const Shape block = call.integers(2);
  require(image.size() == block.size(), "the image and the block have different ranks");
  Slides slides = slidesOf(call.node, image, block);
  Shape paddedShape = {columns.shape[0]};
  Shape shape = {columns.shape[0], splitAxis(columns, 1, productOf(block)).shape[2]};
  shape.insert(shape.end(), block.begin(), block.end());
  for (size_t axis = 0; axis < image.size(); ++axis) {
    paddedShape.push_back(plus(plus(image[axis], slides[axis].before), slides[axis].after));
    shape.push_back(slides[axis].positions(image[axis]));
  }
  paddedShape.push_back(shape[1]);
  const Ref sums = program.copy(program.full(0, columns.dtype, paddedShape));
  Ref z = sums;
  Ref addends = columns.reshaped(shape);
  for (int axis = 0; axis < std::ssize(image); ++axis) {
    z = z.sliced(axis + 1, std::exchange(slides[axis].before, 0), image[axis]);
    slides[axis].after = 0;
    addends = addends.movedAxis(-1, 1);
  }
  program.accumulate(addends.movedAxis(std::ssize(image) + 1, -1),
                     windowsOf(program, sums, slides, 0));
  return call.narrowed(z).movedAxis(-1, 1);
}

constexpr auto kConvolutionOps = std::to_array<Op>({
    {"Conv", "x weights [bias]", "auto_pad dilations group kernel_shape pads strides", convolved},
    {"ConvTranspose", "x weights [bias]",
     "auto_pad dilations group kernel_shape output_padding output_shape pads strides",
     convolvedBack},
    {"CausalConvWithState", "x weights [bias] [past]", "activation dilation", causallyConvolved},
    {"Col2Im", "x image_shape! block_shape!", "dilations pads strides", columnsAsImages},
    {"com.microsoft.FusedConv", "x weights [bias] [addend]",
     "auto_pad dilations group kernel_shape pads strides activation activation_params", convolved},
});

}  // namespace

Slides slidesOf(const NodeDescription& node, Sizes image, Sizes kernel) {
  const size_t rank = image.size();
  require(
      kernel.size() == rank && std::ranges::all_of(kernel, [](int64_t size) { return size > 0; }),
      "the kernel has shape ", kernel, ", but needs ", rank, " sizes of at least 1");
  const Shape strides = perAxis(node, "strides", rank, 1);
  const Shape dilations = perAxis(node, "dilations", rank, 1);
  const Shape pads = perAxis(node, "pads", 2 * rank, 0);
  const std::string_view padding = node.choice("auto_pad", "NOTSET VALID SAME_UPPER SAME_LOWER");
  require(padding == "NOTSET" || std::ranges::count(pads, 0) == std::ssize(pads),
          "it has both pads and auto_pad");
  Slides slides;
  for (size_t axis = 0; axis < rank; ++axis) {
    Slide& slide = slides.emplace_back(
        Slide{kernel[axis], strides[axis], dilations[axis], pads[axis], pads[axis + rank]});
    if (!padding.starts_with("SAME")) continue;
    padToSame(slide, image[axis]);
    slide.before = std::max<int64_t>(slide.before, 0);
    if (padding == "SAME_LOWER") std::swap(slide.before, slide.after);
  }
  return slides;
}

Correlation::Correlation(const NodeDescription& node, const Ref& images, const Ref& filters)
    : groups(node.positive("group", 1)) {
  checkFilters(node, images, filters);
  if (images.shape[1] != times(filters.shape[1], groups) || filters.shape[0] % groups != 0)
    fail(OPNUM_WRONG_SHAPE, "weights of shape ", filters.shape, " do not fit ", images.shape[1],
         " channels in ", groups, " group(s)");
  x = images.movedAxis(1, -1);
  weights = filters.movedAxis(1, -1).movedAxis(0, -1);
  slides = slidesOf(node, spatialSizesOf(images), spatialSizesOf(filters));
}

std::span<const Op> convolutionOps() { return kConvolutionOps; }

}  // namespace opnum::onnx
