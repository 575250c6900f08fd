// Windows that slide over images, as views. The input is copied at most once, to pad it.
#pragma once

#include "ops/library/named_op.h"

namespace opnum {

// Up to this many taps, each is an operand of one fused pass. More make a reduction.
inline constexpr int64_t kMostFusedTaps = 49;

enum class Padding : uint8_t { kExplicit, kSame, kCausal };

// How a window moves along one axis.
struct Slide {
  int64_t kernel;
  int64_t stride;
  int64_t dilation;
  int64_t before;  // negative if it skips elements
  int64_t after;

  [[nodiscard]] int64_t reach() const { return plus(times(kernel - 1, dilation), 1); }

  // Of the window along an axis of that size. It is refused if there is none.
  [[nodiscard]] int64_t positions(int64_t size) const;
};

using Slides = std::vector<Slide>;

// What convolutions and pools share: the layout, the padding and the moves of the window.
struct Sliding {
  Sliding(const Ref& input, const Attributes& given, int axes, bool mayBeCausal = false);

  // `weights` are the kernel's own sizes, if it has weights.
  [[nodiscard]] Slides slides(Sizes weights = {}) const;

  [[nodiscard]] Ref inLayout(const Ref& z) const { return isChannelsLast ? z : z.movedAxis(-1, 1); }

  const Attributes& attributes;
  int rank;
  Padding padding;
  bool isChannelsLast;
  Ref x;  // [batch, sizes..., channels]
};

// Pads so that there is a window at every stride of the input.
void padToSame(Slide& slide, int64_t size);

// [batch, positions..., taps..., channels]. A padded copy has its channels last in memory, unless
// it keeps x's order.
Ref windowsOf(ProgramBuilder& program, Ref x, const Slides& slides, double border,
              bool keepsOrder = false);

// Whether a layer of the CPU's could slide those windows over x[batch, sizes..., channels].
bool fitsLayer(const ProgramBuilder& program, const Ref& x, const Slides& slides);

// Each window's sum by weights[kernel..., channels], or without them its maximum, as one layer
// step. The result does not exist if that layer cannot take these operands.
Ref foldedAsLayer(ProgramBuilder& program, const Ref& x, const Slides& slides,
                  const Ref& weights = {});

// Tap `index`, row-major, of the `rank` axes from `firstAxis` on.
Ref tapOf(Ref x, int firstAxis, int rank, int64_t index);

int64_t tapCount(const Ref& windows, int rank);
ProgramBuilder::Reduction overTaps(int rank);

}  // namespace opnum
