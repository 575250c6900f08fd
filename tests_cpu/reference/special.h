// Textbook series and continued fractions, sound in a wide type for moderate arguments.
#pragma once

#include "tests_cpu/support/numbers.h"

namespace opnum::test {

Real lowerGamma(Real a, Real x);
Real upperGamma(Real a, Real x);
Real regularisedBeta(Real a, Real b, Real x);
Real digamma(Real x);

// Unlike std::lgamma, safe on any thread.
Real logGamma(Real x);

}  // namespace opnum::test
