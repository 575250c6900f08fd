#include <algorithm>

#include "compiler/passes/passes.h"

namespace opnum {

void removeDeadSteps(Program& program) {
  std::vector<bool> isRead(program.buffers.size());
  std::vector<bool> isDead(program.steps.size());
  const auto isNeeded = [&](const Ref& output) {
    return isRead[output.buffer] || program.is(output, Buffer::Kind::kOutput);
  };
  for (size_t index = program.steps.size(); index-- > 0;) {
    const Step& step = program.steps[index];
    isDead[index] = !step.onlyChecks() && std::ranges::none_of(step.outputs, isNeeded);
    if (isDead[index]) continue;
    for (const Ref& input : step.inputs) isRead[input.buffer] = true;
  }
  eraseSteps(program, isDead);
}

}  // namespace opnum
