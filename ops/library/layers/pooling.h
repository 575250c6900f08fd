// The arithmetic of pools, whatever format they come from. x is [batch, sizes..., channels].
#pragma once

#include "ops/library/layers/windows.h"

namespace opnum {

Ref largestOfEachWindow(ProgramBuilder& program, const Ref& x, const Slides& slides);
Ref sumOfEachWindow(ProgramBuilder& program, const Ref& x, const Slides& slides);

}  // namespace opnum
