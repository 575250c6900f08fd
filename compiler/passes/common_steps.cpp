#include <numeric>
#include <unordered_map>

#include "compiler/passes/passes.h"

namespace opnum {
namespace {

// Equal text means equal work.
class Fingerprint {
 public:
  template <class T>
    requires std::is_scalar_v<T>
  void add(T value) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): an op is known by its address
    text.append(reinterpret_cast<const char*>(&value), sizeof(value));
  }

  void add(const Value& value) {
    add(value.type());
    text.append(reinterpret_cast<const char*>(value.data()), sizeOf(value.type()));
  }

  void add(const Ref& ref) { addAll(ref.buffer, ref.dtype, ref.offset, ref.shape, ref.strides); }
  void add(const ElementwiseStep& step) { addAll(step.code.instructions, step.code.results); }
  void add(const CatalogueStep& step) { addAll(step.op, step.dims, step.parameters); }
  void add(const ContractionStep& step) { add(step.depthRank); }
  void add(const IndexedStep& step) { add(step.scatters); }
  void add(const CheckStep& /*step*/) {}
  void add(const BlockedStep& /*step*/) {}

  void add(const FusedCode::Instruction& each) {
    addAll(each.op, each.computeType, each.resultType, each.operands, each.parameters.values,
           each.parameters.condition, each.parameters.dtype);
  }

  template <std::ranges::sized_range List>
  void add(const List& items) {
    add(items.size());
    for (const auto& item : items) add(item);
  }

  template <class... Parts>
  void addAll(const Parts&... parts) {
    (add(parts), ...);
  }

  std::string text;
};

}  // namespace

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
    print.addAll(step.action.index(), step.inputs, z.dtype, z.shape, z.strides);
    std::visit([&](const auto& action) { print.add(action); }, step.action);
    standIn[z.buffer] = firstWith.try_emplace(std::move(print.text), z.buffer).first->second;
    isRepeat.back() = standIn[z.buffer] != z.buffer;
  }
  eraseSteps(program, isRepeat);
}

}  // namespace opnum
