// Losses over classes, which are axis 1.

#include "ops/library/arrays/standard.h"
#include "ops/library/onnx/call.h"

namespace opnum::onnx {
namespace {

Ref likelihoodLoss(const Call& call, const Term& logs) {
  ProgramBuilder& program = call.program;
  requireLeastRank(logs, 2, "x");
  Shape items = logs.shape;
  items.erase(items.begin() + 1);
  requireShape(call.inputs[1], items, "the targets");
  Term targets = call.term(program.asIndexes(call.inputs[1]));
  const Term counts =
      call.node.isSet("ignore_index")
          ? targets.apply("not_equal", call.index(call.node.integer("ignore_index")))
          : call.term(program.full(1, DType::BOOL, targets.shape));
  targets = counts.where(targets, 0);
  program.check(targets >= 0, OPNUM_OUT_OF_RANGE, "a target is negative");
  const Ref picked = takeAlongAxis(program, logs, targets.withAxis(1), 1).at(1, 0);
  if (call.has(2)) requireShape(call.inputs[2], Shape{logs.shape[1]}, "the weights");
  const Term weights =
      counts.where(call.has(2) ? program.take(call.floats(2), targets, 0) : logs.with(1), 0);
  const Term losses = counts.where(-logs.with(picked) * weights, 0);
  const std::string_view reduction = call.node.choice("reduction", "mean sum none");
  if (reduction == "none") return call.narrowed(losses);
  return call.narrowed(reduction == "sum" ? losses.sum() : losses.sum() / weights.sum());
}

Ref negativeLogLikelihood(const Call& call) { return likelihoodLoss(call, call.floats(0)); }

Refs softmaxCrossEntropy(const Call& call) {
  const Term logs = logSoftmaxOf(call.floats(0), 1);
  return {likelihoodLoss(call, logs), call.narrowed(logs)};
}

constexpr auto kLossOps = std::to_array<Op>({
    {"NegativeLogLikelihoodLoss", "x targets [weights]", "ignore_index reduction",
     negativeLogLikelihood},
    {"SoftmaxCrossEntropyLoss", "x targets [weights]", "ignore_index reduction",
     softmaxCrossEntropy},
});

}  // namespace

std::span<const Op> lossOps() { return kLossOps; }

}  // namespace opnum::onnx
