#include <numeric>
#include <unordered_map>

#include "compiler/passes/passes.h"

namespace opnum {

void mergeCommonSteps(Program& program) {
  std::vector<int32_t> standIn(program.buffers.size());
  std::iota(standIn.begin(), standIn.end(), 0);
  std::unordered_map<std::string, int32_t> firstWith;
  for (int32_t& index : standIn) {
    // A number that is written twice is two constants.
    const Tensor& constant = program.buffers[index].constant;
    if (!constant.exists() || constant.view().length != 1) continue;
    Fingerprint print;
    print.add(Value(constant.data(), constant.view().dtype));
    index = firstWith.try_emplace(std::move(print.text), index).first->second;
  }

  const BufferUses uses(program);
  std::vector<bool> isRepeat;
  for (Step& step : program.steps) {
    for (Ref& input : step.inputs) input.buffer = standIn[input.buffer];
    isRepeat.push_back(false);
    if (step.isRandom() || !uses.ownsOutput(program, step)) continue;
    const Ref& z = step.outputs[0];
    Fingerprint print;
    print.addAll(step.inputs, z.dtype, z.shape, z.strides);
    step.identify(print);
    standIn[z.buffer] = firstWith.try_emplace(std::move(print.text), z.buffer).first->second;
    isRepeat.back() = standIn[z.buffer] != z.buffer;
  }
  eraseSteps(program, isRepeat);
}

}  // namespace opnum
