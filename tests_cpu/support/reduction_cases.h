// The reduction case list: every op x accepted dtype, over shapes that take each path. It runs on
// any Device.
#pragma once

#include "tests_cpu/support/elementwise_cases.h"

namespace opnum::test {

struct ReductionCase {
  opnumOpInfo op;
  const Type* type;
  Shape shape;
  std::vector<int32_t> dims;
  int variant;  // seeds the values and the strides, and picks a condition's mode
};

std::vector<opnumOpInfo> reductionOps();
std::vector<ReductionCase> reductionCasesOf(const opnumOpInfo& op);

Outcome runCase(Device& device, const ReductionCase& test);

}  // namespace opnum::test
