#include <algorithm>
#include <ranges>

#include "compiler/passes/passes.h"
#include "compiler/weight_store.h"
#include "ops/backend/transfer.h"
#include "ops/program/step_runner.h"

namespace opnum {
namespace {

// A result much larger than its inputs, such as a broadcast, costs less to compute than to keep.
// Every plan would keep its own.
bool isWorthKeeping(const Program& program, const Step& step) {
  constexpr int64_t kSmallBytes = 16 << 10;
  int64_t read = 0;
  for (const Ref& input : step.inputs) read += input.view().endByte - input.view().firstByte;
  return step.outputs[0].length() * sizeOf(step.outputs[0].dtype) <=
             std::max(kSmallBytes, 8 * read) &&
         program.is(step.outputs[0], Buffer::Kind::kTemporary);
}

class ConstantFolding {
 public:
  ConstantFolding(const PassContext& context, Program& program)
      : context_(context),
        program_(program),
        // A device's derived arrays belong to the stream that made them.
        store_(context.backend.device() == nullptr ? context.weights : nullptr),
        facts_(program.buffers.size()) {}

  void run() {
    findKnownBuffers();
    if (store_ != nullptr) {
      for (const Step& step : program_.steps) {
        if (isFolded(step)) addToDerivation(step);
      }
    }
    findNeededBuffers();
    std::vector<bool> isDone;
    for (const Step& step : program_.steps) {
      context_.limits.checkCancelled();
      isDone.push_back(step.outputs.empty() ? isPassedCheck(step) : isFolded(step));
      if (isFolded(step) && facts_[step.outputs[0].buffer].isComputed) fold(step);
    }
    for (size_t buffer = 0; buffer < facts_.size(); ++buffer) {
      const Tensor& result = program_.buffers[buffer].constant;
      const Facts& facts = facts_[buffer];
      if (facts.isComputed && facts.comesFromWeights && facts.derivation && result.exists())
        store_->addDerived(*facts.derivation, result.memory());
    }
    eraseSteps(program_, isDone);
  }

 private:
  struct Facts {
    bool isKnown = false;  // all its writers can run now
    bool comesFromWeights = false;
    bool mayFail = false;     // then it is computed even if nothing reads it
    bool isComputed = false;  // it is needed, and no other plan has it
    int32_t readsLeft = 0;
    std::optional<WeightStore::Derivation> derivation;
  };

  [[nodiscard]] bool readsKnown(const Step& step) const {
    return std::ranges::all_of(step.inputs,
                               [&](const Ref& input) { return facts_[input.buffer].isKnown; });
  }

  [[nodiscard]] bool isFolded(const Step& step) const {
    return !step.outputs.empty() && facts_[step.outputs[0].buffer].isKnown;
  }

  // A check that fails stays, to fail when the program runs.
  [[nodiscard]] bool isPassedCheck(const Step& step) const {
    return readsKnown(step) &&
           isTrue(context_.backend, scalarView(program_.constantData(step.inputs[0]), DType::BOOL));
  }

  void findKnownBuffers() {
    for (size_t buffer = 0; buffer < facts_.size(); ++buffer) {
      const Buffer::Kind kind = program_.buffers[buffer].kind;
      facts_[buffer].isKnown = kind == Buffer::Kind::kConstant || kind == Buffer::Kind::kTemporary;
    }
    for (const Step& step : program_.steps) {
      if (step.outputs.empty()) continue;
      facts_[step.outputs[0].buffer].mayFail |= step.mayFail();
      if (readsKnown(step) && !step.isRandom() && step.outputs.size() == 1 &&
          isWorthKeeping(program_, step))
        continue;
      for (const Ref& output : step.outputs) facts_[output.buffer].isKnown = false;
    }
  }

  static WeightStore::Derivation hashOf(std::string text) {
    const uint64_t first = std::hash<std::string>()(text);
    std::ranges::reverse(text);
    return {first, std::hash<std::string>()(text)};
  }

  // A weight is known by its address, and any other constant by its elements.
  const Facts& derivationOf(int32_t buffer) {
    Facts& facts = facts_[buffer];
    const Tensor& constant = program_.buffers[buffer].constant;
    if (facts.derivation || !constant.exists()) return facts;
    facts.comesFromWeights = store_->isWeight(constant);
    Fingerprint print;
    print.add(facts.comesFromWeights ? constant.data() : nullptr);
    if (!facts.comesFromWeights)
      print.text.append(reinterpret_cast<const char*>(constant.data()), constant.view().endByte);
    facts.derivation = hashOf(std::move(print.text));
    return facts;
  }

  void addToDerivation(const Step& step) {
    Facts& result = facts_[step.outputs[0].buffer];
    Fingerprint print;
    print.add(program_.buffers[step.outputs[0].buffer].bytes);
    step.identify(print);
    for (const auto* refs : {&step.inputs, &step.outputs}) {
      for (const Ref& ref : *refs) {
        const Facts& operand = derivationOf(ref.buffer);
        result.comesFromWeights |= operand.comesFromWeights;
        print.addAll(operand.derivation.value_or(WeightStore::Derivation()), ref.dtype, ref.offset,
                     ref.shape, ref.strides);
      }
    }
    result.derivation = hashOf(std::move(print.text));
  }

  // From the last step back, so that what leads only to a stored result is not computed.
  void findNeededBuffers() {
    for (const Step& step : std::views::reverse(program_.steps)) {
      if (isFolded(step) && !decideToCompute(step)) continue;
      for (const Ref& input : step.inputs) ++facts_[input.buffer].readsLeft;
    }
  }

  bool decideToCompute(const Step& step) {
    Facts& facts = facts_[step.outputs[0].buffer];
    Buffer& buffer = program_.buffers[step.outputs[0].buffer];
    if (facts.isComputed || buffer.constant.exists()) return facts.isComputed;
    if (auto stored = facts.comesFromWeights && facts.derivation
                          ? store_->findDerived(*facts.derivation)
                          : nullptr) {
      buffer.constant = {Layout(DType::UINT8, {&buffer.bytes, 1}), std::move(stored)};
      buffer.kind = Buffer::Kind::kConstant;
      return false;
    }
    return facts.isComputed = facts.readsLeft > 0 || facts.mayFail;
  }

  void fold(const Step& step) {
    foldStep(context_.backend, context_.limits, program_, step);
    for (const Ref& input : step.inputs) {
      if (--facts_[input.buffer].readsLeft == 0) program_.buffers[input.buffer].constant = {};
    }
  }

  const PassContext& context_;
  Program& program_;
  const WeightStore* store_;
  std::vector<Facts> facts_;
};

}  // namespace

void foldConstants(const PassContext& context, Program& program) {
  ConstantFolding(context, program).run();
}

}  // namespace opnum
