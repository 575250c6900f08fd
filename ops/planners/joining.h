// Ops on any number of arrays. opnum/arrays.h says what each does.
#pragma once

#include "ops/catalogue/call.h"

namespace opnum {

Layout concatLayout(std::span<const ArrayView> inputs, int32_t axis);
void concatenate(const Backend& backend, std::span<const ArrayView> inputs, int32_t axis,
                 const ArrayView& z);

// `z` may be null.
void average(const Backend& backend, std::span<const ArrayView> arrays, const ArrayView* z,
             bool propagates);
void accumulate(const Backend& backend, std::span<const ArrayView> inputs, const ArrayView& z);

}  // namespace opnum
