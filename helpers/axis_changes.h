// Views that add, drop, flip or move axes. Each comes down to an index or to a permutation.
#pragma once

#include <vector>

#include "helpers/views.h"

namespace opnum {

// For any opnumAxisChange but a move. There is one index for each axis of x, or of the expanded x.
std::vector<opnumIndex> indexesOfChange(Sizes shape, int32_t change, Axes axes);

// `axes` lists some axes, and then their new places. The others stay in their order.
std::vector<int32_t> orderAfterMove(int rank, Axes axes);

}  // namespace opnum
