// Products of a matrix and a vector, of floats or complex numbers.
#pragma once

#include "loops/gemm/matmul_kernel.h"

namespace opnum {

class VectorMultiplier {
 public:
  // For products with the prototype's sizes and steps.
  VectorMultiplier(const VectorProduct& prototype, DType dtype);

  // False if no kernel suits the steps.
  explicit operator bool() const { return kernel_ != nullptr; }

  [[nodiscard]] int64_t scratchBytes() const { return scratchBytes_; }

  void multiply(const VectorProduct& product, std::byte* scratch) const;

 private:
  DType dtype_;
  bool hasRows_;
  VectorProductKernels::Kernel kernel_ = nullptr;
  int64_t scratchBytes_ = kMatmulScratchBytes;
};

}  // namespace opnum
