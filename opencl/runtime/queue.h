// A device's one in-order queue, with its memory and kernels. Every context on the device shares
// it, and it lives as long as the process. Any thread may call.
#pragma once

#include <set>

#include "opencl/runtime/kernel_cache.h"
#include "opencl/runtime/memory_pool.h"

namespace opnum::opencl {

class Queue {
 public:
  // Opens it the first time.
  static Queue& of(int32_t device);

  // Of whichever device has that memory. It leaves others' memory alone.
  static void release(std::byte* memory) noexcept;
  static void trimPools();

  [[nodiscard]] const Hardware& hardware() const { return hardware_; }

  // These refuse a forked child.
  [[nodiscard]] cl_command_queue handle() const;
  [[nodiscard]] MemoryPool& pool();
  void launch(const gpu::Launch& launch);
  void synchronize() const;

 private:
  Queue(const Hardware& hardware, std::string name);

  static void finishAll() noexcept;
  void limitBacklog();

  const Hardware& hardware_;
  std::string name_;
  Owned<cl_context> context_;
  Owned<cl_command_queue> handle_;
  MemoryPool pool_;
  KernelCache kernels_;

  std::mutex launching_;  // a cl_kernel holds its arguments until it is queued
  std::set<std::pair<cl_kernel, int64_t>> blockSizesRun_;
  uint64_t launchCount_ = 0;
  Owned<cl_event> milestone_{nullptr, clReleaseEvent};
};

// What `later` is given from now on waits for what `earlier` has been given so far.
void orderQueues(cl_command_queue earlier, cl_command_queue later);

}  // namespace opnum::opencl
