#pragma once

#include <optional>

#include "cuda/runtime/memory.h"

namespace opnum::cuda {

// A CUDA stream. Its methods need its device to be current.
class Stream {
 public:
  // Without `given`, it makes one of its own.
  Stream(int device, std::optional<void*> given);
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  [[nodiscard]] int device() const { return device_; }
  [[nodiscard]] cudaStream_t handle() const { return handle_; }
  [[nodiscard]] int64_t memoryBytes() const { return memoryBytes_; }

  // These return once the stream has done its work.
  void synchronize() const;
  void copy(std::byte* to, const std::byte* from, int64_t bytes, cudaMemcpyKind direction) const;

 private:
  int device_;
  bool isOwn_;
  cudaStream_t handle_ = nullptr;
  int64_t memoryBytes_;
};

void orderStreams(cudaStream_t earlier, cudaStream_t later);

}  // namespace opnum::cuda
