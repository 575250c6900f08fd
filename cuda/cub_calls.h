// What CUB does for us. Its templates are slow to compile, so they stay in one file.
#pragma once

#include "gpu/gpu_backend.h"

namespace opnum::cuda {

void sortWithCub(const gpu::GpuBackend& device, const gpu::WordSort& sort);
void scanWithCub(const gpu::GpuBackend& device, const gpu::IntegerScan& scan);

}  // namespace opnum::cuda
