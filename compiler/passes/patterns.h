// For the passes that replace a few connected steps with one, before element-wise steps are fused.
#pragma once

#include <cmath>

#include "compiler/passes/passes.h"

namespace opnum {

// An element-wise op whose operands, but for a condition, have its result's dtype.
class PlainOp {
 public:
  explicit PlainOp(const Step* step) : step_(step) {
    const auto* elementwise = step != nullptr ? step->as<ElementwiseStep>() : nullptr;
    if (elementwise == nullptr) return;
    const FusedCode::Instruction& only = elementwise->code.instructions[0];
    const DType dtype = step->outputs[0].dtype;
    bool isPlain = only.computeType == dtype && only.resultType == dtype;
    for (int i = std::string_view(only.op->functor) == "Where" ? 1 : 0; i < only.op->operandCount;
         ++i)
      isPlain &= step->inputs[only.operands[i]].dtype == dtype;
    if (isPlain) instruction_ = &only;
  }

  // Empty if the step is no such op.
  [[nodiscard]] std::string_view functor() const {
    return instruction_ != nullptr ? instruction_->op->functor : "";
  }
  [[nodiscard]] bool divides() const { return functor() == "Divide" || functor() == "TrueDivide"; }
  [[nodiscard]] int operandCount() const {
    return instruction_ != nullptr ? instruction_->op->operandCount : 0;
  }
  [[nodiscard]] const Ref& operand(int i) const { return step_->inputs[instruction_->operands[i]]; }

 private:
  const Step* step_;
  const FusedCode::Instruction* instruction_ = nullptr;
};

// Leads from a value to the step that computes it. The caller visits the steps in order, and may
// replace the one at hand.
class Patterns {
 public:
  explicit Patterns(Program& program)
      : program_(program),
        uses_(program),
        writers_(program.buffers.size(), -1),
        isErased_(program.steps.size()) {}

  template <class Visit>
  void rewrite(const Visit& visit) {
    for (int32_t index = 0; index < std::ssize(program_.steps); ++index) {
      Step& step = program_.steps[index];
      visit(step);
      if (uses_.ownsOutput(program_, step)) writers_[step.outputs[0].buffer] = index;
    }
    eraseSteps(program_, isErased_);
  }

  [[nodiscard]] const Program& program() const { return program_; }

  // Its value, if it is one constant that is not NaN.
  [[nodiscard]] std::optional<double> numberIn(const Ref& ref) const {
    const std::byte* data = program_.constantData(ref);
    if (data == nullptr || !isOneElement(ref)) return {};
    const auto number = Value(data, ref.dtype).as<double>();
    return std::isnan(number) ? std::nullopt : std::optional(number);
  }

  // The step that writes the ref, if that is all of a buffer which is read exactly `reads` times.
  // Else null.
  [[nodiscard]] const Step* sourceOf(const Ref& ref, size_t reads = 1) const {
    const int32_t writer = writers_[ref.buffer];
    if (writer < 0 || uses_.readersOf(ref.buffer).size() != reads) return nullptr;
    return coversBuffer(program_, ref) ? &program_.steps[writer] : nullptr;
  }

  // `whole` takes the place of `last`, and the earlier parts go.
  void replace(Step& last, std::span<const Step* const> parts, Step whole) {
    whole.nodes = last.nodes;
    for (const Step* part : parts) {
      whole.nodes.insert(whole.nodes.end(), part->nodes.begin(), part->nodes.end());
      isErased_[part - program_.steps.data()] = true;
    }
    last = std::move(whole);
  }

 private:
  Program& program_;
  BufferUses uses_;
  std::vector<int32_t> writers_;  // of the temporaries that one earlier step fills
  std::vector<bool> isErased_;
};

// Each replaces the step, if a pattern ends there.
void recogniseAttention(Patterns& patterns, Step& step);
void recogniseNormalisation(Patterns& patterns, Step& step);
void extendProduct(Patterns& patterns, Step& step);

}  // namespace opnum
