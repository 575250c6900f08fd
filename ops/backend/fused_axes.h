#pragma once

#include <vector>

#include "ops/backend/routine.h"

namespace opnum {

// Operands are numbered as in Routine::run, and steps are in bytes.
struct FusedAxis {
  int64_t size = 1;
  std::array<int64_t, kMaxFusedOperands> steps{};
};

// In the leader's order, innermost first, and merged where all operands allow. None has size 1.
std::vector<FusedAxis> fusedAxesOf(std::span<const ArrayView> operands, size_t leader);

}  // namespace opnum
