#pragma once

#include "loops/elementwise/copy.h"
#include "loops/elementwise/kernel.h"

namespace opnum {

// Moves a grid between an array, of any dtype and steps, and a panel of the compute type with
// contiguous rows. Both take a `spare` buffer with room for rows x columns of the array's dtype.
class Staging {
 public:
  static Staging forInput(DType stored, DType compute) {
    return {stored, compute, stored, compute};
  }
  static Staging forOutput(DType stored, DType compute) {
    return {stored, compute, compute, stored};
  }

  // Whether a kernel can work on the array itself.
  [[nodiscard]] bool isDirect(int64_t columnStep) const {
    return !cast_ && columnStep == storedSize_;
  }

  void read(std::byte* panel, int64_t pitch, Grid from, int64_t rows, int64_t columns,
            std::byte* spare) const;
  void write(Grid to, std::byte* panel, int64_t pitch, int64_t rows, int64_t columns,
             std::byte* spare) const;

 private:
  Staging(DType stored, DType compute, DType from, DType to)
      : cast_(from == to ? Kernel{} : castKernel(from, to)),
        copy_(gridCopyFor(sizeOf(stored))),
        storedSize_(sizeOf(stored)),
        computeSize_(sizeOf(compute)) {}

  void castRows(Grid to, Grid from, int64_t rows, int64_t columns) const;

  Kernel cast_;
  GridCopy copy_;
  int64_t storedSize_;
  int64_t computeSize_;
};

}  // namespace opnum
