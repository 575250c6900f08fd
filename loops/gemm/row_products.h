#pragma once

#include <memory>

#include "loops/gemm/product_shape.h"

namespace opnum {

// One row by each of some matrices. That waits for memory, so y is read as it lies, and not packed.
// Null unless the product is of that kind, and large enough. Only its sizes and steps decide.
std::unique_ptr<Routine> compileRowProducts(const ProductShape& shape);

}  // namespace opnum
