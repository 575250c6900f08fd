// The arithmetic of pools, whatever format they come from. x is [batch, sizes..., channels].
#pragma once

#include "ops/library/layers/windows.h"

namespace opnum {

Ref largestOfEachWindow(ProgramBuilder& program, const Ref& x, const Slides& slides);
Ref sumOfEachWindow(ProgramBuilder& program, const Ref& x, const Slides& slides);

// For each window, the least of the `places` at which it holds its maximum or a NaN. `places` are
// the same windows over an array that numbers x's elements.
Term placesOfMaxima(const Term& windows, const Ref& maxima, const Ref& places);

// For local response normalisation: the sum of squares from `before` channels below each element
// to `after` above it.
Term squaresOfNearbyChannels(const Term& x, int64_t before, int64_t after);

}  // namespace opnum
