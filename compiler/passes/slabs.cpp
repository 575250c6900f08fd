#include "compiler/passes/slabs.h"

#include <algorithm>

#include "compiler/passes/passes.h"
#include "ops/catalogue/call.h"

namespace opnum {
namespace {

// A reduction, the one that gives its partial results, and the one that combines those. A
// product is absent: its parts could overflow where the whole does not.
struct Stages {
  std::string_view whole;
  std::string_view part;
  std::string_view rest;
};

constexpr auto kStages = std::to_array<Stages>({
    {"reduce_sum", "reduce_sum", "reduce_sum"},
    {"sum", "sum", "sum"},
    {"mean", "reduce_sum", "reduce_sum"},
    {"reduce_max", "reduce_max", "reduce_max"},
    {"reduce_min", "reduce_min", "reduce_min"},

    {"any", "any", "any"},
    {"all", "all", "all"},
    {"count_nonzero", "count_nonzero", "reduce_sum"},
    {"norm1", "norm1", "reduce_sum"},
    {"norm2", "norm2", "norm2"},
    {"norm_max", "norm_max", "reduce_max"},
    {"squared_norm", "squared_norm", "reduce_sum"},
    {"dot", "dot", "reduce_sum"},
    {"logsumexp", "logsumexp", "logsumexp"},
});

const Stages* stagesOf(const Step& step) {
  const std::string_view name = step.as<CatalogueStep>()->op->name;
  const auto* found = std::ranges::find(kStages, name, &Stages::whole);
  const bool wouldWrap = name == "mean" && kindOf(step.inputs[0].dtype) != Kind::kFloat;
  return found != kStages.end() && !wouldWrap ? found : nullptr;
}

// Joins axes 0 and 1 of every operand, if their strides allow.
bool mergeFirstAxes(Step& step) {
  bool isEven = true;
  step.forEachRef([&](const Ref& ref) { isEven &= ref.canMergeAxes(0); });
  if (isEven) step.forEachRef([](Ref& ref) { ref.mergeAxes(0); });
  return isEven;
}

// Merges the leading axes that a reduction folds, and those of size 1 among them.
void mergeReducedAxes(Step& step) {
  std::vector<int32_t>& dims = std::get<CatalogueStep>(step.action).dims;
  const Ref& z = step.outputs[0];
  while (z.rank() > 1 && z.shape[1] == 1 && mergeFirstAxes(step)) {
    std::erase_if(dims, [&](int32_t axis) { return axis <= -z.rank(); });
    dims.insert(dims.begin(), -z.rank());
  }
}

}  // namespace

std::optional<CutStep> cutAlongFirstAxis(const Step& whole) {
  const std::optional<int> coupledAxes = whole.coupledAxes();
  if (whole.mayFail() || !coupledAxes) return {};

  Step step = whole;
  const bool isElementwise = whole.as<ElementwiseStep>() != nullptr && *coupledAxes == 0;
  if (isElementwise)
    step.forEachRef(
        [order = memoryOrder(step.outputs[0])](Ref& ref) { ref = ref.permuted(order); });
  // The leading axes along which results do not depend on each other.
  int freeAxes = step.outputs[0].rank() - *coupledAxes;
  while (freeAxes > 1 && mergeFirstAxes(step)) --freeAxes;

  const bool hasFreeAxis = freeAxes > 0 && step.inputs[0].shape[0] > 1;
  const bool reducesIt = !hasFreeAxis && whole.as<CatalogueStep>() != nullptr && *coupledAxes > 0 &&
                         stagesOf(step) != nullptr;
  if (reducesIt) mergeReducedAxes(step);
  if (!reducesIt && freeAxes == 0) {
    if (std::ranges::max(step.inputs, {}, &Ref::rank).rank() == kMaxRank) return {};
    step.forEachRef([](Ref& ref) { ref = ref.withAxis(0); });
  }
  const int64_t extent = step.inputs[0].shape[0];
  return CutStep{std::move(step), extent, reducesIt};
}

std::vector<Step> reduceInTwoStages(Program& program, Step& step, int64_t blocks) {
  const Stages& stages = *stagesOf(step);
  const Ref z = step.outputs[0];
  // A float sum is wide inside, so it loses nothing by writing float64.
  const bool isFloatSum =
      kindOf(z.dtype) == Kind::kFloat && (stages.part == "reduce_sum" || stages.part == "sum");
  const DType dtype = isFloatSum ? DType::FLOAT64 : rules::All.computeType(z.dtype);
  std::get<CatalogueStep>(step.action).op = &findOpByName(isFloatSum ? "reduce_sum" : stages.part);
  Shape shape = z.shape;
  shape[0] = blocks;
  step.outputs[0] = program.addTemporary(Layout(dtype, shape));

  const CatalogueStep combine(findOpByName(stages.rest), {-z.rank()});
  if (stages.whole != "mean") return {{combine, step.outputs, {z}, step.nodes}};
  const Ref total = program.addTemporary(Layout(dtype, z.shape));
  const int64_t count = step.inputs[0].length() / z.length();
  FusedCode::Instruction scale{&findOpByName("affine"), dtype, z.dtype, {0}, {}};
  scale.parameters.values[0] = Value(1 / static_cast<double>(count));
  return {{combine, step.outputs, {total}, step.nodes},
          {ElementwiseStep({{scale}, {1}}), {total}, {z}, step.nodes}};
}

}  // namespace opnum
