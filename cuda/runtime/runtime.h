// CUDA's errors, and its current device.
#pragma once

#include <cuda_runtime.h>

#include <string_view>

namespace opnum::cuda {

// Throws an Error that names `action`. Unless CUDA counts the failure as fatal, later calls work.
void check(cudaError_t status, std::string_view action);

// For a release, which has nobody to tell. A fatal failure meets the next checked call again.
void dismiss(cudaError_t status) noexcept;

inline void synchronizeDevice() { check(cudaDeviceSynchronize(), "the work on the device"); }

// While it lives, this thread's CUDA calls go to that device. Then the host program's context
// comes back, or none: cudaSetDevice would make one on a device that the program has never used.
class ScopedDevice {
 public:
  explicit ScopedDevice(int device);
  ~ScopedDevice();
  ScopedDevice(const ScopedDevice&) = delete;
  ScopedDevice& operator=(const ScopedDevice&) = delete;

 private:
  void* previous_;
};

}  // namespace opnum::cuda
