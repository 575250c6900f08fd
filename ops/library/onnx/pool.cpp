// Pools.

#include <cmath>

#include "ops/library/arrays/standard.h"
#include "ops/library/layers/pooling.h"
#include "ops/library/onnx/convolution.h"

namespace opnum::onnx {
namespace {

Term channelsLast(const Term& x) {
  requireLeastRank(x, 3, "x");
  return x.with(x.movedAxis(1, -1));
}

Sizes imageOf(const Ref& x) { return Sizes(x.shape).subspan(1, x.shape.size() - 2); }

// With ceil_mode, a last window may pass the padding, unless it would start there.
Slides poolSlides(const NodeDescription& node, const Ref& x) {
  Slides slides = slidesOf(node, imageOf(x), node.integers("kernel_shape"));
  if (!node.flag("ceil_mode") ||
      node.choice("auto_pad", "NOTSET VALID SAME_UPPER SAME_LOWER") != "NOTSET")
    return slides;
  for (size_t axis = 1; Slide& slide : slides) {
    const int64_t end = plus(x.shape[axis++], slide.before);
    const int64_t room = plus(end, slide.after) - slide.reach();
    const int64_t extra = (slide.stride - (room % slide.stride)) % slide.stride;
    if (plus(room, extra) < end) slide.after += extra;
  }
  return slides;
}

Refs maxPooled(const Call& call) {
  ProgramBuilder& program = call.program;
  const Term x = channelsLast(call.term(0));
  const Slides slides = poolSlides(call.node, x);
  const Ref z = largestOfEachWindow(program, x, slides);
  if (!call.wants(1)) return {z.movedAxis(-1, 1)};

  const Term windows = x.with(windowsOf(program, x, slides, -HUGE_VAL));
  const Term numbers = call.term(counting(program, x.length())).reshaped(call.inputs[0].shape);
  Ref places =
      placesOfMaxima(windows, z, windowsOf(program, channelsLast(numbers), slides, HUGE_VAL));
  if (call.node.flag("storage_order")) {
    std::vector<int32_t> order = axesFromOn(0, x.rank());
    std::reverse(order.begin() + 2, order.end());
    const Ref columnMajor = numbers.reshaped(numbers.permuted(order).shape).permuted(order);
    places = program.take(program.reshape(columnMajor, Shape{x.length()}), places, 0);
  }
  return {z.movedAxis(-1, 1), places.movedAxis(-1, 1)};
}

Ref averagePooled(const Call& call) {
  return call.narrowed(averagedWindows(call, channelsLast(call.floats(0)))).movedAxis(-1, 1);
}

// In float64, in which the powers of narrower floats neither overflow nor vanish.
Ref normPooled(const Call& call) {
  const Term x = channelsLast(call.floats(0)).cast(DType::FLOAT64);
  const auto order = static_cast<double>(call.node.positive("p", 2));
  const Term sums = x.with(
      sumOfEachWindow(call.program, x.apply("abs").apply("pow", order), poolSlides(call.node, x)));
  return call.narrowed(sums.apply("pow", 1 / order)).movedAxis(-1, 1);
}

Ref globallyPooled(const Call& call) {
  const Ref& x = call.inputs[0];
  requireLeastRank(x, 3, "x");
  ProgramBuilder::Reduction how{axesFromOn(2, x.rank()), true};
  if (call.detail == "norm_p") how.parameters = {static_cast<double>(call.node.positive("p", 2))};
  return call.narrowed(call.program.reduce(call.detail, x, how));
}

Ref unpooled(const Call& call) {
  ProgramBuilder& program = call.program;
  const Term x = call.term(0);
  requireShape(call.inputs[1], x.shape, "the indices");
  Shape shape = {x.size(0), x.size(1)};
  for (const Slide& slide :
       slidesOf(call.node, imageOf(channelsLast(x)), call.node.integers("kernel_shape")))
    shape.push_back(plus(
        plus(plus(times(x.shape[shape.size()] - 1, slide.stride), slide.kernel), -slide.before),
        -slide.after));
  if (call.has(2)) shape = call.integers(2);
  const Ref z = program.copy(program.full(0, x.dtype, shape));
  program.scatter(x, call.term(1).reshaped({x.length(), 1}), program.reshape(z, Shape{z.length()}));
  return z;
}

constexpr auto kPoolOps = std::to_array<Op>({
    {"MaxPool", "x", "auto_pad ceil_mode dilations kernel_shape pads storage_order strides",
     maxPooled},
    {"AveragePool", "x", "auto_pad ceil_mode count_include_pad dilations kernel_shape pads strides",
     averagePooled},
    {"LpPool", "x", "auto_pad ceil_mode dilations kernel_shape p pads strides", normPooled},
    {"GlobalAveragePool", "x", "", globallyPooled, "mean"},
    {"GlobalMaxPool", "x", "", globallyPooled, "reduce_max"},
    {"GlobalLpPool", "x", "p", globallyPooled, "norm_p"},
    {"MaxUnpool", "x indices [output_shape!]", "kernel_shape pads strides", unpooled},
});

}  // namespace

// What ceil_mode adds to the padding never counts.
Term averagedWindows(const Call& call, const Term& x) {
  const Slides slides = poolSlides(call.node, x);
  Slides counted = slides;
  Shape image = x.shape;
  image.front() = image.back() = 1;
  if (call.node.flag("count_include_pad")) {
    for (size_t axis = 0;
         const Slide& given : slidesOf(call.node, imageOf(x), call.node.integers("kernel_shape"))) {
      counted[axis].before = 0;
      counted[axis].after -= given.after;
      if (counted[axis].after > 0 && given.dilation > 1)
        fail(OPNUM_UNSUPPORTED,
             "runtimes disagree on the mean of a dilated window that passes the padding, with "
             "count_include_pad");
      ++axis;
      image[axis] = plus(plus(image[axis], given.before), given.after);
    }
  }
  return x.with(sumOfEachWindow(call.program, x, slides)) /
         sumOfEachWindow(call.program, call.program.full(1, x.dtype, image), counted);
}

std::span<const Op> poolOps() { return kPoolOps; }

}  // namespace opnum::onnx
