#pragma once

#include "ops/backend/owned_array.h"
#include "ops/selection/eager.h"

namespace opnum {

// int64 [count]: where the elements that are not 0 lie, counted row-major.
Tensor positionsOfNonzero(const Eager& eager, const Tensor& x);

// Turns those into z, which is int64 [rank, count] and row-major.
void writeCoordinates(const Eager& eager, Tensor positions, Sizes shape, const ArrayView& z);

OwnedArray nonzero(const Eager& eager, const Tensor& x);
OwnedArray searchSorted(const Eager& eager, const Tensor& sorted, const Tensor& values,
                        bool isRight);
OwnedArray repeatSlices(const Eager& eager, const Tensor& x, const Tensor& counts, int32_t axis);

}  // namespace opnum
