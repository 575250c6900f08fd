#pragma once

#include <cstdint>

namespace opnum::opencl {

// What only some kernels need, and only some devices have. A set of them is an `unsigned`.
enum Feature : uint8_t {
  kFloat64 = 1,
  kRoundedDivision = 2,  // of float32, and its square root
  kAtomics64 = 4,
};

}  // namespace opnum::opencl
