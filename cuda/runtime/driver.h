// What only NVIDIA's driver can do, and CUDA's runtime cannot.
#pragma once

#include <optional>

namespace opnum::cuda {

// It is 0 if there is no driver. Neither of these starts CUDA, which a forked child could then not
// use. The count is unknown if only CUDA itself can tell it.
int driverVersion();
std::optional<int> visibleDeviceCount();

// This thread's CUcontext, which may be null.
void* currentContext() noexcept;
void setCurrentContext(void* context) noexcept;

}  // namespace opnum::cuda
