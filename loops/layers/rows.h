#pragma once

#include "loops/gemm/product_shape.h"

namespace opnum {

// The axes of x and z but their last, which have the same sizes.
inline JoinedAxes rowsOf(const ArrayView& x, const ArrayView& z) {
  JoinedAxes rows;
  for (int axis = z.rank() - 2; axis >= 0; --axis)
    rows.addOuter(
        {z.shape[axis], x.strides[axis] * sizeOf(x.dtype), 0, z.strides[axis] * sizeOf(z.dtype)});
  return rows;
}

}  // namespace opnum
