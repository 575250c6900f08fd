#include "cuda/runtime/runtime.h"

#include "helpers/error.h"

namespace opnum::cuda {

void check(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  dismiss(status);
  fail(status == cudaErrorMemoryAllocation ? OPNUM_OUT_OF_MEMORY : OPNUM_DEVICE_ERROR,
       "CUDA failed in ", action, ": ", cudaGetErrorString(status),
       status == cudaErrorNoKernelImageForDevice
           ? "; build opnum with this GPU's among OPNUM_CUDA_ARCHITECTURES"
           : "");
}

void dismiss(cudaError_t status) noexcept {
  // CUB would take a remembered error for its own.
  if (status != cudaSuccess) static_cast<void>(cudaGetLastError());
}

ScopedDevice::ScopedDevice(int device) {
  check(cudaGetDevice(&previous_), "finding the current device");
  hasChanged_ = previous_ != device;
  if (hasChanged_) check(cudaSetDevice(device), "choosing the device");
}

ScopedDevice::~ScopedDevice() {
  if (hasChanged_) dismiss(cudaSetDevice(previous_));
}

}  // namespace opnum::cuda
