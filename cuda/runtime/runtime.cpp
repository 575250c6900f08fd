#include "cuda/runtime/runtime.h"

#include "cuda/runtime/driver.h"
#include "helpers/error.h"

namespace opnum::cuda {
namespace {

const char* adviceOn(cudaError_t status) {
  if (status == cudaErrorNoKernelImageForDevice)
    return "; build opnum with this GPU's among OPNUM_CUDA_ARCHITECTURES";
  if (status == cudaErrorInitializationError)
    return "; a process cannot use CUDA if it was forked from one that had, so spawn it instead";
  return "";
}

}  // namespace

void check(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  dismiss(status);
  fail(status == cudaErrorMemoryAllocation ? OPNUM_OUT_OF_MEMORY : OPNUM_DEVICE_ERROR,
       "CUDA failed in ", action, ": ", cudaGetErrorString(status), adviceOn(status));
}

void dismiss(cudaError_t status) noexcept {
  // CUB would take a remembered error for its own.
  if (status != cudaSuccess) static_cast<void>(cudaGetLastError());
}

ScopedDevice::ScopedDevice(int device) : previous_(currentContext()) {
  check(cudaSetDevice(device), "choosing the device");
}

ScopedDevice::~ScopedDevice() { setCurrentContext(previous_); }

}  // namespace opnum::cuda
