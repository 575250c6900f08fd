#include "cuda/runtime/driver.h"

#include <dlfcn.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <set>
#include <string_view>

#include "helpers/lasting.h"

// The emulator stands in for both.
#ifndef OPNUM_DRIVER_LIBRARY
#define OPNUM_DRIVER_LIBRARY "libcuda.so.1"
#define OPNUM_NVML_LIBRARY "libnvidia-ml.so.1"
#endif

namespace opnum::cuda {
namespace {

// They come with the driver, so they are not linked: a machine without one can still be told so.
template <class... Arguments>
class DriverFunction {
 public:
  DriverFunction(const char* library, const char* name) {
    if (void* handle = dlopen(library, RTLD_NOW | RTLD_LOCAL))
      function_ = reinterpret_cast<decltype(function_)>(dlsym(handle, name));
  }

  [[nodiscard]] bool succeeds(Arguments... arguments) const {
    return function_ != nullptr && function_(arguments...) == 0;
  }

 private:
  int (*function_)(Arguments...) = nullptr;
};

struct Driver {
  DriverFunction<int*> getVersion{OPNUM_DRIVER_LIBRARY, "cuDriverGetVersion"};
  DriverFunction<void**> getContext{OPNUM_DRIVER_LIBRARY, "cuCtxGetCurrent"};
  DriverFunction<void*> setContext{OPNUM_DRIVER_LIBRARY, "cuCtxSetCurrent"};
};

const Driver& driver() {
  return lastingObject([] { return Driver(); });
}

std::optional<int> installedDeviceCount() {
  if (!DriverFunction<>(OPNUM_NVML_LIBRARY, "nvmlInit_v2").succeeds()) return {};
  unsigned count = 0;
  const bool isKnown =
      DriverFunction<unsigned*>(OPNUM_NVML_LIBRARY, "nvmlDeviceGetCount_v2").succeeds(&count);
  static_cast<void>(DriverFunction<>(OPNUM_NVML_LIBRARY, "nvmlShutdown").succeeds());
  return isKnown ? std::optional(static_cast<int>(count)) : std::nullopt;
}

}  // namespace

int driverVersion() {
  int version = 0;
  return driver().getVersion.succeeds(&version) ? version : 0;
}

// CUDA_VISIBLE_DEVICES lists devices, up to the first that does not exist. Lists of anything but
// different numbers, such as UUIDs, are left to CUDA.
std::optional<int> visibleDeviceCount() {
  const std::optional<int> installed = lastingObject([] { return installedDeviceCount(); });
  const char* chosen = std::getenv("CUDA_VISIBLE_DEVICES");
  if (!installed || chosen == nullptr) return installed;
  std::set<int> listed;
  for (std::string_view rest = chosen; !rest.empty();) {
    const std::string_view item = rest.substr(0, rest.find(','));
    int number = 0;
    const auto [end, error] = std::from_chars(item.begin(), item.end(), number);
    if (error != std::errc() || end != item.end()) return {};
    if (number < 0 || number >= *installed) break;
    if (!listed.insert(number).second) return {};
    rest.remove_prefix(std::min(item.size() + 1, rest.size()));
  }
  return static_cast<int>(listed.size());
}

void* currentContext() noexcept {
  void* context = nullptr;
  return driver().getContext.succeeds(&context) ? context : nullptr;
}

void setCurrentContext(void* context) noexcept {
  static_cast<void>(driver().setContext.succeeds(context));
}

}  // namespace opnum::cuda
