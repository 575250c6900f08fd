// What libopnum_cuda.so and libopnum_opencl.so each offer.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "ops/backend/device.h"

namespace opnum {

struct DevicePlugin {
  opnumDeviceType type;
  // Throws an Error that says whether the driver or a device is missing.
  int32_t (*countDevices)();
  // Why a number from the count on names a device that cannot be used. Empty if it names none.
  std::string (*whyUnusable)(int32_t device);
  opnumDeviceInfo (*describe)(int32_t device);
  // Without a stream, it chooses one.
  std::unique_ptr<Device> (*open)(const Backend& host, int32_t device, std::optional<void*> stream);
  void (*freeCachedMemory)();
};

}  // namespace opnum

// The one export. The libraries share C++ types, so it is null for another build's `buildId`.
extern "C" OPNUM_API const opnum::DevicePlugin* opnumDevicePlugin(const char* buildId);
