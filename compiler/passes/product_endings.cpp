// A product, or a layer, takes over the element-wise step that alone reads its result, and runs in
// its place.

#include <algorithm>

#include "compiler/passes/patterns.h"
#include "ops/backend/layer_task.h"

namespace opnum {
namespace {

ProductEnding& endingOf(Step& step) {
  if (auto* product = std::get_if<ContractionStep>(&step.action)) return product->ending;
  return std::get<LayerStep>(step.action).ending;
}

bool canQuantise(const Step& step) {
  return step.as<LayerStep>() != nullptr && step.as<LayerStep>()->layer->canQuantise();
}

bool hasContiguousRows(const Ref& ref) { return ref.strides.back() == 1 || ref.shape.back() == 1; }

// If the addend is a number times an array, it becomes that array. Gives the step that is saved.
const Step* unscale(const Patterns& patterns, Ref& addend, double& beta) {
  const Step* source = patterns.sourceOf(addend);
  const PlainOp op(source);
  if (op.functor() != "Multiply" || source->outputs[0] != addend) return nullptr;
  for (const int side : {0, 1}) {
    if (const std::optional<double> number = patterns.numberIn(op.operand(side))) {
      beta = *number;
      addend = op.operand(1 - side);
      return source;
    }
  }
  return nullptr;
}

// `side` is the operand that is the product, and `operand` is the other, in z's shape.
std::optional<ProductEnding::Stage> stageFor(std::string_view functor, int side, const Ref& operand,
                                             const Ref& z) {
  using enum ProductEnding::Op;
  using enum ProductEnding::Operand;
  using Stage = ProductEnding::Stage;
  if (functor == "HardSwish") return Stage{kHardSwish, kNone};
  if (functor == "RoundEven") return Stage{kRound, kNone};
  if (side != 0 && functor != "Add" && functor != "Multiply") return {};
  if (isOneElement(operand)) {
    if (functor == "Multiply") return Stage{kMultiply, kScalar};
    if (functor == "Add") return Stage{kAdd, kScalar};
    if (functor == "Subtract") return Stage{kSubtract, kScalar};
    if (functor == "Divide" || functor == "TrueDivide") return Stage{kDivide, kScalar};
    if (functor == "RELU") return Stage{kRelu, kScalar};
    if (functor == "MaxPairwise") return Stage{kMaximum, kScalar};
    if (functor == "MinPairwise") return Stage{kMinimum, kScalar};
    return {};
  }
  const bool isColumns =
      operand.strides.back() == 1 && std::ranges::count(operand.strides, 0) == operand.rank() - 1;
  if (!isColumns && operand.strides != z.strides) return {};
  if (functor != "Add" && functor != "Subtract" && functor != "Multiply") return {};
  return Stage{functor == "Add" ? kAdd : (functor == "Subtract" ? kSubtract : kMultiply),
               isColumns ? kColumns : kWhole};
}

// Takes the step in as alpha or as the addend, which are applied before any stage.
bool tryToAddAlphaOrAddend(Patterns& patterns, Step& step, int side, const Step& product) {
  const PlainOp op(&step);
  const auto* contraction = product.as<ContractionStep>();
  if (contraction == nullptr || op.operandCount() != 2 || contraction->ending.stageCount > 0)
    return false;
  ProductEnding ending = contraction->ending;
  const std::optional<double> number = patterns.numberIn(op.operand(1 - side));
  std::vector<Ref> refs = step.outputs;
  std::vector<const Step*> parts = {&product};
  if (op.functor() == "Multiply" && number && ending.isEmpty()) {
    ending.alpha = *number;
  } else if ((op.functor() == "Add" || op.functor() == "Subtract") && !ending.hasAddend) {
    ending.hasAddend = true;
    refs.push_back(op.operand(1 - side));
    if (const Step* scaling = unscale(patterns, refs.back(), ending.beta)) parts.push_back(scaling);
    if (op.functor() == "Subtract") (side == 0 ? ending.beta : ending.alpha) *= -1;
  } else {
    return false;
  }
  const std::optional<std::vector<Ref>> seen = seenAs(refs, op.operand(side), product.outputs[0]);
  if (!seen || !std::ranges::all_of(*seen, hasContiguousRows)) return false;
  Step whole = product;
  endingOf(whole) = ending;
  whole.outputs = {seen->front()};
  if (seen->size() > 1) whole.inputs.push_back(seen->back());
  patterns.replace(step, parts, std::move(whole));
  return true;
}

bool tryToAddStage(Patterns& patterns, Step& step, int side, const Step& product) {
  const PlainOp op(&step);
  const std::array refs = {step.outputs[0], op.operand(op.operandCount() - 1 - side)};
  const std::optional<std::vector<Ref>> seen = seenAs(refs, op.operand(side), product.outputs[0]);
  if (!seen || seen->front().strides != product.outputs[0].strides) return false;
  const std::optional<ProductEnding::Stage> stage =
      stageFor(op.functor(), side, seen->back(), seen->front());
  if (!stage || (stage->quantises() && !canQuantise(product))) return false;
  Step whole = product;
  ProductEnding& ending = endingOf(whole);
  if (ending.stageCount == ProductEnding::kMostStages) return false;
  ending.stages[ending.stageCount++] = *stage;
  whole.outputs = {seen->front()};
  if (stage->operand != ProductEnding::Operand::kNone) whole.inputs.push_back(seen->back());
  patterns.replace(step, std::array{&product}, std::move(whole));
  return true;
}

template <class Kind>
bool isLayer(const Step& step) {
  return step.as<LayerStep>() != nullptr &&
         std::holds_alternative<Kind>(step.as<LayerStep>()->layer->kind);
}

// Attention writes its result in any order, an int8 product as float32, and some layers as bytes.
bool tryToStoreAs(DType dtype, Step& layer) {
  const DType before = layer.outputs[0].dtype;
  if (isLayer<Attention>(layer)) return dtype == DType::FLOAT32;
  if (!canQuantise(layer)) return false;
  if (dtype == DType::FLOAT32) return before != DType::FLOAT32;
  ProductEnding& ending = endingOf(layer);
  // A whole operand is found by z's addresses, so its elements must be as wide.
  if ((dtype != DType::UINT8 && dtype != DType::INT8) || before != DType::FLOAT32 ||
      ending.stageCount == ProductEnding::kMostStages ||
      std::ranges::count(ending.usedStages(), ProductEnding::Operand::kWhole,
                         &ProductEnding::Stage::operand) > 0)
    return false;
  ending.stages[ending.stageCount++] = {
      dtype == DType::UINT8 ? ProductEnding::Op::kCastToUint8 : ProductEnding::Op::kCastToInt8,
      ProductEnding::Operand::kNone};
  return true;
}

void tryToTakeOverCopy(Patterns& patterns, Step& step) {
  const Ref& from = step.inputs[0];
  const Step* source = patterns.sourceOf(from);
  if (source == nullptr || source->as<LayerStep>() == nullptr ||
      patterns.program().buffers[step.outputs[0].buffer].isOverwritten)
    return;
  Step whole = *source;
  if (!tryToStoreAs(step.outputs[0].dtype, whole)) return;
  const std::optional<std::vector<Ref>> seen = seenAs(step.outputs, from, source->outputs[0]);
  // A run that fails must leave the caller's outputs as they were, which a later pass sees to.
  if (!seen || !hasContiguousRows(seen->front()) ||
      !patterns.program().is(seen->front(), Buffer::Kind::kTemporary))
    return;
  whole.outputs = *seen;
  patterns.replace(step, std::array{source}, std::move(whole));
}

}  // namespace

void extendProduct(Patterns& patterns, Step& step) {
  const auto* elementwise = step.as<ElementwiseStep>();
  if (elementwise == nullptr) return;
  if (elementwise->code.instructions[0].op->family == Family::TRANSFORM_ANY)
    return tryToTakeOverCopy(patterns, step);
  const PlainOp op(&step);
  if (op.operandCount() != std::ssize(step.inputs) || op.operandCount() > 2) return;
  for (int side = 0; side < op.operandCount(); ++side) {
    const Step* product = patterns.sourceOf(op.operand(side));
    if (product == nullptr) continue;
    const bool hasEnding = product->as<ContractionStep>() != nullptr ||
                           (product->as<LayerStep>() != nullptr && !isLayer<Attention>(*product) &&
                            product->outputs[0].dtype == DType::FLOAT32);
    if (hasEnding && (tryToAddAlphaOrAddend(patterns, step, side, *product) ||
                      tryToAddStage(patterns, step, side, *product)))
      return;
  }
}

}  // namespace opnum
