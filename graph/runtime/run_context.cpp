#include "graph/runtime/run_context.h"

#include "compiler/weight_store.h"
#include "graph/ir/graph.h"
#include "ops/backend/transfer.h"

namespace opnum {

RunContext::RunContext(const Backend& where, const opnumRunOptions& given,
                       const WeightStore* stored)
    : backend(where),
      options(given),
      weights(stored),
      limits(given, where.device() != nullptr ? where.device()->memoryBytes() : 0) {}

Tensor RunContext::plainValueOf(const Variable& variable) const {
  if (variable.panelAxis < 0) return variable.value;
  return weights->rowMajorCopyOf(backend.host(), variable.value, variable.shape.value_or(Shape()));
}

Tensor RunContext::fetch(const ArrayView& array, DType dtype) {
  Tensor copy = limits.allocate(backend.host(), Layout(dtype, array.shape));
  transfer(backend, array, backend.host(), copy.view());
  return copy;
}

}  // namespace opnum
