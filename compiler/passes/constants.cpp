#include <algorithm>

#include "compiler/passes/passes.h"
#include "ops/backend/transfer.h"
#include "ops/program/step_runner.h"

namespace opnum {
namespace {

// A result much larger than its inputs, such as a broadcast, costs less to compute than to keep.
bool isWorthKeeping(const Program& program, const Step& step) {
  constexpr int64_t kSmallBytes = 256 << 10;
  int64_t read = 0;
  for (const Ref& input : step.inputs) read += input.view().endByte - input.view().firstByte;
  return step.outputs[0].length() * sizeOf(step.outputs[0].dtype) <=
             std::max(kSmallBytes, 8 * read) &&
         program.is(step.outputs[0], Buffer::Kind::kTemporary);
}

}  // namespace

void foldConstants(const Backend& backend, Limits& limits, Program& program) {
  // A buffer is known only if all its writers can run now.
  std::vector<bool> isKnown;
  isKnown.reserve(program.buffers.size());
  for (const Buffer& buffer : program.buffers) {
    isKnown.push_back(buffer.kind == Buffer::Kind::kConstant ||
                      buffer.kind == Buffer::Kind::kTemporary);
  }
  const auto readsKnown = [&](const Step& step) {
    return std::ranges::all_of(step.inputs,
                               [&](const Ref& input) { return isKnown[input.buffer]; });
  };
  for (const Step& step : program.steps) {
    if (step.outputs.empty() ||
        (readsKnown(step) && !step.isRandom() && isWorthKeeping(program, step)))
      continue;
    for (const Ref& output : step.outputs) isKnown[output.buffer] = false;
  }

  const BufferUses uses(program);
  std::vector<size_t> foldedReads(program.buffers.size());
  std::vector<bool> isDone;
  for (const Step& step : program.steps) {
    limits.checkCancelled();
    // A check that fails stays, to fail when the program runs.
    const bool isCheck = step.outputs.empty();
    const auto holds = [&] {
      return isTrue(backend, scalarView(program.constantData(step.inputs[0]), DType::BOOL));
    };
    isDone.push_back(isCheck ? readsKnown(step) && holds() : isKnown[step.outputs[0].buffer]);
    if (isCheck || !isDone.back()) continue;
    foldStep(backend, limits, program, step);
    for (const Ref& input : step.inputs) {
      if (++foldedReads[input.buffer] == uses.readers[input.buffer].size())
        program.buffers[input.buffer].constant = {};
    }
  }
  eraseSteps(program, isDone);
}

}  // namespace opnum
