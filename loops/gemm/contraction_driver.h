#pragma once

#include <memory>

#include "loops/gemm/product_shape.h"

namespace opnum {

std::unique_ptr<Routine> compileContraction(const ContractionTask& task);

// If there is a `constantY`, it owns `y`, which is then packed once.
std::unique_ptr<Routine> compileContraction(ProductShape shape, const Tensor* constantY = nullptr,
                                            std::byte* y = nullptr);

}  // namespace opnum
