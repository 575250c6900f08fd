// The derivatives of the algorithms on real matrices. Where one reads only a triangle, the other's
// gradient is 0.
#pragma once

#include "ops/program/term.h"

namespace opnum {

std::vector<Ref> solveGradients(const AlgorithmCall& call, const Backward& step);
Ref choleskyGradient(const AlgorithmCall& call, const Backward& step);
Ref luGradient(const AlgorithmCall& call, const Backward& step);
Ref qrGradient(const AlgorithmCall& call, const Backward& step);
Ref eighGradient(const AlgorithmCall& call, const Backward& step);
Ref svdGradient(const AlgorithmCall& call, const Backward& step);

// places[i, j] + i * length: from indexes within each line to indexes into the flattened lines.
Term placesInAllLines(const Term& places, int64_t length);

}  // namespace opnum
