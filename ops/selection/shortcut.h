// Indexing of small arrays on the host, by one mask or one list, with none of the planning that
// would be most of its time. These give nothing or false for any other case, bad input included.
#pragma once

#include <optional>

#include "ops/backend/owned_array.h"

namespace opnum {

std::optional<OwnedArray> trySelect(const Backend& backend, const ArrayView& x,
                                    const ArrayView& index);

// `values` is one element.
bool tryAssignByMask(const Backend& backend, const ArrayView& z, const ArrayView& mask,
                     const ArrayView& values);

std::optional<OwnedArray> tryNonzero(const Backend& backend, const ArrayView& mask);

}  // namespace opnum
