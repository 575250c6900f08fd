// The devices of every platform, and what each can do.
#pragma once

#include <vector>

#include "opencl/runtime/api.h"

namespace opnum::opencl {

struct Hardware {
  explicit Hardware(cl_device_id device);

  // For messages.
  [[nodiscard]] std::string title(int32_t number) const;

  cl_device_id id;
  std::string name;
  bool isGpu;
  bool isPocl;
  int32_t major = 0;  // of OpenCL
  int32_t minor = 0;
  int64_t memoryBytes;
  int64_t mostAllocationBytes;
  int64_t blockThreads;
  int64_t sharedBytes;
  unsigned features = 0;
  std::string lacking;  // what every kernel needs, in words. Empty if the device can be used
};

// Those that can be used come first, and among them the GPUs. It throws an Error that says whether
// a platform or a device is missing.
const std::vector<Hardware>& allHardware();

}  // namespace opnum::opencl
