#include "graph/runtime/device_weights.h"

#include "ops/backend/transfer.h"

namespace opnum {

Tensor DeviceWeights::find(const Device& device, const Tensor& array) const {
  const std::scoped_lock lock(mutex_);
  if (stored_.empty()) {
    std::unordered_set<const std::byte*> stored;
    for (const Variable& variable : graph_.variables) stored.insert(variable.value.data());
    stored_ = std::move(stored);
  }
  const ArrayView view = array.view();
  if (view.data == nullptr || !stored_.contains(view.data)) return {};
  Tensor& copy = copies_[{device.index(), view.data}];
  if (!copy.exists()) {
    Tensor made = uploadInto(
        device, {device.allocateShared(view.endByte - view.firstByte), device.releaser()}, view);
    // Other streams will not wait for this one.
    device.synchronize();
    copy = std::move(made);
  }
  return copy;
}

}  // namespace opnum
