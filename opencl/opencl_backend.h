#pragma once

#include "gpu/gpu_backend.h"
#include "opencl/runtime/queue.h"

namespace opnum::opencl {

class OpenclBackend final : public gpu::GpuBackend {
 public:
  OpenclBackend(const Backend& host, int32_t device);
  ~OpenclBackend() override;
  OpenclBackend(const OpenclBackend&) = delete;
  OpenclBackend& operator=(const OpenclBackend&) = delete;

  [[nodiscard]] void* stream() const override { return queue_.handle(); }
  [[nodiscard]] int64_t memoryBytes() const override { return queue_.hardware().memoryBytes; }
  [[nodiscard]] Limits limits() const override;
  void checkHolds(const ArrayView& array, std::string_view argument) const override;

  [[nodiscard]] std::byte* allocate(int64_t bytes) const override;
  [[nodiscard]] std::byte* allocateShared(int64_t bytes) const override { return allocate(bytes); }
  [[nodiscard]] Release releaser() const noexcept override { return Queue::release; }

  void fill(std::byte* memory, uint8_t byte, int64_t bytes) const override;
  void upload(std::byte* to, const std::byte* from, int64_t bytes) const override;
  void download(std::byte* to, const std::byte* from, int64_t bytes) const override;
  void synchronize() const override { queue_.synchronize(); }
  void synchronizeAllStreams() const override { queue_.synchronize(); }
  void orderStreams(void* earlier, void* later) const override;

  void sortWords(const gpu::WordSort& sort) const override;

 protected:
  void enqueue(const gpu::Launch& launch) const override { queue_.launch(launch); }

 private:
  Queue& queue_;
};

}  // namespace opnum::opencl
