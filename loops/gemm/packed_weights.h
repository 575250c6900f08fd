// The right-hand matrix of a contraction, in the order in which the kernel reads it.
#pragma once

#include <memory>

#include "loops/elementwise/copy.h"
#include "loops/gemm/contraction_kernel.h"
#include "ops/backend/tensor.h"

namespace opnum {

struct Packing {
  ContractionKernel kernel;
  VectorColumns vectors;
  int64_t elementSize;

  [[nodiscard]] int64_t rowStep() const { return kernel.panelVectors * kernel.lanes * elementSize; }
  [[nodiscard]] int64_t bytes(int64_t depth, int64_t vectorCount) const;

  // Vectors [first, end) of `depth` rows. `y` starts at column 0.
  void pack(std::byte* to, Grid y, int64_t depth, int64_t first, int64_t end) const;
};

// All of a constant y, which `owner` keeps alive. Every plan that uses it shares one copy. Null
// if too many parts of `owner` are packed already.
std::shared_ptr<const std::byte> packOnce(const Packing& packing, Grid y, int64_t depth,
                                          const Tensor& owner);

}  // namespace opnum
