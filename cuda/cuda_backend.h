#pragma once

#include "cuda/cublas_matmul.h"
#include "cuda/runtime/stream.h"
#include "gpu/gpu_backend.h"

namespace opnum::cuda {

class CudaBackend final : public gpu::GpuBackend {
 public:
  CudaBackend(const Backend& host, int device, std::optional<void*> stream);

  [[nodiscard]] void* stream() const override { return stream_.handle(); }
  [[nodiscard]] int64_t memoryBytes() const override { return stream_.memoryBytes(); }
  [[nodiscard]] Limits limits() const override;
  void checkHolds(const ArrayView& array, std::string_view argument) const override;

  [[nodiscard]] std::byte* allocate(int64_t bytes) const override;
  [[nodiscard]] std::byte* allocateShared(int64_t bytes) const override;
  [[nodiscard]] Release releaser() const noexcept override { return release; }

  void fill(std::byte* memory, uint8_t byte, int64_t bytes) const override;
  void upload(std::byte* to, const std::byte* from, int64_t bytes) const override;
  void download(std::byte* to, const std::byte* from, int64_t bytes) const override;
  void synchronize() const override;
  void synchronizeAllStreams() const override;
  void orderStreams(void* earlier, void* later) const override;

  void sortWords(const gpu::WordSort& sort) const override;
  [[nodiscard]] ScanIntegers integerScanner() const override;
  [[nodiscard]] bool tryToMultiply(const gpu::Product& product,
                                   const PerOperand<std::byte*>& data) const override;
  [[nodiscard]] bool multipliesHalves() const override { return true; }

 protected:
  void enqueue(const gpu::Launch& launch) const override;

 private:
  Stream stream_;
  Cublas cublas_{stream_};
};

}  // namespace opnum::cuda
