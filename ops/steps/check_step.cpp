// Assertions.

#include "ops/backend/transfer.h"
#include "ops/program/builder.h"

namespace opnum {

void ProgramBuilder::check(const Ref& condition, opnumStatus status, const char* message) {
  const Ref holds =
      condition.length() == 1 ? cast(condition, DType::BOOL) : reduce("all", condition, {});
  emit({CheckStep(status, message), {holds}, {}}, true);
}

std::string CheckStep::summary(const Step& /*step*/) { return "assert"; }

void CheckStep::run(const Backend& backend, BoundOperands operands, uint64_t /*seed*/) const {
  if (!isTrue(backend, operands[0])) fail(status, message);
}

bool CheckStep::onlyChecks(const Step& /*step*/) { return true; }

}  // namespace opnum
