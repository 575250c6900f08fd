#pragma once

#include "ops/backend/backend.h"

namespace opnum {

// See opnumFillRange.
void fillRange(const Backend& backend, const void* start, const void* step, const ArrayView& z);

}  // namespace opnum
