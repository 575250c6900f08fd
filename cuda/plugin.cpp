// The library's one export.

#include <cstring>

#include "cuda/cuda_backend.h"
#include "cuda/runtime/driver.h"
#include "ops/backend/device_plugin.h"

namespace opnum::cuda {
namespace {

std::string versionText(int version) { return concat(version / 1000, ".", version % 1000 / 10); }

int countByStartingCuda() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  status == cudaErrorNoDevice ? dismiss(status) : check(status, "counting the devices");
  return status == cudaSuccess ? count : 0;
}

int32_t countDevices() {
  const int driver = driverVersion();
  if (driver == 0) fail(OPNUM_DEVICE_ERROR, "there is no NVIDIA driver on this machine");
  if (driver / 1000 < CUDART_VERSION / 1000) {
    fail(OPNUM_DEVICE_ERROR, "the NVIDIA driver is for CUDA ", versionText(driver),
         ", but opnum was built with CUDA ", versionText(CUDART_VERSION));
  }
  const std::optional<int> visible = visibleDeviceCount();
  const int count = visible ? *visible : countByStartingCuda();
  if (count == 0) fail(OPNUM_DEVICE_ERROR, "the NVIDIA driver finds no CUDA device");
  return count;
}

std::string whyUnusable(int32_t /*device*/) { return {}; }

opnumDeviceInfo describe(int32_t device) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "describing the device");
  opnumDeviceInfo info{
      {}, properties.major, properties.minor, static_cast<int64_t>(properties.totalGlobalMem)};
  static_assert(sizeof(info.name) == sizeof(properties.name));
  std::memcpy(info.name, properties.name, sizeof(info.name) - 1);
  return info;
}

std::unique_ptr<Device> open(const Backend& host, int32_t device, std::optional<void*> stream) {
  return std::make_unique<CudaBackend>(host, device, stream);
}

constexpr DevicePlugin kPlugin{OPNUM_DEVICE_CUDA, countDevices, whyUnusable,
                               describe,          open,         trimPools};

}  // namespace
}  // namespace opnum::cuda

const opnum::DevicePlugin* opnumDevicePlugin(const char* buildId) {
  return std::strcmp(buildId, OPNUM_BUILD_ID) == 0 ? &opnum::cuda::kPlugin : nullptr;
}
