// A stable merge sort, which does for OpenCL what CUB does for CUDA.
#pragma once

#include "gpu/gpu_backend.h"

namespace opnum::gpu {

// A thread writes this many neighbours of a line.
inline constexpr int64_t kMergePiece = 32;

// One pass. With a `run` of 0 it sorts each piece, and otherwise merges pairs of sorted runs.
struct MergeArguments {
  WordSort sort;
  int64_t run;
  Divisor pieces;  // of a line
};

Kernel<MergeArguments> mergeKernel(int64_t wordBytes);

void mergeSort(const GpuBackend& device, const WordSort& sort);

}  // namespace opnum::gpu
