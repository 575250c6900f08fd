#pragma once

#include "ops/program/limits.h"

namespace opnum {

class WeightStore;

// What the passes need to know of the run that a program is planned for.
struct PassContext {
  const Backend& backend;
  Limits& limits;
  const WeightStore* weights;  // null for an op outside any graph
  int32_t skippedPasses;       // a set of opnumPass
};

}  // namespace opnum
