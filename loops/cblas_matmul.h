#pragma once

#include "loops/matmul_kernel.h"

namespace opnum {

// It works on the calling thread alone.
using CblasKernel = void (*)(const Product& product, DType dtype);

// Null unless there is a CBLAS, and it can describe the product's dtype, sizes and steps.
CblasKernel cblasKernel(const Product& product, DType dtype);

}  // namespace opnum
