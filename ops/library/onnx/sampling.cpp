// Ops that read images at places which the data decides.

#include <algorithm>
#include <cmath>

#include "ops/library/arrays/standard.h"
#include "ops/library/onnx/convolution.h"

namespace opnum::onnx {
namespace {

// Reads float images [batch, sizes..., channels] between their pixels.
class Sampler {
 public:
  Sampler(const Call& call, const Term& images, std::string_view method, std::string_view padding,
          bool alignsCorners)
      : call_(call),
        shape_(images.shape),
        pixels_(joinedAxes(images, 0, images.rank() - 1)),
        method_(method),
        padding_(padding),
        inset_(alignsCorners ? 0 : 0.5) {}

  // `places` has an array [batch, ...] for each axis, in pixels. The result adds the channels.
  [[nodiscard]] Term at(const std::vector<Term>& places) const {
    std::vector<std::vector<Tap>> taps;
    taps.reserve(places.size());
    for (const Term& place : places)
      taps.push_back(tapsAlong(place, static_cast<double>(shape_[taps.size() + 1])));
    Shape column(places[0].shape.size(), 1);
    column[0] = shape_[0];
    return sumOver(taps, call_.term(counting(call_.program, shape_[0])).reshaped(column), {});
  }

 private:
  struct Tap {
    Ref cell;
    Ref weight;    // it need not exist, for 1
    Ref isInside;  // likewise
  };

  [[nodiscard]] Tap tapAt(Term cell, double size, const Ref& weight) const {
    const double span = size - 1 + (2 * inset_);
    if (padding_ == "reflection")
      cell = (span - inset_) - ((cell + inset_).apply("floor_mod", 2 * span) - span).apply("abs");
    return {cell.apply("maximum", 0).apply("minimum", size - 1).cast(DType::INT64), weight,
            padding_ == "zeros" ? (cell >= 0) & (cell < size) : Ref()};
  }

  [[nodiscard]] std::vector<Tap> tapsAlong(Term place, double size) const {
    if (method_ == "nearest") return {tapAt(place.apply("round"), size, {})};
    if (padding_ == "border") {
      const Term isOutside = (place < -inset_) | (place > size - 1 + inset_);
      place = isOutside.where(place.apply("maximum", 0).apply("minimum", size - 1), place);
    }
    const Term low = place.apply("floor");
    const Term up = place - low;
    const Term down = 1 - up;
    if (method_.ends_with("linear")) return {tapAt(low, size, down), tapAt(low + 1, size, up)};
    constexpr double kKeys = -0.75;
    const auto near = [](const Term& x) { return (((x * (kKeys + 2)) - (kKeys + 3)) * x * x) + 1; };
    return {tapAt(low - 1, size, up * down * down * kKeys), tapAt(low, size, near(up)),
            tapAt(low + 1, size, near(down)), tapAt(low + 2, size, down * up * up * kKeys)};
  }

  [[nodiscard]] Term sumOver(std::span<const std::vector<Tap>> taps, const Term& flat,
                             const Ref& isInside) const {
    if (taps.empty()) {
      const Term pixel = call_.term(call_.program.take(pixels_, flat, 0));
      return isInside.exists() ? call_.term(isInside.withAxis(-1)).where(pixel, 0) : pixel;
    }
    const Term start = flat * call_.index(shape_[shape_.size() - 1 - taps.size()]);
    Ref sum;
    for (const Tap& tap : taps[0]) {
      Term term = sumOver(taps.subspan(1), start + tap.cell,
                          isInside.exists() ? call_.term(isInside) & tap.isInside : tap.isInside);
      if (tap.weight.exists()) term = term * tap.weight.withAxis(-1);
      sum = sum.exists() ? term + sum : term;
    }
    return call_.term(sum);
  }

  const Call& call_;
  Shape shape_;
  Term pixels_;
  std::string_view method_;
  std::string_view padding_;
  double inset_;  // of the outermost pixels' centres, from the border
};

Ref sampledOnGrid(const Call& call) {
  const Ref& x = call.inputs[0];
  requireLeastRank(x, 3, "x");
  requireRank(call.inputs[1], x.rank(), "the grid");
  const Term grid = call.floats(1);
  const int rank = x.rank() - 2;
  if (grid.shape[0] != x.shape[0] || grid.shape.back() != rank)
    fail(OPNUM_WRONG_SHAPE, "a grid of shape ", grid.shape, " does not address images of shape ",
         x.shape);
  const bool alignsCorners = call.node.flag("align_corners");
  std::vector<Term> places;
  for (int axis = 0; axis < rank; ++axis) {
    const Term shifted = grid.with(grid.at(-1, rank - 1 - axis)) + 1;
    const auto size = static_cast<double>(x.shape[axis + 2]);
    places.push_back(alignsCorners ? shifted * 0.5 * (size - 1) : ((shifted * size) - 1) * 0.5);
  }
  const std::string_view method = call.node.choice("mode", "linear bilinear nearest cubic bicubic");
  const Term images =
      call.term(x.movedAxis(1, -1))
          .cast(method == "nearest" ? x.dtype : withoutHalves(inexactTypeOf(x.dtype)));
  const Sampler sampler(call, images, method,
                        call.node.choice("padding_mode", "zeros border reflection"), alignsCorners);
  return call.narrowed(sampler.at(places)).movedAxis(-1, 1);
}

Ref deformablyConvolved(const Call& call) {
  ProgramBuilder& program = call.program;
  requireOneDType(call.inputs);
  const Correlation parts(call.node, call.floats(0), call.floats(1));
  const int64_t batch = parts.x.shape[0];
  const int64_t offsetGroups = call.node.positive("offset_group", 1);
  const auto rank = std::ssize(parts.slides);
  Shape shape = {batch, 0};
  for (const Slide& slide : parts.slides)
    shape.push_back(slide.positions(parts.x.shape[shape.size() - 1]));
  const Sizes counts = Sizes(shape).subspan(2);
  const int64_t taps = productOf(Sizes(parts.weights.shape).first(rank));
  const int64_t positions = productOf(counts);
  shape[1] = times(times(offsetGroups, taps), rank);
  requireShape(call.inputs[2], shape, "the offsets");
  const Term offsets = call.floats(2).reshaped({times(batch, offsetGroups), taps, rank, positions});
  std::vector<Term> places;
  for (int64_t axis = 0; axis < rank; ++axis) {
    const Slide& slide = parts.slides[axis];
    const int64_t laterTaps =
        productOf(Sizes(parts.weights.shape).subspan(axis + 1, rank - axis - 1));
    const int64_t laterPositions = productOf(counts.subspan(axis + 1));
    const Ref plain = program.table(times(taps, positions), offsets.dtype, [&](int64_t i) {
      return (i % positions / laterPositions % counts[axis] * slide.stride) +
             (i / positions / laterTaps % slide.kernel * slide.dilation) - slide.before;
    });
    places.push_back(offsets.with(offsets.at(2, axis)) +
                     program.reshape(plain, Shape{taps, positions}));
  }
  const Term images =
      joinedAxes(call.term(splitAxis(call.term(parts.x), -1, offsetGroups).movedAxis(-2, 1)), 0, 2);
  Term columns = Sampler(call, images, "linear", "zeros", false).at(places);
  if (call.has(4)) columns = columns * call.term(4).reshaped({images.shape[0], taps, positions, 1});
  // From [batch * offset groups, taps, positions, channels] to [batch, groups, depth, positions].
  const int64_t depth = times(parts.weights.size(-2), taps);
  columns = call.term(columns.movedAxis(-1, 1)).reshaped({batch, parts.groups, depth, positions});
  shape[1] = parts.weights.size(-1);
  const Term z = call.floats(1)
                     .reshaped({parts.groups, shape[1] / parts.groups, depth})
                     .matmul(columns)
                     .reshaped(shape);
  return call.narrowed(call.has(3) ? z + alongAxisOf(call.term(3), 1, z) : z);
}

constexpr auto kSamplingOps = std::to_array<Op>({
    {"GridSample", "x grid", "align_corners mode padding_mode", sampledOnGrid},
    {"DeformConv", "x weights offsets [bias] [mask]",
     "dilations group kernel_shape offset_group pads strides", deformablyConvolved},
});

}  // namespace

std::span<const Op> samplingOps() { return kSamplingOps; }

}  // namespace opnum::onnx
