#include "ops/library/layers/correlation.h"

#include <algorithm>
#include <numeric>

#include "ops/backend/layer_task.h"

namespace opnum {
namespace {

// The steps' own derivative would store a gradient for each window, and then add those up.
Refs correlationGradients(const Backward& step, const Slides& slides) {
  ProgramBuilder& program = step.program;
  const Ref& gradient = step.gradients[0];
  const Ref& weights = step.inputs[1];
  Refs gradients(2);
  if (step.isWanted[0]) {
    gradients[0] = correlateTransposed(program, gradient, weights.swappedLastAxes(), slides,
                                       step.inputs[0].shape);
  }
  if (step.isWanted[1] && gradient.length() > 0) {
    const Ref windows = windowsOf(program, step.inputs[0], slides, 0);
    const int summed = gradient.rank() - 1;
    std::vector<int32_t> tapsFirst(windows.rank());
    std::iota(tapsFirst.begin(), tapsFirst.end(), 0);
    std::ranges::rotate(tapsFirst, tapsFirst.begin() + summed);
    gradients[1] = program.contract(windows.permuted(tapsFirst), summed,
                                    program.reshape(gradient, Shape{-1, gradient.size(-1)}));
  }
  return gradients;
}

// Along one axis, the outputs first, first + stride, ... of a transposed convolution are an
// ordinary one with some of the taps. It leaves `x`, `weights` and `z` as the parts concerned.
Slide keepPhase(const Limits& limits, const Slide& slide, int64_t first, int axis, Ref& x,
                Ref& weights, Ref& z) {
  const int64_t count = ((z.shape[axis + 1] - first - 1) / slide.stride) + 1;
  z = z.sliced(axis + 1, first, count, slide.stride);
  const int64_t common = std::gcd(slide.stride, slide.dilation);
  // Output o has input i through tap k where o + before = i stride + k dilation.
  const auto shiftOf = [&](int64_t tap) {
    return plus(first, slide.before) - (tap * slide.dilation);
  };
  int64_t last = shiftOf(0) % common == 0 ? slide.kernel - 1 : -1;
  for (; last >= 0 && shiftOf(last) % slide.stride != 0; --last) limits.checkCancelled();
  const int64_t taps = last < 0 ? 0 : (last / (slide.stride / common)) + 1;
  weights = weights.sliced(axis, last, taps, -(slide.stride / common));
  Slide phase{taps, 1, slide.dilation / common, 0, 0};
  if (taps == 0) return phase;

  const int64_t begin = shiftOf(last) / slide.stride;
  const int64_t end = plus(plus(begin, count - 1), phase.reach());
  const int64_t from = std::clamp<int64_t>(begin, 0, x.shape[axis + 1]);
  const int64_t to = std::clamp<int64_t>(end, from, x.shape[axis + 1]);
  x = x.sliced(axis + 1, from, to - from);
  phase.before = std::clamp<int64_t>(-begin, 0, end - begin);
  phase.after = end - begin - phase.before - (to - from);
  return phase;
}

// The result does not exist if Winograd's method does not suit: with few channels or pixels, its
// transforms cost more than they save. The batch's size plays no part in the choice.
Ref correlateByWinograd(ProgramBuilder& program, const Ref& x, const Ref& matrix,
                        const Slides& slides) {
  constexpr int64_t kFewestChannels = 32;
  constexpr int64_t kFewestPositions = 6;
  if (!fitsLayer(program, x, slides) || slides.size() != 2) return {};
  Shape shape = {x.shape[0], 0, 0, matrix.shape[1]};
  for (const int axis : {1, 2}) {
    const Slide& slide = slides[axis - 1];
    shape[axis] = slide.positions(x.shape[axis]);
    if (slide.kernel != 3 || slide.stride != 1 || slide.dilation != 1 ||
        shape[axis] < kFewestPositions)
      return {};
  }
  for (const int64_t channels : {x.shape[3], shape[3]}) {
    if (channels < kFewestChannels || channels % Winograd::kChannelGranule != 0) return {};
  }
  const Ref stored = program.storedFormOf(matrix);
  if (stored.exists() && stored.dtype != DType::FLOAT32) return {};
  return program.layer({Winograd{{slides[0].before, slides[1].before}}},
                       {x.strides.back() == 1 ? x : program.copy(x),
                        stored.exists() ? stored : program.rowMajor(matrix).withAxis(0)},
                       Layout(x.dtype, shape));
}

// Each group is one of a batch of products.
Ref correlateGroups(ProgramBuilder& program, const Ref& x, const Ref& matrix, const Slides& slides,
                    int64_t groups) {
  const Ref windows = windowsOf(program, x, slides, 0);
  const int rank = static_cast<int>(slides.size());
  const auto inGroups = [&](const Ref& array) {
    Shape shape = array.shape;
    shape.back() /= groups;
    shape.insert(shape.end() - 1, groups);
    return program.reshape(array, shape);
  };
  const Ref z = program.contract(inGroups(windows).movedAxis(-2, rank + 1), rank + 1,
                                 inGroups(matrix).movedAxis(1, 0));
  Shape shape(z.shape.begin(), z.shape.end() - 1);
  shape.back() = matrix.shape[1];
  return program.reshape(z, shape);
}

}  // namespace

Ref correlate(ProgramBuilder& program, const Ref& x, const Ref& weights, const Slides& slides,
              int64_t groups) {
  if (groups > 1 && weights.size(-2) == 1) {
    Shape shape(weights.shape.begin(), weights.shape.end() - 2);
    shape.insert(shape.end(), {groups, weights.size(-1) / groups});
    return correlateEachChannel(program, x, program.reshape(weights, shape), slides);
  }
  const int64_t depth = productOf(Sizes(weights.shape).first(weights.rank() - 1));
  const Ref matrix = program.reshape(weights, std::array{depth, weights.size(-1)});
  if (groups > 1) return correlateGroups(program, x, matrix, slides, groups);
  if (Ref whole = correlateByWinograd(program, x, matrix, slides); whole.exists()) return whole;
  const Ref z = program.contract(windowsOf(program, x, slides, 0), weights.rank() - 1, matrix);
  return program.withDerivative({z}, {x, weights}, [slides](const Backward& step) {
    return correlationGradients(step, slides);
  })[0];
}

Ref correlateEachChannel(ProgramBuilder& program, const Ref& x, const Ref& weights,
                         const Slides& slides) {
  if (weights.size(-1) == 1) {
    Ref whole = foldedAsLayer(program, x, slides, weights);
    if (whole.exists()) return whole;
  }
  const int rank = static_cast<int>(slides.size());
  const Ref windows = windowsOf(program, x, slides, 0).withAxis(-1);
  const int64_t taps = tapCount(windows, rank);
  Ref z;
  if (taps > kMostFusedTaps)
    z = program.reduce(findOpByName("dot"), {windows, weights}, overTaps(rank));
  for (int64_t i = 0; taps <= kMostFusedTaps && i < taps; ++i) {
    const Ref term =
        program.apply("multiply", {tapOf(windows, rank + 1, rank, i), tapOf(weights, 0, rank, i)});
    z = i == 0 ? term : program.apply("add", {z, term});
  }
  Shape shape(z.shape.begin(), z.shape.end() - 1);
  shape.back() *= z.size(-1);
  return program.reshape(z, shape);
}

Ref correlateTransposed(ProgramBuilder& program, const Ref& x, const Ref& weights,
                        const Slides& slides, const Shape& shape, int64_t groups) {
  Shape phases;
  for (const Slide& slide : slides)
    phases.push_back(std::min(shape[phases.size() + 1], slide.stride));
  program.limits().checkWork(weights.length(), weights.view().endByte, false);
  Ref whole = program.blank(x.dtype, shape);
  const int64_t phaseCount = whole.length() > 0 ? productOf(phases) : 0;
  for (int64_t index = 0; index < phaseCount; ++index) {
    Ref part = x;
    Ref taps = weights;
    Ref z = whole;
    Slides phase;
    for (int64_t axis = 0, rest = index; axis < std::ssize(slides); rest /= phases[axis++]) {
      phase.push_back(keepPhase(program.limits(), slides[axis], rest % phases[axis],
                                static_cast<int>(axis), part, taps, z));
    }
    program.assign(taps.length() == 0 ? program.constant(0, x.dtype)
                                      : correlate(program, part, taps, phase, groups),
                   z);
  }
  return whole;
}

}  // namespace opnum
