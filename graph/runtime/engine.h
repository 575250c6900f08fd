#pragma once

#include <atomic>

#include "compiler/weight_store.h"
#include "graph/runtime/delivery.h"
#include "graph/runtime/schedule.h"

namespace opnum {

struct Feed {
  std::string_view name;
  ArrayView array;

  // Of strings, as in PackedStrings. `array` then has the layout of their codes, and no data.
  std::span<const int64_t> offsets = {};
  const char* bytes = nullptr;

  [[nodiscard]] bool holdsStrings() const { return !offsets.empty(); }
};

// A loaded graph, with the schedules and plans that its runs leave for later ones. Any
// number of threads may use it at once.
class Engine {
 public:
  explicit Engine(Graph graph) : graph_(std::move(graph)) {
    for (const Variable& variable : graph_.variables) weights_.addWeight(variable.value);
  }

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const WeightStore& weights() const { return weights_; }

  // Any variable may be fed, which cuts off whatever would have computed it.
  [[nodiscard]] std::shared_ptr<const Schedule> schedule(std::span<const Feed> feeds,
                                                         std::span<const Target> targets) const;

  void run(const Backend& backend, const opnumRunOptions& options, std::span<const Feed> feeds,
           std::span<Target> targets) const;

 private:
  [[nodiscard]] int32_t find(std::string_view name, bool isInput) const;

  Graph graph_;
  WeightStore weights_;
  BoundedCache<Schedule, 16> schedules_;
};

// A run for inputs of fixed layouts, with its own memory. One thread at a time may use it.
class PreparedRun {
 public:
  PreparedRun(std::shared_ptr<const Engine> engine, const Backend& backend,
              const opnumRunOptions& options, std::span<const Feed> feeds,
              std::span<const Target> targets);

  // Null if the plan depends on the inputs' values.
  [[nodiscard]] const Plan* plan() const { return plan_.get(); }
  [[nodiscard]] const int64_t* outputShapeInfo(size_t output) const {
    return plan_ ? outputs_[output].shapeInfo() : nullptr;
  }
  [[nodiscard]] size_t inputCount() const { return inputs_.size(); }
  [[nodiscard]] size_t outputCount() const { return targets_.size(); }

  void run(std::span<const void* const> inputs, std::span<const opnumArray> outputs, uint64_t seed);

 private:
  std::shared_ptr<const Engine> engine_;
  const Backend& backend_;
  opnumRunOptions options_;
  std::shared_ptr<const Schedule> schedule_;
  std::shared_ptr<const Plan> plan_;
  std::vector<Layout> inputLayouts_;
  std::vector<ArrayView> inputs_;
  std::vector<Tensor> outputs_;  // without data
  std::vector<Target> targets_;
  Workspace workspace_;
  Addresses addresses_;
  std::atomic_flag isRunning_;
};

}  // namespace opnum
