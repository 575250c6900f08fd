// A sort turns keys into unsigned words, has the backend sort those, and turns them back.
#pragma once

#include "gpu/drivers/line_kernel.h"
#include "ops/backend/key_order.h"

namespace opnum::gpu {

// A word has 64 bits for keys of 64, and otherwise 32. The lines of words lie end to end.
struct SortArguments {
  Lines lines;
  std::byte* words;
  std::byte* positions;  // uint32, or null if the sort need not be stable
  Divisor length;
  Element order[2];  // a KeyOrder
};

inline constexpr TypeRule kKeyWords{kUnsigned};

struct SortKernels {
  Kernel<SortArguments> encode;  // from x
  Kernel<SortArguments> decode;  // to z: the positions if there are any, and else the keys
};

SortKernels sortKernels(DType keyType);

// z[line, i] = x[line, positions[line, i]]
Kernel<SortArguments> permuteKernel(DType dtype);

}  // namespace opnum::gpu
