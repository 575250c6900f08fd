#pragma once

#include "opnum/graph.h"
#include "ops/program/limits.h"

namespace opnum {

class WeightStore;

// What one run of a graph carries along. Plans are made on the host, whatever the backend.
struct RunContext {
  RunContext(const Backend& where, const opnumRunOptions& given,
             const WeightStore* stored = nullptr);

  // A host's array that never changes, in the backend's memory.
  [[nodiscard]] Tensor place(const Tensor& constant);

  // A row-major copy of the backend's array, in the host's memory.
  [[nodiscard]] Tensor fetch(const ArrayView& array, DType dtype);

  const Backend& backend;
  const opnumRunOptions& options;
  const WeightStore* weights;
  Limits limits;
};

}  // namespace opnum
