#pragma once

#include <atomic>

#include "formats/nd4j/reader.h"
#include "graph/runtime/delivery.h"
#include "graph/runtime/device_weights.h"
#include "graph/runtime/schedule.h"

namespace opnum {

struct Feed {
  std::string_view name;
  ArrayView array;
};

// A loaded graph, with the schedules, plans and memory that its runs leave for later ones. Any
// number of threads may use it at once.
class Engine {
 public:
  explicit Engine(GraphFile file) : file_(std::move(file)) {}

  [[nodiscard]] const Graph& graph() const { return file_.graph; }
  [[nodiscard]] const SourceFile& source() const { return file_.source; }

  [[nodiscard]] const DeviceWeights& weights() const { return weights_; }

  // Any variable may be fed, which cuts off whatever would have computed it.
  [[nodiscard]] std::shared_ptr<const Schedule> schedule(std::span<const Feed> feeds,
                                                         std::span<const Target> targets) const;

  void run(const Backend& backend, const opnumRunOptions& options, std::span<const Feed> feeds,
           std::span<Target> targets) const;

 private:
  [[nodiscard]] int32_t find(std::string_view name, bool isInput) const;

  GraphFile file_;
  DeviceWeights weights_{file_.graph};
  BoundedCache<Schedule, 16> schedules_;
  mutable WorkspacePool workspaces_;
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
