#pragma once

#include "opnum/graph.h"
#include "ops/program/limits.h"

namespace opnum {

// What one run of a graph carries along.
struct RunContext {
  RunContext(const Backend& device, const opnumRunOptions& given)
      : backend(device), options(given), limits(given.maxBytes, given.shouldStop, given.user) {}

  const Backend& backend;
  const opnumRunOptions& options;
  Limits limits;
};

}  // namespace opnum
