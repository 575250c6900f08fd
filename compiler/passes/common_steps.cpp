#include <memory_resource>
#include <numeric>
#include <unordered_map>

#include "compiler/passes/passes.h"

namespace opnum {

void mergeCommonSteps(Program& program) {
  std::vector<int32_t> standIn(program.buffers.size());
  std::iota(standIn.begin(), standIn.end(), 0);
  std::pmr::monotonic_buffer_resource arena;
  std::pmr::unordered_map<std::pmr::string, int32_t> firstWith(program.steps.size(), &arena);
  Fingerprint print;
  // The first buffer that had this fingerprint.
  const auto earliest = [&](int32_t buffer) {
    std::pmr::string key(print.text, &arena);
    print.text.clear();
    return firstWith.try_emplace(std::move(key), buffer).first->second;
  };
  for (int32_t& index : standIn) {
    // A number that is written twice is two constants.
    const Tensor& constant = program.buffers[index].constant;
    if (!constant.exists() || constant.view().length != 1) continue;
    print.add(Value(constant.data(), constant.view().dtype));
    index = earliest(index);
  }

  const BufferUses uses(program);
  std::vector<bool> isRepeat;
  for (Step& step : program.steps) {
    for (Ref& input : step.inputs) input.buffer = standIn[input.buffer];
    isRepeat.push_back(false);
    if (step.isRandom() || !uses.ownsOutput(program, step)) continue;
    const Ref& z = step.outputs[0];
    print.addAll(step.inputs, z.dtype, z.shape, z.strides);
    step.identify(print);
    standIn[z.buffer] = earliest(z.buffer);
    isRepeat.back() = standIn[z.buffer] != z.buffer;
  }
  eraseSteps(program, isRepeat);
}

}  // namespace opnum
