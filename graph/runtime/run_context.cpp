#include "graph/runtime/run_context.h"

#include "graph/runtime/weight_store.h"
#include "ops/backend/transfer.h"

namespace opnum {

RunContext::RunContext(const Backend& where, const opnumRunOptions& given,
                       const WeightStore* stored)
    : backend(where),
      options(given),
      weights(stored),
      limits(given, where.device() != nullptr ? where.device()->memoryBytes() : 0) {}

Tensor RunContext::place(const Tensor& constant) {
  const Device* device = backend.device();
  if (device == nullptr) return constant;
  if (Tensor shared = weights != nullptr ? weights->copyOn(*device, constant) : Tensor();
      shared.exists())
    return shared;
  const ArrayView view = constant.view();
  return uploadInto(*device, {device->allocate(view.endByte - view.firstByte), device->releaser()},
                    view);
}

Tensor RunContext::fetch(const ArrayView& array, DType dtype) {
  Tensor copy = limits.allocate(backend.host(), Layout(dtype, array.shape));
  transfer(backend, array, backend.host(), copy.view());
  return copy;
}

}  // namespace opnum
