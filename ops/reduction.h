// Plans the families that fold axes away.
#pragma once

#include "ops/call.h"

namespace opnum {

Layout reductionLayout(const Call& call);
void executeReduction(const Backend& backend, const Call& call, const ArrayView& z);

}  // namespace opnum
