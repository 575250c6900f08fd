#include "graph/runtime/weight_store.h"

#include "helpers/shared_mutexes.h"
#include "ops/backend/transfer.h"

namespace opnum {

WeightStore::WeightStore(const Graph& graph) {
  for (const Variable& variable : graph.variables) {
    if (variable.value.data() != nullptr && weights_.insert(variable.value.data()).second)
      weightBytes_ += variable.value.view().endByte;
  }
}

Tensor WeightStore::copyOn(const Device& device, const Tensor& array) const {
  if (!isWeight(array)) return {};
  const ArrayView view = array.view();
  const std::scoped_lock lock(uploading_);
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

std::shared_ptr<std::byte> WeightStore::findDerived(const Derivation& derivation) const {
  const std::scoped_lock lock(mutexFor(this));
  const auto found = derived_.find(derivation);
  return found != derived_.end() ? found->second.lock() : nullptr;
}

void WeightStore::addDerived(const Derivation& derivation,
                             const std::shared_ptr<std::byte>& memory) const {
  const std::scoped_lock lock(mutexFor(this));
  derived_[derivation] = memory;
  if (derived_.size() <= 2 * liveAtLastSweep_) return;
  std::erase_if(derived_, [](const auto& entry) { return entry.second.expired(); });
  liveAtLastSweep_ = derived_.size();
}

}  // namespace opnum
