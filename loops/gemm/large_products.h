#pragma once

#include "loops/gemm/matmul_kernel.h"
#include "ops/backend/routine.h"
#include "ops/backend/tensor.h"

namespace opnum {

// Multiplies floats or complex numbers as contractions.
class LargeProducts {
 public:
  // For products with those sizes and steps. It takes all the memory that they need.
  LargeProducts(const Backend& backend, const Product& like, DType dtype);

  void multiply(const Product& product) const;

 private:
  const Backend& backend_;
  Tensor realY_;  // for complex numbers
  std::unique_ptr<Routine> routine_;
};

}  // namespace opnum
