#pragma once

#include "ops/backend/cuda_plugin.h"

namespace opnum {

// Loads libopnum_cuda.so the first time, and throws an Error that says why if it cannot.
const CudaPlugin& cudaPlugin();

// Null until that has succeeded.
const CudaPlugin* loadedCudaPlugin();

}  // namespace opnum
