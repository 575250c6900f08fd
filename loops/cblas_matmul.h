#pragma once

#include "loops/matmul_kernel.h"

namespace opnum {

// Whether CBLAS can describe the product: its dtype, its sizes and its steps.
bool suitsCblas(const Product& product, DType dtype);

// On the calling thread alone.
void multiplyWithCblas(const Product& product, DType dtype);

}  // namespace opnum
