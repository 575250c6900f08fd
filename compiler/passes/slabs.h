// How a step can be cut along its first axis.
#pragma once

#include <optional>

#include "ops/program/program.h"

namespace opnum {

struct CutStep {
  Step step;       // the same work, with as many leading axes as possible merged into the first
  int64_t extent;  // of that axis
  bool reducesIt;
};

// Nothing for a step that must run whole.
std::optional<CutStep> cutAlongFirstAxis(const Step& whole);

// For a step that reduces its first axis: makes it write one partial result for each of `blocks`,
// and returns the steps that combine those.
std::vector<Step> reduceInTwoStages(Program& program, Step& step, int64_t blocks);

}  // namespace opnum
