// The calls of NVIDIA's driver and of NVML, none of which starts CUDA.

#include <algorithm>
#include <cstdlib>

#include "tests_cuda/emulator/machine.h"

using namespace emulator;

int emulator::deviceCount() {
  const char* given = std::getenv("OPNUM_EMULATOR_DEVICES");
  return given != nullptr ? static_cast<int>(std::strtol(given, nullptr, 10)) : 2;
}

#pragma GCC visibility push(default)
extern "C" {

int cuDriverGetVersion(int* version) {
  *version = deviceCount() < 0 ? 0 : CUDART_VERSION;
  return 0;
}

// A context is its device's number plus 1.
int cuCtxGetCurrent(void** context) {
  *context = reinterpret_cast<void*>(intptr_t{contextDevice} + 1);
  return 0;
}

int cuCtxSetCurrent(void* context) {
  contextDevice = static_cast<int>(reinterpret_cast<intptr_t>(context)) - 1;
  return 0;
}

int nvmlInit_v2() { return 0; }
int nvmlShutdown() { return 0; }

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = std::max(deviceCount(), 0);
  return 0;
}
}
#pragma GCC visibility pop
