// Plans the transform, scalar, pairwise, broadcast and ternary families.
#pragma once

#include "ops/catalogue/call.h"

namespace opnum {

Layout elementwiseLayout(const Call& call);
void executeElementwise(const Backend& backend, const Call& call, const ArrayView& z);

// Casts and broadcasts.
void assign(const Backend& backend, const ArrayView& from, const ArrayView& to);

void fill(const Backend& backend, const ArrayView& z, const Value& value);

// Keeps x's order of axes, and copies each element once however often broadcasting repeats it.
Tensor snapshot(const Backend& backend, const ArrayView& x, DType dtype);

// Dense and row-major.
Tensor copyOf(const Backend& backend, const ArrayView& x, DType dtype);

// Refuses an output in which two elements share an address.
void checkOutputLayout(const ArrayView& z);

}  // namespace opnum
