#pragma once

#include <atomic>

#include "ops/backend/backend.h"

namespace opnum {

class CpuBackend final : public Backend {
 public:
  // A limit of 0 follows the default.
  constexpr explicit CpuBackend(int limit = 0) : threadLimit_(limit) {}
  void setThreadLimit(int limit) { threadLimit_ = limit; }
  [[nodiscard]] int threadLimit() const { return threadLimit_; }

  [[nodiscard]] std::byte* allocate(int64_t bytes) const override;
  [[nodiscard]] Release releaser() const noexcept override;

  void transform(const ElementwiseTask& task) const override;
  void transformEach(const ElementwiseTask& task, std::span<const PerOperand<int64_t>> items,
                     bool independent) const override;
  void moveSlices(const IndexedTask& task) const override;
  void sort(const SortTask& task) const override;
  void random(const RandomTask& task) const override;
  void reduce(const ReductionTask& task) const override;
  void alongAxis(const LineTask& task) const override;
  void matmul(const MatmulTask& task) const override;
  void runAlgorithm(const AlgorithmTask& task) const override;

  [[nodiscard]] std::unique_ptr<Routine> compile(const FusedTask& task) const override;
  [[nodiscard]] std::unique_ptr<Routine> compile(const ContractionTask& task) const override;
  [[nodiscard]] std::unique_ptr<Routine> compileLayer(const LayerTask& task) const override;
  [[nodiscard]] int64_t panelColumns() const override;
  [[nodiscard]] int32_t routineCode() const override;
  void forEachBlock(int64_t count, int workers, BlockWork work) const override;
  [[nodiscard]] int workerLimit() const override;

 private:
  std::atomic<int> threadLimit_;
};

// For work that is already one thread's share, or is too small to share.
inline constexpr CpuBackend kSingleThreadBackend(1);

// How long forEachBlock expects a block to take.
inline constexpr double kNanosecondsPerBlock = 20'000;

// For a routine that the CPU compiled, which only a CpuBackend runs.
inline int threadLimitOf(const Backend& backend) {
  return static_cast<const CpuBackend&>(backend).threadLimit();
}

}  // namespace opnum
