// Finds attention in its written-out form: a product, some changes of its scores, a softmax and a
// second product. It follows that from the end.

#include <algorithm>

#include "compiler/passes/patterns.h"
#include "ops/backend/layer_task.h"

namespace opnum {
namespace {

// With fewer, most lanes would be idle, and the scores are small anyway.
constexpr int64_t kFewestQueries = 4;
constexpr int64_t kWidestHead = 512;

// Of float32 matrices, by one matrix for all their rows.
bool isPlainProduct(const Step& step) {
  const auto* product = step.as<ContractionStep>();
  if (product == nullptr || product->depthRank != 1 || !product->ending.isEmpty()) return false;
  const Ref& y = step.inputs[1];
  return y.dtype == DType::FLOAT32 && y.rank() == step.outputs[0].rank() + 1 && y.rank() >= 3 &&
         y.strides[y.rank() - 3] == 0;
}

class AttentionMatch {
 public:
  AttentionMatch(const Patterns& patterns, const Step& last)
      : patterns_(patterns), queries_(last.inputs[0].size(-2)), keys_(last.inputs[0].size(-1)) {}

  std::optional<Step> find(const Step& last) {
    const Step* softmax = sourceOf(last.inputs[0]);
    if (PlainOp(softmax).functor() == "Where") softmax = skipZeroingOfNans(*softmax);
    const auto* line = softmax != nullptr ? softmax->as<CatalogueStep>() : nullptr;
    if (line == nullptr || std::string_view(line->op->name) != "softmax" ||
        line->dims != std::vector{-1})
      return {};
    const Step* step = sourceOf(softmax->inputs[0]);
    while (step != nullptr && !isPlainProduct(*step) &&
           layer_.changes.size() < Attention::kMostChanges)
      step = skipChange(*step);
    if (step == nullptr || !isPlainProduct(*step) || step->inputs[0].size(-1) > kWidestHead)
      return {};

    // The operands of changes follow these.
    operands_.insert(operands_.begin(), {unscaled(step->inputs[0]),
                                         unscaled(step->inputs[1].at(-3, 0)).swappedLastAxes(),
                                         last.inputs[1].at(-3, 0)});
    operands_.push_back(last.outputs[0]);
    // Steps may count batches and heads as one axis or as two.
    for (const Ref& model : operands_) {
      std::optional<std::vector<Ref>> refs = withOuterAxesOf(model);
      if (!refs) continue;
      const Ref z = refs->back();
      refs->pop_back();
      return Step{LayerStep({layer_}), *std::move(refs), {z}};
    }
    return {};
  }

  std::vector<const Step*> parts;

 private:
  [[nodiscard]] bool liesAsScores(const Ref& ref) const {
    return ref.dtype == DType::FLOAT32 && ref.rank() >= 2 && ref.size(-2) == queries_ &&
           ref.size(-1) == keys_ && ref.view().isRowMajor();
  }

  const Step* sourceOf(const Ref& scores, size_t reads = 1) {
    const Step* source = liesAsScores(scores) ? patterns_.sourceOf(scores, reads) : nullptr;
    if (source == nullptr || !liesAsScores(source->outputs[0])) return nullptr;
    return parts.emplace_back(source);
  }

  // where(isnan(weights), 0, weights)
  const Step* skipZeroingOfNans(const Step& step) {
    const PlainOp where(&step);
    const Step* test = patterns_.sourceOf(where.operand(0));
    const auto* code = test != nullptr ? test->as<ElementwiseStep>() : nullptr;
    if (code == nullptr || std::string_view(code->code.instructions[0].op->functor) != "IsNan" ||
        test->inputs[0] != where.operand(2) || test->outputs[0] != where.operand(0) ||
        patterns_.numberIn(where.operand(1)) != 0)
      return nullptr;
    layer_.zeroesNanWeights = true;
    parts.push_back(test);
    return sourceOf(where.operand(2), 2);
  }

  // Whether the first product is at most that many steps before it.
  [[nodiscard]] bool comesFromProduct(const Ref& ref, size_t steps) const {
    const Step* source = liesAsScores(ref) ? patterns_.sourceOf(ref) : nullptr;
    if (source == nullptr || isPlainProduct(*source)) return source != nullptr;
    return steps > 0 && source->as<ElementwiseStep>() != nullptr &&
           std::ranges::any_of(source->inputs, [&](const Ref& input) {
             return comesFromProduct(input, steps - 1);
           });
  }

  // Gives the step before it, or null.
  const Step* skipChange(const Step& step) {
    using enum Attention::Change::Op;
    const PlainOp op(&step);
    const bool isWhere = op.functor() == "Where";
    int side = isWhere ? 1 : 0;
    while (side < op.operandCount() && !comesFromProduct(op.operand(side), Attention::kMostChanges))
      ++side;
    if (side == op.operandCount()) return nullptr;
    const Ref& other = op.operand(op.operandCount() - 1 - side + (isWhere ? 1 : 0));
    const std::optional<double> number = patterns_.numberIn(other);
    Attention::Change change{kTanh, number.value_or(0)};
    if (op.functor() == "Multiply" && number) {
      change.op = kMultiply;
    } else if (op.divides() && side == 0 && number) {
      change.op = kDivide;
    } else if (op.functor() == "Add" && other.buffer != op.operand(side).buffer) {
      change.op = kAdd;
    } else if (isWhere && number) {
      change.op = side == 1 ? kKeepWhere : kKeepUnless;
    } else if (op.functor() != "Tanh") {
      return nullptr;
    }
    layer_.changes.insert(layer_.changes.begin(), change);
    if (change.hasOperand()) operands_.insert(operands_.begin(), isWhere ? op.operand(0) : other);
    return sourceOf(op.operand(side));
  }

  // Exporters scale q, or both q and k, before the product.
  Ref unscaled(const Ref& factor) {
    const Step* source = patterns_.sourceOf(factor);
    const PlainOp op(source);
    for (int side = 0; side < 2 && op.functor() == "Multiply"; ++side) {
      const std::optional<double> number = patterns_.numberIn(op.operand(1 - side));
      // A factor in this range cannot make q overflow or vanish where k would not have.
      if (!number || *number > 1 || *number < 1.0 / kWidestHead) continue;
      const std::optional<std::vector<Ref>> seen =
          seenAs({&op.operand(side), 1}, source->outputs[0], factor);
      if (!seen) continue;
      layer_.queryScale *= *number;
      parts.push_back(source);
      return seen->front();
    }
    return factor;
  }

  [[nodiscard]] std::optional<std::vector<Ref>> withOuterAxesOf(const Ref& model) const {
    std::vector<Ref> refs;
    for (const Ref& ref : operands_) {
      Shape shape(model.shape.begin(), model.shape.end() - 2);
      shape.insert(shape.end(), ref.shape.end() - 2, ref.shape.end());
      const std::optional<Layout> layout = reshapedView(ref.view(), shape);
      if (!layout) return {};
      refs.push_back(ref.viewedAs(*layout));
    }
    return refs;
  }

  const Patterns& patterns_;
  int64_t queries_;
  int64_t keys_;
  Attention layer_;
  std::vector<Ref> operands_;
};

}  // namespace

void recogniseAttention(Patterns& patterns, Step& step) {
  if (!isPlainProduct(step) || step.inputs[0].size(-2) < kFewestQueries ||
      step.outputs[0].size(-1) > kWidestHead)
    return;
  AttentionMatch match(patterns, step);
  if (std::optional<Step> whole = match.find(step))
    patterns.replace(step, match.parts, *std::move(whole));
}

}  // namespace opnum
