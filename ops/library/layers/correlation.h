// The arithmetic of convolutions, whatever format they come from. x is float32 or float64
// [batch, sizes..., channels], and so is the result, which lies in memory in that order.
#pragma once

#include "ops/library/layers/windows.h"

namespace opnum {

// The weights are [kernel..., in, out], where `in` counts the channels of one group.
Ref correlate(ProgramBuilder& program, const Ref& x, const Ref& weights, const Slides& slides,
              int64_t groups = 1);

// The weights are [kernel..., channels, results for each channel].
Ref correlateEachChannel(ProgramBuilder& program, const Ref& x, const Ref& weights,
                         const Slides& slides);

// Takes the result of a convolution back to its input, which would have that shape.
Ref correlateTransposed(ProgramBuilder& program, const Ref& x, const Ref& weights,
                        const Slides& slides, const Shape& shape, int64_t groups = 1);

}  // namespace opnum
