// Pooling, and windows copied out as columns. Both come with their gradients.

#include "ops/library/layers/pooling.h"

#include <cmath>

#include "ops/library/backward.h"
#include "ops/program/formulas.h"
#include "ops/program/overlap.h"

namespace opnum {
namespace {

constexpr Signature kPool2d =
    "I kernel[2] strides[2] paddings[2] dilations[2] padding_mode divisor_mode channels_last";
constexpr Signature kPool3d =
    "I kernel[3] strides[3] paddings[3] dilations[3] padding_mode divisor_mode channels_last";
constexpr Signature kColumns =
    "I kernel[2] strides[2] paddings[2] dilations[2] padding_mode T padding_value=0";

// None if they are too many to be operands of one fused pass.
Refs tapsOf(const Ref& windows, int rank) {
  const int64_t count = tapCount(windows, rank);
  Refs taps;
  for (int64_t i = 0; i < count && count <= kMostFusedTaps / 2; ++i)
    taps.push_back(tapOf(windows, rank + 1, rank, i));
  return taps;
}

Term foldWindows(ProgramBuilder& program, const Ref& windows, int rank, bool isMax) {
  const Refs taps = tapsOf(windows, rank);
  if (taps.empty())
    return {program, program.reduce(isMax ? "reduce_max" : "reduce_sum", windows, overTaps(rank))};
  Term z(program, taps[0]);
  for (const Ref& tap : std::span(taps).subspan(1)) z = z.apply(isMax ? "maximum" : "add", tap);
  return z;
}

Ref spreadOverTaps(Ref z, int rank) {
  for (int axis = 0; axis < rank; ++axis) z = z.withAxis(rank + 1);
  return z;
}

// One gradient for each tap.
Refs toFirstLargestTap(const Backward& step, std::span<const Ref> taps) {
  Term left(step.program, step.gradients[0]);
  Refs gradients;
  for (const Ref& tap : taps.first(taps.size() - 1)) {
    const Term isLargest = left.with(tap).apply("equal", step.outputs[0]);
    gradients.push_back(isLargest.where(left, 0));
    left = isLargest.where(0, left);
  }
  gradients.push_back(left);
  return gradients;
}

// The same as one array of the windows' shape, in which each tap lies in memory as z does.
Refs toFirstLargestPlace(const Backward& step, int rank) {
  ProgramBuilder& program = step.program;
  const Ref& windows = step.inputs[0];
  const Refs taps = tapsOf(windows, rank);
  if (taps.empty()) {
    const Term isFirst = isFoundBy("argmax", {program, windows}, overTaps(rank).axes);
    return {isFirst.where(spreadOverTaps(step.gradients[0], rank), 0)};
  }
  std::vector<int32_t> order = overTaps(rank).axes;
  for (const int32_t axis : memoryOrder(step.outputs[0]))
    order.push_back(axis > rank ? axis + rank : axis);
  const Ref all = program.blank(step.gradients[0].dtype, windows.permuted(order).shape)
                      .permuted(inverseOf(order));
  for (int64_t i = 0; const Ref& gradient : toFirstLargestTap(step, taps))
    program.assign(gradient, tapOf(all, rank + 1, rank, i++));
  return {all};
}

// As in ND4J and PyTorch, the first of a window's equal maxima gets all of its gradient. Taps that
// are apart have theirs written in place, and others are added up in one step.
Ref largestOfWindows(ProgramBuilder& program, const Ref& windows, int rank) {
  const Refs taps = tapsOf(windows, rank);
  const Ref z = foldWindows(program, windows, rank, true);
  if (taps.empty() || mayOverlapItself(windows)) {
    return program.withDerivative({z}, {windows}, [rank](const Backward& step) {
      return toFirstLargestPlace(step, rank);
    })[0];
  }
  return program.withDerivative(
      {z}, taps, [](const Backward& step) { return toFirstLargestTap(step, step.inputs); })[0];
}

Ref sumsOfWindows(ProgramBuilder& program, const Ref& windows, int rank) {
  Ref z = foldWindows(program, windows, rank, false);
  if (!mayOverlapItself(windows)) return z;
  return program.withDerivative({z}, {windows}, [rank](const Backward& step) {
    return Refs{spreadOverTaps(step.gradients[0], rank).broadcastTo(step.inputs[0].shape)};
  })[0];
}

template <int kRank>
Ref maxPool(const NamedCall& call) {
  const Sliding sliding(call.inputs[0], call.attributes, kRank);
  return sliding.inLayout(largestOfEachWindow(call.program, sliding.x, sliding.slides()));
}

// A place counts row-major within one image, as in TensorFlow.
Refs maxPoolWithPlaces(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Sliding sliding(call.inputs[0], call.attributes, 2);
  const Slides slides = sliding.slides();
  const Term windows(program, windowsOf(program, sliding.x, slides, -HUGE_VAL));
  const Ref z = largestOfWindows(program, windows, 2);
  Shape image = call.inputs[0].shape;
  image[0] = 1;
  const Sliding numbered(positions(program, productOf(image)).reshaped(image), call.attributes, 2);
  const Ref places = windowsOf(program, numbered.x, slides, HUGE_VAL);
  const Term first = placesOfMaxima(windows, z, places);
  return {sliding.inLayout(z), sliding.inLayout(first.cast(call.attributes.dtypeOr(DType::INT64)))};
}

template <int kRank>
Ref averagePool(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Sliding sliding(call.inputs[0], call.attributes, kRank);
  const Slides slides = sliding.slides();
  const Ref x = asComputeFloat(program, sliding.x);
  int64_t taps = 1;
  bool isPadded = false;
  for (const Slide& slide : slides) {
    taps = times(taps, slide.kernel);
    isPadded |= slide.before > 0 || slide.after > 0;
  }
  Shape image = x.shape;
  image.front() = image.back() = 1;
  enum Divisor : uint8_t { kWithoutPadding, kWithPadding, kNone };
  const int64_t divisor = call.attributes.choice("divisor_mode", kNone);
  const Ref counts = isPadded && divisor == kWithoutPadding
                         ? sumOfEachWindow(program, program.full(1, x.dtype, image), slides)
                         : program.constant(Value(divisor == kNone ? 1 : taps), x.dtype);
  const Ref means = program.apply("divide", {sumOfEachWindow(program, x, slides), counts});
  return sliding.inLayout(program.cast(means, sliding.x.dtype));
}

Ref normPool(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Sliding sliding(call.inputs[0], call.attributes, 2);
  const int64_t order = call.attributes.integer("order");
  if (order < 1) fail(OPNUM_INVALID_ARGUMENT, "the order is ", order, ", but must be at least 1");
  const Ref windows = windowsOf(program, asComputeFloat(program, sliding.x), sliding.slides(), 0);
  ProgramBuilder::Reduction how = overTaps(2);
  if (order > 2) how.parameters = {static_cast<double>(order)};
  const Ref z = program.reduce(order > 2 ? "norm_p" : concat("norm", order), windows, how);
  return sliding.inLayout(program.cast(z, sliding.x.dtype));
}

Ref dilation(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Term x = call.floats(0);
  const Ref& weights = call.inputs[1];
  requireRank(x, 4, "x");
  requireRank(weights, 3, "the weights");
  requireShape(weights, Shape{weights.shape[0], weights.shape[1], x.shape[3]}, "the weights");
  const Shape rates = call.integersOr(2, "dilations");
  const Shape strides = call.integersOr(3, "strides");
  for (const Shape& list : {rates, strides}) {
    if (list.size() != 4 || list[0] != 1 || list[3] != 1 || std::min(list[1], list[2]) < 1)
      fail(OPNUM_INVALID_ARGUMENT,
           "dilations and strides must be [1, height, width, 1] and positive, not ", list);
  }
  Slides slides;
  for (const int axis : {1, 2}) {
    Slide slide{weights.shape[axis - 1], strides[axis], rates[axis], 0, 0};
    if (slide.kernel == 0) fail(OPNUM_WRONG_SHAPE, "the weights are empty");
    if (call.attributes.flag("same")) padToSame(slide, x.shape[axis]);
    slide.before = std::max<int64_t>(slide.before, 0);
    slides.push_back(slide);
  }
  const Term sums = x.with(windowsOf(program, x, slides, -HUGE_VAL)) + weights;
  return program.cast(largestOfWindows(program, sums, 2), call.inputs[0].dtype);
}

int64_t atLeast(int64_t least, const NamedCall& call, std::string_view list, size_t axis) {
  const int64_t value = call.attributes.integer(list, axis);
  if (value < least)
    fail(OPNUM_INVALID_ARGUMENT, list, " must be at least ", least, ", not ", value);
  return value;
}

// The paddings count in every mode: Deeplearning4j works them out itself.
Slide slideOfColumns(const NamedCall& call, size_t axis, int64_t kernel) {
  return {kernel, atLeast(1, call, "strides", axis), atLeast(1, call, "dilations", axis),
          atLeast(0, call, "paddings", axis), 0};
}

// [batch, channels, taps..., positions...], with that many positions.
Ref columnsOf(ProgramBuilder& program, const Ref& images, Slides slides, Sizes counts,
              double border) {
  for (size_t axis = 0; Slide& slide : slides) {
    const int64_t reach =
        plus(times(std::max<int64_t>(counts[axis] - 1, 0), slide.stride), slide.reach());
    slide.after = std::max<int64_t>(plus(reach, -plus(slide.before, images.shape[2 + axis++])), 0);
  }
  const Ref windows = windowsOf(program, images.movedAxis(1, -1), slides, border, true);
  return windows.sliced(1, 0, counts[0])
      .sliced(2, 0, counts[1])
      .permuted(std::array{0, 5, 3, 4, 1, 2});
}

Ref imagesToColumns(const NamedCall& call) {
  const Ref& x = call.inputs[0];
  requireRank(x, 4, "x");
  const bool isSame = call.attributes.choice("padding_mode", 2) != 0;
  Slides slides;
  Shape counts;
  for (const size_t axis : {0, 1}) {
    const Slide& slide =
        slides.emplace_back(slideOfColumns(call, axis, atLeast(1, call, "kernel", axis)));
    const int64_t size = x.shape[2 + axis];
    const int64_t room = isSame ? size - 1 : plus(size, times(slide.before, 2)) - slide.reach();
    if (room < 0)
      fail(OPNUM_WRONG_SHAPE, "a window of ", slide.reach(), " does not fit a size of ", size);
    counts.push_back((room / slide.stride) + 1);
  }
  return columnsOf(call.program, x, slides, counts, call.attributes.number("padding_value"));
}

Ref columnsToImages(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Ref& columns = call.inputs[0];
  requireRank(columns, 6, "the columns");
  const Slides slides = {slideOfColumns(call, 0, columns.shape[2]),
                         slideOfColumns(call, 1, columns.shape[3])};
  const Shape shape = {columns.shape[0], columns.shape[1], atLeast(1, call, "size", 0),
                       atLeast(1, call, "size", 1)};
  Ref zeros = program.full(0, columns.dtype, shape);
  if (columns.length() == 0) return zeros;
  return gradientsByEach(
      program, std::array{program.copy(zeros)}, columns, [&](const Refs& images) {
        return Refs{columnsOf(program, images[0], slides, Sizes(columns.shape).last(2), 0)};
      })[0];
}

constexpr auto kPoolingOps = std::to_array<NamedOp>({
    {"maxpool2d maxpool MaxPool MaxPool2D", "x", kPool2d,
     "The largest element of each window of images.", single<maxPool<2>>},
    {"maxpool3dnew", "x", kPool3d, "The largest element of each window of volumes.",
     single<maxPool<3>>},
    {"max_pool_with_argmax", "x -> largest places",
     "I kernel[2] strides[2] paddings[2] dilations[2] padding_mode divisor_mode channels_last D "
     "dtype",
     "`maxpool2d`, and where each maximum lies, counted row-major within its image.",
     maxPoolWithPlaces},
    {"avgpool2d avgpool AvgPool AvgPool2D", "x", kPool2d, "The mean of each window of images.",
     single<averagePool<2>>},
    {"avgpool3dnew", "x", kPool3d, "The mean of each window of volumes.", single<averagePool<3>>},
    {"pnormpool2d pnormpool PnormPool PnormPool2D", "x",
     "I kernel[2] strides[2] paddings[2] dilations[2] padding_mode order channels_last",
     "The norm of each window of images.", single<normPool>},
    {"dilation2d", "x weights [dilations] [strides]", "I same dilations[4] strides[4]",
     "The largest sum of an element and its weight in each window, with channels last.",
     single<dilation>, staticFrom<2>},
    {"im2col", "x", kColumns,
     "The windows of [batch, channels, height, width], as [batch, channels, taps..., "
     "positions...].",
     single<imagesToColumns>},
    {"col2im", "columns", "I strides[2] paddings[2] size[2] dilations[2] padding_mode",
     "Adds columns back into images of that size.", single<columnsToImages>},

    backwardOf("maxpool2d", "maxpool2d_bp MaxPool_bp MaxPool2D_bp", "x gradient", kPool2d),
    backwardOf("maxpool3dnew", "maxpool3dnew_bp", "x gradient", kPool3d),
    backwardOf("avgpool2d", "avgpool2d_bp", "x gradient", kPool2d),
    backwardOf("avgpool3dnew", "avgpool3dnew_bp", "x gradient", kPool3d),
    {"pnormpool2d_bp", "x gradient",
     "I kernel[2] strides[2] paddings[2] dilations[2] padding_mode order channels_last T epsilon",
     "The gradient of `pnormpool2d`. A window of zeros passes none on, so epsilon is not needed.",
     backward, nullptr, 0, "pnormpool2d"},
    backwardOf("im2col", "im2col_bp", "x gradient", kColumns),
});

}  // namespace

// Planes whose channels lie apart are pooled as they are.

Ref largestOfEachWindow(ProgramBuilder& program, const Ref& x, const Slides& slides) {
  Ref whole = x.strides.back() == 1 ? foldedAsLayer(program, x, slides) : Ref();
  if (whole.exists()) return whole;
  return largestOfWindows(program, windowsOf(program, x, slides, -HUGE_VAL, true), x.rank() - 2);
}

Ref sumOfEachWindow(ProgramBuilder& program, const Ref& x, const Slides& slides) {
  Shape kernel;
  for (const Slide& slide : slides) kernel.push_back(slide.kernel);
  // A longer sum is more exact as a reduction.
  if (x.strides.back() == 1 && productOf(kernel) <= kMostFusedTaps / 2) {
    kernel.push_back(x.shape.back());
    Ref whole = foldedAsLayer(program, x, slides, program.full(1, x.dtype, kernel));
    if (whole.exists()) return whole;
  }
  return sumsOfWindows(program, windowsOf(program, x, slides, 0, true), x.rank() - 2);
}

Term placesOfMaxima(const Term& windows, const Ref& maxima, const Ref& places) {
  const int rank = maxima.rank() - 2;
  const Term isLargest =
      windows.apply("equal", spreadOverTaps(maxima, rank)) | windows.apply("isnan");
  return isLargest.where(places, HUGE_VAL).reduce("reduce_min", overTaps(rank).axes);
}

Term squaresOfNearbyChannels(const Term& x, int64_t before, int64_t after) {
  const int64_t channels = x.size(-1);
  Shape widths(2 * (x.shape.size() - 1));
  widths.insert(widths.end(), {before, after});
  const Ref squares = padded(x.program(), x.apply("square"), widths, x.with(0));
  Term sums = x.with(squares.sliced(-1, 0, channels));
  for (int64_t shift = 1; shift <= before + after && x.length() > 0; ++shift)
    sums = sums + squares.sliced(-1, shift, channels);
  return sums;
}

std::span<const NamedOp> poolingOps() { return kPoolingOps; }

}  // namespace opnum
