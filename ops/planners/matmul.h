// Plans matrix products, with NumPy's rules for batches and vectors.
#pragma once

#include "ops/catalogue/call.h"

namespace opnum {

Layout matmulLayout(const Call& call);
void executeMatmul(const Backend& backend, const Call& call, const ArrayView& z);

}  // namespace opnum
