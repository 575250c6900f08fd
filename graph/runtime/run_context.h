#pragma once

#include "compiler/pass_context.h"
#include "opnum/graph.h"
#include "ops/program/limits.h"

namespace opnum {

struct Variable;

// What one run of a graph carries along. Plans are made on the host, whatever the backend.
struct RunContext {
  RunContext(const Backend& where, const opnumRunOptions& given,
             const WeightStore* stored = nullptr);

  [[nodiscard]] PassContext forPasses() {
    return {backend, limits, weights, options.skippedPasses};
  }

  // A stored variable's value on the host, in its own shape even if it lies in panels.
  [[nodiscard]] Tensor plainValueOf(const Variable& variable) const;

  // A row-major copy of the backend's array, in the host's memory.
  [[nodiscard]] Tensor fetch(const ArrayView& array, DType dtype);

  const Backend& backend;
  const opnumRunOptions& options;
  const WeightStore* weights;
  Limits limits;
};

}  // namespace opnum
