// What a file format needs in order to write the ops of standard.cpp as other ops.
#pragma once

#include "ops/library/attributes.h"

namespace opnum {

// Of opnum_tile: one count for each axis of the result.
Shape repeatsOfAllAxes(const Attributes& attributes, int rank);

}  // namespace opnum
