// The library's one export.

#include <cstring>

#include "opencl/opencl_backend.h"
#include "ops/backend/device_plugin.h"

namespace opnum::opencl {
namespace {

std::string whyUnusable(int32_t device) {
  if (device >= std::ssize(allHardware())) return {};
  const Hardware& hardware = allHardware()[device];
  return concat(hardware.title(device), " cannot be used, since it lacks ", hardware.lacking);
}

int32_t countDevices() {
  const auto count = std::ranges::count(allHardware(), "", &Hardware::lacking);
  if (count == 0) fail(OPNUM_DEVICE_ERROR, whyUnusable(0));
  return static_cast<int32_t>(count);
}

opnumDeviceInfo describe(int32_t device) {
  const Hardware& hardware = allHardware()[device];
  opnumDeviceInfo info{{}, hardware.major, hardware.minor, hardware.memoryBytes};
  hardware.name.copy(info.name, sizeof(info.name) - 1);
  return info;
}

// No entry point gives it a stream.
std::unique_ptr<Device> open(const Backend& host, int32_t device, std::optional<void*> /*stream*/) {
  return std::make_unique<OpenclBackend>(host, device);
}

constexpr DevicePlugin kPlugin{OPNUM_DEVICE_OPENCL, countDevices, whyUnusable, describe, open,
                               Queue::trimPools};

}  // namespace
}  // namespace opnum::opencl

const opnum::DevicePlugin* opnumDevicePlugin(const char* buildId) {
  return std::strcmp(buildId, OPNUM_BUILD_ID) == 0 ? &opnum::opencl::kPlugin : nullptr;
}
