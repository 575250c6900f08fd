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
    // A gather of empty slices still checks its indexes.
    const bool onlyChecks = step.as<CheckStep>() != nullptr ||
                            (step.as<IndexedStep>() != nullptr && step.outputs[0].length() == 0);
    isDead[index] = !onlyChecks && std::ranges::none_of(step.outputs, isNeeded);
    if (isDead[index]) continue;
    for (const Ref& input : step.inputs) isRead[input.buffer] = true;
  }
  eraseSteps(program, isDead);
}

}  // namespace opnum
