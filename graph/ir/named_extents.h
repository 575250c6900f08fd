#pragma once

#include "graph/ir/builder.h"

namespace opnum {

// Works out how the sizes of a named op's results, from `first` on, follow those of its inputs.
void inferNamedExtents(GraphBuilder& builder, int32_t first);

}  // namespace opnum
