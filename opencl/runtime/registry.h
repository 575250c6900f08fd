// What the host's side of the kernels' file registers when the library is loaded.
#pragma once

#include "opencl/runtime/spirv_module.h"

namespace opnum::opencl {

// It is unpacked when it is first asked for.
const SpirvModule& kernelModule();

// The name there of a gpu::Kernel.
const char* kernelName(const void* address);

}  // namespace opnum::opencl
