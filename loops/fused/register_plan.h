// Where each of a formula's values is while generated code runs.
#pragma once

#include "loops/fused/formula.h"

namespace opnum {

// The code works on several vectors at once, since one would wait for its own results. So a value
// takes that many registers in a row, but an invariant only one.
struct RegisterPlan {
  static constexpr int kInMemory = -1;

  // Without `maskRegisters`, masks are vectors.
  RegisterPlan(const Formula& formula, int vectorRegisters, int maskRegisters);

  std::vector<Formula::Id> order;  // of the terms that are needed, with the stores last
  std::vector<int> homes;          // each term's first register
  int vectors = 0;                 // 0 if there are too many masks at once
};

}  // namespace opnum
