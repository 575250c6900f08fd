// A device's kernels. Each is compiled when it is first used, and kept for the process.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "gpu/launch.h"
#include "opencl/runtime/hardware.h"

namespace opnum::opencl {

struct CompiledKernel {
  Owned<cl_kernel> kernel{nullptr, clReleaseKernel};
  unsigned missingFeatures = 0;  // then there is no kernel
  int64_t mostThreads = 0;
};

class KernelCache {
 public:
  KernelCache(const Hardware& hardware, cl_context context, std::string deviceName)
      : hardware_(hardware), context_(context), deviceName_(std::move(deviceName)) {}

  // Refuses a launch that needs what the device lacks. Any thread may call.
  const CompiledKernel& kernelFor(const gpu::Launch& launch);

 private:
  struct Entry {
    std::mutex compiling;
    std::optional<CompiledKernel> compiled;
  };
  using Variants = std::unordered_map<gpu::Branches::Set, Entry>;

  const CompiledKernel& variant(const void* kernel, const gpu::Branches::Set& branches);
  [[nodiscard]] bool isBetterShared(const void* kernel, const gpu::Branches::Set& branches);
  [[nodiscard]] CompiledKernel compile(const void* kernel,
                                       const gpu::Branches::Set& branches) const;

  const Hardware& hardware_;
  cl_context context_;
  std::string deviceName_;
  std::mutex mutex_;
  std::map<const void*, Variants> kernels_;
};

}  // namespace opnum::opencl
