// Moving and sorting the sub-arrays that span some axes. opnum/arrays.h says what each does.
#pragma once

#include "ops/catalogue/call.h"

namespace opnum {

void pullRows(const Backend& backend, const ArrayView& x, const ArrayView& z,
              std::span<const int64_t> indexes, Axes dims);
void scatterUpdate(const Backend& backend, int code, const ArrayView& x, const ArrayView& y,
                   std::span<const int64_t> indexes, Axes dims);
void shuffle(const Backend& backend, std::span<const ArrayView> arrays,
             std::span<const int64_t> map, Axes dims);

// `values` may be null.
void sortSubArrays(const Backend& backend, const ArrayView& keys, const ArrayView* values,
                   Axes dims, bool isDescending);

}  // namespace opnum
