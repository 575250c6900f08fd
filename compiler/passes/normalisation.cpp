// Finds x / sqrt(mean(x^2) + epsilon) along the last axis, where x may be an array less its mean.
// It follows that from the end.

#include <algorithm>

#include "compiler/passes/patterns.h"
#include "ops/backend/layer_task.h"

namespace opnum {
namespace {

// One thread has a whole line, which should stay in its cache.
constexpr int64_t kLongestLine = 1 << 15;

class NormalisationMatch {
 public:
  explicit NormalisationMatch(const Patterns& patterns) : patterns_(patterns) {}

  // `spread` is the root, or its reciprocal.
  std::optional<Step> find(const Step& last, const Ref& deviations, const Ref& spread) {
    Normalisation layer{false, 0, PlainOp(&last).divides()};
    Ref value = forEachLine(spread);
    const PlainOp scale(sourceOf(value));
    if (layer.divides ? scale.functor() != "Sqrt"
                      : scale.functor() != "RSqrt" && !invertsRoot(scale, value))
      return {};
    const PlainOp sum(
        sourceOf(layer.divides || scale.functor() == "RSqrt" ? scale.operand(0) : value));
    if (sum.functor() != "Add") return {};
    const int side = patterns_.numberIn(sum.operand(1)) ? 0 : 1;
    const std::optional<double> epsilon = patterns_.numberIn(sum.operand(1 - side));
    const Ref squares = inputOfMean(sum.operand(side), deviations);
    if (!epsilon || !squares.exists()) return {};
    layer.epsilon = *epsilon;
    const Step* squaring = sourceOf(squares);
    const std::string_view functor = PlainOp(squaring).functor();
    if ((functor != "Square" && functor != "Multiply") ||
        squaring->inputs != std::vector{deviations})
      return {};
    const Ref x = withoutCentring(deviations);
    layer.centres = x != deviations;
    return Step{LayerStep({layer}), {x}, last.outputs};
  }

  std::vector<const Step*> parts;

 private:
  // It does not exist unless the ref repeats one element along each line.
  static Ref forEachLine(const Ref& ref) { return ref.strides.back() == 0 ? ref.at(-1, 0) : Ref(); }

  // The ref's source, if that writes the elements in the ref's order. It becomes one of the parts.
  const Step* sourceOf(const Ref& ref) {
    const Step* source = ref.exists() ? patterns_.sourceOf(ref) : nullptr;
    if (source == nullptr || source->outputs[0].squeezed() != ref) return nullptr;
    return parts.emplace_back(source);
  }

  // 1 / sqrt(sum)
  bool invertsRoot(const PlainOp& op, Ref& sum) {
    if (op.functor() != "Reciprocal" && !(op.divides() && patterns_.numberIn(op.operand(0)) == 1))
      return false;
    const PlainOp root(sourceOf(op.operand(op.operandCount() - 1)));
    if (root.functor() == "Sqrt") sum = root.operand(0);
    return root.functor() == "Sqrt";
  }

  // What `mean` averages along the last axis. It does not exist unless it has the model's shape.
  Ref inputOfMean(const Ref& mean, const Ref& model) {
    const Step* step = sourceOf(mean);
    const auto* reduction = step != nullptr ? step->as<CatalogueStep>() : nullptr;
    if (reduction == nullptr || std::string_view(reduction->op->name) != "mean" ||
        reduction->dims != std::vector{-1})
      return {};
    const Ref& x = step->inputs[0];
    return x.shape.back() == model.shape.back() && x.squeezed().shape == model.shape ? x.squeezed()
                                                                                     : Ref();
  }

  // x, if they are x - mean(x).
  Ref withoutCentring(const Ref& deviations) {
    const Step* source = patterns_.sourceOf(deviations, 2);
    const PlainOp op(source);
    if (op.functor() != "Subtract" || source->outputs[0] != deviations) return deviations;
    const Ref& x = op.operand(0);
    const size_t earlier = parts.size();
    if (x.strides.back() == 1 && inputOfMean(forEachLine(op.operand(1)), x) == x) {
      parts.push_back(source);
      return x;
    }
    parts.resize(earlier);
    return deviations;
  }

  const Patterns& patterns_;
};

}  // namespace

void recogniseNormalisation(Patterns& patterns, Step& step) {
  const PlainOp op(&step);
  if (!op.divides() && op.functor() != "Multiply") return;
  const Ref& z = step.outputs[0];
  if (z.dtype != DType::FLOAT32 || z.rank() == 0 || z.strides.back() != 1 ||
      z.shape.back() < Normalisation::kShortestLine || z.shape.back() > kLongestLine)
    return;
  const int side = op.divides() || op.operand(1).strides.back() == 0 ? 0 : 1;
  if (op.operand(side).strides.back() != 1) return;
  NormalisationMatch match(patterns);
  if (std::optional<Step> whole = match.find(step, op.operand(side), op.operand(1 - side)))
    patterns.replace(step, match.parts, *std::move(whole));
}

}  // namespace opnum
