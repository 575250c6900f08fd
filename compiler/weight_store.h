#pragma once

#include <array>
#include <map>
#include <mutex>
#include <unordered_set>

#include "ops/backend/device.h"
#include "ops/backend/tensor.h"

namespace opnum {

// The forms of a graph's weights that all its plans share: copies on devices, and arrays that were
// computed from them. Once the weights are added, any thread may call.
class WeightStore {
 public:
  // A 128-bit hash of how an array was computed, and from what.
  using Derivation = std::array<uint64_t, 2>;

  // The caller keeps it alive. One without elements is ignored.
  void addWeight(const Tensor& weight);

  [[nodiscard]] bool isWeight(const Tensor& array) const;
  [[nodiscard]] int64_t weightBytes() const { return weightBytes_; }

  // A row-major copy, in that shape, of a weight that is stored in panels. The copy is kept.
  [[nodiscard]] Tensor rowMajorCopyOf(const Backend& host, const Tensor& weight, Sizes shape) const;

  // Made when a run there first needs it. Absent if the array is no weight.
  [[nodiscard]] Tensor copyOn(const Device& device, const Tensor& array) const;

  // A derived array lasts as long as some plan holds it. Null if none does.
  [[nodiscard]] std::shared_ptr<std::byte> findDerived(const Derivation& derivation) const;
  void addDerived(const Derivation& derivation, const std::shared_ptr<std::byte>& memory) const;

 private:
  std::unordered_set<const std::byte*> weights_;
  int64_t weightBytes_ = 0;
  mutable std::map<const std::byte*, Tensor> plainValues_;  // by the address of their panels
  mutable std::unordered_set<const std::byte*> plainAddresses_;
  mutable std::mutex uploading_;
  mutable std::map<std::tuple<opnumDeviceType, int32_t, const std::byte*>, Tensor> copies_;
  mutable std::map<Derivation, std::weak_ptr<std::byte>> derived_;
  mutable size_t liveAtLastSweep_ = 0;
};

// A constant of the host, in the backend's memory. `weights` may be null.
Tensor placeConstant(const Backend& backend, const WeightStore* weights, const Tensor& constant);

}  // namespace opnum
