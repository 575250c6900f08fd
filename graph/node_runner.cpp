#include "graph/node_runner.h"

#include "ops/call.h"

namespace opnum {
namespace {

Tensor runLegacyNode(const Backend& backend, const Node& node, std::span<const Tensor> inputs) {
  const OpInfo& op = *node.legacyOp;
  std::vector<ArrayView> operands;
  for (const Tensor& input : inputs) operands.push_back(input.view());
  if (std::ssize(operands) < op.operandCount && node.scalar.exists())
    operands.push_back(node.scalar.view());

  std::vector<int32_t> dims;
  if (op.family == Family::BROADCAST || op.family == Family::BROADCAST_BOOL) dims = node.dimensions;
  if (isReduction(op.family)) {
    dims = node.dimensions.empty() ? std::vector<int32_t>{OPNUM_ALL_AXES} : node.dimensions;
    if (std::ssize(inputs) == op.operandCount + 1) {
      dims = axesFrom(backend, inputs.back());
      operands.pop_back();
    }
  }
  const double biasCorrected = node.isBiasCorrected ? 1 : 0;
  const ParameterList parameters = op.family == Family::SUMMARY_STATS
                                       ? parametersFrom({&biasCorrected, 1})
                                       : parametersFrom(node.arguments.floats);
  return evaluateInFirstType(backend, {.op = op,
                                       .inputs = operands,
                                       .dims = dims,
                                       .parameters = parameters,
                                       .keepsDims = node.keepsDims});
}

std::string describe(const Node& node, std::span<const Tensor> inputs) {
  std::string text = concat("node '", node.name, "' (", node.opName);
  for (const Tensor& input : inputs) {
    text += concat(&input == inputs.data() ? " of " : ", ", input.view().dtype, input.view().shape);
  }
  return text + ")";
}

}  // namespace

Tensor runNode(const Backend& backend, const Node& node, std::span<const Tensor> inputs) {
  return withSubject([&] { return describe(node, inputs); },
                     [&] {
                       return node.namedOp != nullptr
                                  ? runNamedOp(*node.namedOp, {backend, inputs, node.arguments})
                                  : runLegacyNode(backend, node, inputs);
                     });
}

}  // namespace opnum
