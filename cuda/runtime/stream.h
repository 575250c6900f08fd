#pragma once

#include <optional>

#include "cuda/drivers/kernel.h"
#include "cuda/runtime/memory.h"
#include "helpers/rounding.h"

namespace opnum::cuda {

inline int64_t powerOfTwoFor(int64_t count) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(count)));
}

struct Grid {
  int64_t blocks;
  int64_t threads = kBlockThreads;  // in each
  int64_t sharedBytes = 0;

  // At least that many threads.
  static Grid covering(uint64_t threads) {
    return {divideUp(static_cast<int64_t>(threads), kBlockThreads)};
  }
};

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

  [[nodiscard]] Memory allocate(int64_t bytes) const {
    return {allocateInOrder(*this, bytes), release};
  }
  void fill(std::byte* memory, uint8_t byte, int64_t bytes) const;

  // These return once the stream has done its work.
  void synchronize() const;
  void copy(std::byte* to, const std::byte* from, int64_t bytes, cudaMemcpyKind direction) const;
  [[nodiscard]] Memory copyOf(std::span<const std::byte> host) const;

  template <class Arguments>
  void launch(Kernel<Arguments> kernel, const Grid& grid, const Arguments& arguments) const {
    static_assert(sizeof(Arguments) <= 4096, "CUDA 12.0 passes no more to a kernel");
    if (grid.blocks > INT32_MAX)
      fail(OPNUM_UNSUPPORTED, "the work needs ", grid.blocks,
           " blocks, which is too many for a GPU");
    void* list[] = {const_cast<Arguments*>(&arguments)};
    check(cudaLaunchKernel(kernel, dim3(static_cast<unsigned>(grid.blocks)),
                           dim3(static_cast<unsigned>(grid.threads)), list,
                           static_cast<size_t>(grid.sharedBytes), handle_),
          "launching a kernel");
  }

 private:
  int device_;
  bool isOwn_;
  cudaStream_t handle_ = nullptr;
  int64_t memoryBytes_;
};

void orderStreams(cudaStream_t earlier, cudaStream_t later);

}  // namespace opnum::cuda
