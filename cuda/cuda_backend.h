#pragma once

#include "cuda/drivers/cublas_matmul.h"
#include "cuda/runtime/stream.h"
#include "ops/backend/device.h"

namespace opnum::cuda {

class CudaBackend final : public Device {
 public:
  CudaBackend(const Backend& host, int device, std::optional<void*> stream);

  // Only a CudaBackend is given its routines.
  static const CudaBackend& of(const Backend& backend) {
    return static_cast<const CudaBackend&>(backend);
  }
  [[nodiscard]] const Stream& queue() const { return stream_; }
  [[nodiscard]] const Cublas& cublas() const { return cublas_; }

  [[nodiscard]] int32_t index() const override { return stream_.device(); }
  [[nodiscard]] void* stream() const override { return stream_.handle(); }
  [[nodiscard]] int64_t memoryBytes() const override { return stream_.memoryBytes(); }
  void checkHolds(const ArrayView& array, std::string_view argument) const override;

  [[nodiscard]] std::byte* allocate(int64_t bytes) const override;
  [[nodiscard]] std::byte* allocateShared(int64_t bytes) const override;
  [[nodiscard]] Release releaser() const noexcept override { return release; }

  void upload(std::byte* to, const std::byte* from, int64_t bytes) const override;
  void download(std::byte* to, const std::byte* from, int64_t bytes) const override;
  void synchronize() const override;
  void synchronizeAllStreams() const override;
  void orderStreams(void* earlier, void* later) const override;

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
  [[nodiscard]] int32_t routineCode() const override { return routineCode_; }
  void forEachBlock(int64_t count, int workers, BlockWork work) const override;
  [[nodiscard]] int workerLimit() const override { return 1; }

 private:
  Stream stream_;
  Cublas cublas_{stream_};
  int32_t routineCode_;
};

}  // namespace opnum::cuda
