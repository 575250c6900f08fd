#pragma once

#include <atomic>

#include "ops/backend.h"

namespace opnum {

class CpuBackend final : public Backend {
 public:
  // A limit of 0 follows the default.
  void setThreadLimit(int limit) { threadLimit_ = limit; }

  [[nodiscard]] std::byte* allocate(int64_t bytes) const override;
  [[nodiscard]] Release releaser() const noexcept override;

  void transform(const ElementwiseTask& task) const override;
  void transformEach(const ElementwiseTask& task, std::span<const PerOperand<int64_t>> items,
                     bool independent) const override;
  void sort(const SortTask& task) const override;
  void random(const RandomTask& task) const override;
  void reduce(const ReductionTask& task) const override;
  void alongAxis(const LineTask& task) const override;
  void matmul(const MatmulTask& task) const override;

 private:
  std::atomic<int> threadLimit_{0};
};

}  // namespace opnum
