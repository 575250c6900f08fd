// What libopnum_cuda.so offers.
#pragma once

#include <memory>
#include <optional>

#include "opnum/devices.h"
#include "ops/backend/device.h"

namespace opnum {

struct CudaPlugin {
  // Throws an Error that says whether the driver or a device is missing.
  int32_t (*countDevices)();
  opnumDeviceInfo (*describe)(int32_t device);
  // Without a stream, it makes one of its own.
  std::unique_ptr<Device> (*open)(const Backend& host, int32_t device, std::optional<void*> stream);
  void (*freeCachedMemory)();
};

}  // namespace opnum

// Its one export. The two libraries share C++ types, so it is null for another build's `buildId`.
extern "C" OPNUM_API const opnum::CudaPlugin* opnumCudaPlugin(const char* buildId);
