#pragma once

#include <map>
#include <mutex>
#include <unordered_set>

#include "graph/ir/graph.h"
#include "ops/backend/device.h"

namespace opnum {

// Copies of a graph's stored arrays, made on each device when a run there first needs them. All its
// plans and streams share them. Any thread may call.
class DeviceWeights {
 public:
  explicit DeviceWeights(const Graph& graph) : graph_(graph) {}

  // Absent if the array is not one that the graph stores.
  [[nodiscard]] Tensor find(const Device& device, const Tensor& array) const;

 private:
  const Graph& graph_;
  mutable std::mutex mutex_;
  mutable std::unordered_set<const std::byte*> stored_;
  mutable std::map<std::pair<int32_t, const std::byte*>, Tensor> copies_;
};

}  // namespace opnum
