#include "ops/library/layers/windows.h"

#include <algorithm>
#include <numeric>

#include "ops/backend/layer_task.h"

namespace opnum {

int64_t Slide::positions(int64_t size) const {
  const int64_t padded = plus(plus(size, before), after);
  if (padded < reach())
    fail(OPNUM_WRONG_SHAPE, "a window of ", reach(), " does not fit a padded size of ", padded);
  return ((padded - reach()) / stride) + 1;
}

Sliding::Sliding(const Ref& input, const Attributes& given, int axes, bool mayBeCausal)
    : attributes(given),
      rank(axes),
      padding(static_cast<Padding>(attributes.choice("padding_mode", 2))),
      isChannelsLast(attributes.flag("channels_last")) {
  // As in ND4J, whose other ops ask only whether the mode is 0.
  if (padding == Padding::kCausal && !mayBeCausal) padding = Padding::kSame;
  requireRank(input, rank + 2, "x");
  x = isChannelsLast ? input : input.movedAxis(1, -1);
}

Slides Sliding::slides(Sizes weights) const {
  Slides all;
  for (int axis = 0; axis < rank; ++axis) {
    const auto along = [&](std::string_view list, std::string_view name, int64_t least) {
      const int64_t value = attributes.integer(list, axis);
      if (value < least)
        fail(OPNUM_INVALID_ARGUMENT, "a ", name, " is ", value, ", but must be at least ", least);
      return value;
    };
    int64_t kernel = along("kernel", "kernel size", weights.empty() ? 1 : INT64_MIN);
    if (!weights.empty()) {
      if (weights[axis] == 0 || (kernel > 0 && kernel != weights[axis])) {
        fail(OPNUM_WRONG_SHAPE, "a kernel size is ", kernel, ", but the weights have ",
             weights[axis]);
      }
      kernel = weights[axis];
    }
    const int64_t width = padding == Padding::kExplicit ? along("paddings", "padding", 0) : 0;
    all.push_back(
        {kernel, along("strides", "stride", 1), along("dilations", "dilation", 1), width, width});
    if (padding == Padding::kCausal) all.back().before = all.back().reach() - 1;
    if (padding == Padding::kSame) padToSame(all.back(), x.shape[axis + 1]);
  }
  return all;
}

void padToSame(Slide& slide, int64_t size) {
  const int64_t lastStart = std::max<int64_t>(size - 1, 0) / slide.stride * slide.stride;
  // Where the windows stop short of the end, ND4J centres them, and TensorFlow does not.
  const int64_t total = plus(lastStart, slide.reach()) - size;
  slide.before = total / 2;
  slide.after = std::max<int64_t>(total - slide.before, 0);
}

Ref windowsOf(ProgramBuilder& program, Ref x, const Slides& slides, double border,
              bool keepsOrder) {
  Shape widths = {0, 0};
  for (int axis = 1; const Slide& slide : slides) {
    const int64_t skipped = std::max<int64_t>(-slide.before, 0);
    x = x.sliced(axis, skipped, x.shape[axis] - skipped);
    widths.insert(widths.end(), {slide.before + skipped, slide.after});
    ++axis;
  }
  const bool padsPlanes =
      keepsOrder && std::abs(x.strides.back()) > std::abs(x.strides[x.rank() - 2]);
  widths.insert(padsPlanes ? widths.begin() : widths.end(), {0, 0});
  const Ref value = program.constant(border, x.dtype);
  const Ref wide = padsPlanes ? padded(program, x.movedAxis(-1, 1), widths, value).movedAxis(1, -1)
                              : padded(program, x, widths, value);
  Layout windows(x.dtype);
  windows.addAxis(wide.shape[0], wide.strides[0]);
  for (size_t axis = 1; axis <= slides.size(); ++axis) {
    const Slide& slide = slides[axis - 1];
    const int64_t count =
        Slide{slide.kernel, slide.stride, slide.dilation, 0, 0}.positions(wide.shape[axis]);
    windows.addAxis(count, count == 1 ? 0 : wide.strides[axis] * slide.stride);
  }
  for (size_t axis = 1; axis <= slides.size(); ++axis) {
    const Slide& slide = slides[axis - 1];
    windows.addAxis(slide.kernel, slide.kernel == 1 ? 0 : wide.strides[axis] * slide.dilation);
  }
  windows.addAxis(wide.shape.back(), wide.strides.back());
  return wide.viewedAs(windows);
}

bool fitsLayer(const ProgramBuilder& program, const Ref& x, const Slides& slides) {
  // So that no address overflows.
  constexpr int64_t kLargest = 1 << 12;
  const auto isUsual = [&](const Slide& slide) {
    return slide.before >= 0 &&
           std::max({slide.kernel, slide.stride, slide.dilation, slide.before}) <= kLargest;
  };
  return program.allowsLayers() && x.dtype == DType::FLOAT32 && x.length() > 0 && !slides.empty() &&
         slides.size() <= 2 && std::ranges::all_of(slides, isUsual);
}

Ref foldedAsLayer(ProgramBuilder& program, const Ref& x, const Slides& slides, const Ref& weights) {
  // The channels fill the lanes.
  constexpr int64_t kFewestChannels = 16;
  if (!fitsLayer(program, x, slides) || x.shape.back() < kFewestChannels) return {};
  const bool isRowOfPixels = slides.size() == 1;
  const Ref contiguous = x.strides.back() == 1 ? x : program.copy(x);
  Refs inputs = {isRowOfPixels ? contiguous.withAxis(1) : contiguous};
  ChannelWindows layer{
      weights.exists() ? ChannelWindows::Fold::kWeightedSum : ChannelWindows::Fold::kMaximum, {}};
  Shape shape = inputs[0].shape;
  for (size_t axis = isRowOfPixels ? 1 : 0; const Slide& slide : slides) {
    layer.axes[axis++] = {slide.kernel, slide.stride, slide.dilation, slide.before};
    shape[axis] = slide.positions(shape[axis]);
  }
  if (weights.exists()) inputs.push_back(program.rowMajor(weights));
  const Ref z = program.layer({layer}, std::move(inputs), Layout(x.dtype, shape));
  return isRowOfPixels ? z.at(1, 0) : z;
}

Ref tapOf(Ref x, int firstAxis, int rank, int64_t index) {
  for (int axis = firstAxis + rank - 1; axis >= firstAxis; --axis) {
    const int64_t size = x.shape[axis];
    x = x.at(axis, index % size);
    index /= size;
  }
  return x;
}

int64_t tapCount(const Ref& windows, int rank) {
  return productOf(Sizes(windows.shape).subspan(rank + 1, rank));
}

ProgramBuilder::Reduction overTaps(int rank) {
  std::vector<int32_t> axes(rank);
  std::iota(axes.begin(), axes.end(), rank + 1);
  return {axes};
}

}  // namespace opnum
