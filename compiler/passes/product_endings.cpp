// A product takes over the element-wise step that alone reads its result, and runs in its place.

#include <algorithm>
#include <cmath>

#include "compiler/passes/passes.h"

namespace opnum {
namespace {

using Rectifier = ProductEnding::Rectifier;

class Endings {
 public:
  explicit Endings(Program& program)
      : program_(program),
        uses_(program),
        writers_(program.buffers.size(), -1),
        isErased_(program.steps.size()) {}

  void run() {
    for (int32_t index = 0; index < std::ssize(program_.steps); ++index) {
      Step& step = program_.steps[index];
      if (isBinaryOp(step) && !tryToEnd(step, 0)) tryToEnd(step, 1);
      if (uses_.ownsOutput(program_, step)) writers_[step.outputs[0].buffer] = index;
    }
    eraseSteps(program_, isErased_);
  }

 private:
  static const FusedCode::Instruction& instructionOf(const Step& step) {
    return step.as<ElementwiseStep>()->code.instructions[0];
  }

  // Of two different operands, with no cast.
  static bool isBinaryOp(const Step& step) {
    if (step.as<ElementwiseStep>() == nullptr || step.inputs.size() != 2) return false;
    const FusedCode::Instruction& instruction = instructionOf(step);
    const DType dtype = instruction.computeType;
    return instruction.op->operandCount == 2 && instruction.resultType == dtype &&
           step.inputs[0].dtype == dtype && step.inputs[1].dtype == dtype &&
           step.outputs[0].dtype == dtype;
  }

  // Its value, if it is one constant that is not NaN.
  [[nodiscard]] std::optional<double> numberIn(const Ref& ref) const {
    const std::byte* data = program_.constantData(ref);
    const ArrayView view = ref.view();
    if (data == nullptr || view.endByte - view.firstByte != sizeOf(ref.dtype)) return {};
    const auto number = Value(data, ref.dtype).as<double>();
    return std::isnan(number) ? std::nullopt : std::optional(number);
  }

  // The step that writes all of the ref for this reader alone, or null.
  [[nodiscard]] Step* soleSourceOf(const Ref& ref) const {
    const int32_t writer = writers_[ref.buffer];
    const bool isSole =
        writer >= 0 && uses_.readersOf(ref.buffer).size() == 1 && coversBuffer(program_, ref);
    return isSole ? &program_.steps[writer] : nullptr;
  }

  void erase(const Step& step) { isErased_[&step - program_.steps.data()] = true; }

  // `side` is the operand that may be a product.
  bool tryToEnd(Step& step, int side) {
    const Step* product = soleSourceOf(step.inputs[side]);
    if (product == nullptr || product->as<ContractionStep>() == nullptr) return false;
    ProductEnding ending = product->as<ContractionStep>()->ending;
    if (ending.rectifier != Rectifier::kNone) return false;
    const std::string_view functor = instructionOf(step).op->functor;
    const std::optional<double> number = numberIn(step.inputs[1 - side]);
    std::vector<Ref> refs = step.outputs;
    const Step* scaling = nullptr;
    if (functor == "Multiply" && number && ending.isEmpty()) {
      ending.alpha = *number;
    } else if ((functor == "RELU" || functor == "MaxPairwise") && number && side == 0) {
      ending.rectifier = functor == "RELU" ? Rectifier::kRelu : Rectifier::kMaximum;
      ending.floor = *number;
    } else if ((functor == "Add" || functor == "Subtract") && !ending.hasAddend) {
      ending.hasAddend = true;
      refs.push_back(step.inputs[1 - side]);
      scaling = unscale(refs.back(), ending.beta);
      if (functor == "Subtract") (side == 0 ? ending.beta : ending.alpha) *= -1;
    } else {
      return false;
    }
    const std::optional<std::vector<Ref>> seen =
        seenAs(refs, step.inputs[side], product->outputs[0]);
    const auto hasContiguousRows = [](const Ref& ref) {
      return ref.strides.back() == 1 || ref.shape.back() == 1;
    };
    if (!seen || !std::ranges::all_of(*seen, hasContiguousRows)) return false;

    Step whole = *product;
    std::get<ContractionStep>(whole.action).ending = ending;
    whole.outputs = {seen->front()};
    if (seen->size() > 1) whole.inputs.push_back(seen->back());
    for (const Step* part : {scaling, static_cast<const Step*>(&step)}) {
      if (part != nullptr)
        whole.nodes.insert(whole.nodes.end(), part->nodes.begin(), part->nodes.end());
    }
    if (scaling != nullptr) erase(*scaling);
    erase(*product);
    step = std::move(whole);
    return true;
  }

  // If the addend is a number times an array, it becomes that array. Gives the step that is saved.
  const Step* unscale(Ref& addend, double& beta) const {
    const Step* source = soleSourceOf(addend);
    if (source == nullptr || source->outputs[0] != addend || !isBinaryOp(*source) ||
        std::string_view(instructionOf(*source).op->functor) != "Multiply")
      return nullptr;
    for (const int side : {0, 1}) {
      if (const std::optional<double> number = numberIn(source->inputs[side])) {
        beta = *number;
        addend = source->inputs[1 - side];
        return source;
      }
    }
    return nullptr;
  }

  Program& program_;
  BufferUses uses_;
  std::vector<int32_t> writers_;  // of the temporaries that one earlier step fills
  std::vector<bool> isErased_;
};

}  // namespace

void fuseProductEndings(Program& program) {
  const auto isProduct = [](const Step& step) { return step.as<ContractionStep>() != nullptr; };
  if (std::ranges::any_of(program.steps, isProduct)) Endings(program).run();
}

}  // namespace opnum
