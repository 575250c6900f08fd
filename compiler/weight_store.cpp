#include "compiler/weight_store.h"

#include "helpers/shared_mutexes.h"
#include "ops/backend/transfer.h"
#include "ops/planners/elementwise.h"

namespace opnum {

void WeightStore::addWeight(const Tensor& weight) {
  if (weight.data() != nullptr && weights_.insert(weight.data()).second)
    weightBytes_ += weight.view().endByte;
}

bool WeightStore::isWeight(const Tensor& array) const {
  if (weights_.contains(array.data())) return true;
  const std::scoped_lock lock(mutexFor(this));
  return plainAddresses_.contains(array.data());
}

Tensor WeightStore::rowMajorCopyOf(const Backend& host, const Tensor& weight, Sizes shape) const {
  {
    const std::scoped_lock lock(mutexFor(this));
    if (const auto found = plainValues_.find(weight.data()); found != plainValues_.end())
      return found->second;
  }
  const ArrayView panels = weight.view();
  const Tensor made = copyOf(host, panels, panels.dtype).viewedAs(Layout(panels.dtype, shape));
  const std::scoped_lock lock(mutexFor(this));
  const Tensor& kept = plainValues_.try_emplace(panels.data, made).first->second;
  plainAddresses_.insert(kept.data());
  return kept;
}

Tensor WeightStore::copyOn(const Device& device, const Tensor& array) const {
  if (!isWeight(array)) return {};
  const ArrayView view = array.view();
  const std::scoped_lock lock(uploading_);
  Tensor& copy = copies_[{device.type(), device.index(), view.data}];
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

Tensor placeConstant(const Backend& backend, const WeightStore* weights, const Tensor& constant) {
  const Device* device = backend.device();
  if (device == nullptr) return constant;
  if (Tensor shared = weights != nullptr ? weights->copyOn(*device, constant) : Tensor();
      shared.exists())
    return shared;
  const ArrayView view = constant.view();
  return uploadInto(*device, {device->allocate(view.endByte - view.firstByte), device->releaser()},
                    view);
}

}  // namespace opnum
