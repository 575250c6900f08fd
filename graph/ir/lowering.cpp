#include "graph/ir/lowering.h"

#include <algorithm>

#include "ops/catalogue/call.h"

namespace opnum {
namespace {

bool hasAxesInput(const Node& node, size_t inputCount) {
  return isReduction(node.legacyOp->family) &&
         inputCount == static_cast<size_t>(node.legacyOp->operandCount) + 1;
}

Ref lowerReduction(const Node& node, const NamedCall& call) {
  const OpInfo& op = *node.legacyOp;
  Refs operands(call.inputs.begin(), call.inputs.end());
  ProgramBuilder::Reduction how{.keepsDims = node.keepsDims, .parameters = node.parameters};
  if (!node.dimensions.empty()) how.axes = node.dimensions;
  if (hasAxesInput(node, operands.size())) {
    operands.pop_back();
    how.axes = axesFrom(call.integers(operands.size()));
  }
  if (op.family == Family::SUMMARY_STATS && op.number < OPNUM_FIRST_OWN_OP)
    how.parameters = {node.isBiasCorrected ? 1.0 : 0.0};
  how.startsFromLimit = node.startsFromLimit;
  return call.program.reduce(op, std::move(operands), how);
}

// A distribution without an input has its shape as a property.
Ref lowerRandom(const Node& node, const NamedCall& call) {
  const CatalogueStep draw(*node.legacyOp, {}, {node.parameters.begin(), node.parameters.end()});
  const Refs operands(call.inputs.begin(), call.inputs.end());
  if (operands.empty() && !node.randomShape)
    fail(OPNUM_INVALID_ARGUMENT, "it has neither an input nor a shape");
  const DType dtype = operands.empty() ? call.declared.value_or(DType::FLOAT32) : operands[0].dtype;
  const bool followsInput = !operands.empty() && (!node.randomShape || node.randomShape->empty());
  return call.program.random(draw, operands, dtype,
                             followsInput ? operands[0].shape : node.randomShape.value_or(Shape()));
}

Ref lowerLegacy(const Node& node, const NamedCall& call) {
  const OpInfo& op = *node.legacyOp;
  if (isReduction(op.family)) return lowerReduction(node, call);
  if (op.family == Family::RANDOM) return lowerRandom(node, call);
  Refs operands(call.inputs.begin(), call.inputs.end());
  if (std::ssize(operands) < op.operandCount && node.scalar.exists())
    operands.push_back(call.program.constant(node.scalar));
  checkOperandCount(op, std::ssize(operands));
  if (op.family == Family::MATRIX) return call.program.matmul(operands[0], operands[1]);
  if (op.family == Family::ALONG_AXIS) {
    return call.program.alongAxis(
        op, operands[0], node.dimensions.empty() ? -1 : node.dimensions[0], node.parameters);
  }
  if (!isScalarFamily(op.family)) matchForComparison(call.program, op, operands);
  return call.program.apply(op, std::move(operands), node.parameters,
                            isBroadcastFamily(op.family) ? Axes(node.dimensions) : Axes());
}

// Where an op leaves the choice of a float or index type open, the file has made it.
bool takesDeclaredType(const Node& node, std::span<const Ref> inputs, DType result,
                       DType declared) {
  if (node.takesDeclaredTypes) return true;
  if (kindOf(result) != kindOf(declared) || node.opName == "cast") return false;
  return node.has(NamedOp::kHasOpenType) ||
         std::ranges::find(inputs, result, &Ref::dtype) == inputs.end();
}

}  // namespace

Refs lowerNode(ProgramBuilder& program, const Graph& graph, int32_t index,
               std::span<const Ref> inputs, bool isNeededAtOnce) {
  const Node& node = graph.nodes[index];
  const auto describe = [&] {
    return describeNode(node, inputs, [](const Ref& input) { return toText(input); });
  };
  const auto declared = [&](size_t output) {
    return output < node.outputs.size() ? graph.variables[node.outputs[output]].dtype
                                        : std::nullopt;
  };
  program.setOrigin({index, describe, isNeededAtOnce});
  Refs results = withSubject(describe, [&] {
    const NamedCall call{program, inputs, node.attributes, declared(0)};
    Refs values =
        node.namedOp != nullptr ? lowerNamedOp(*node.namedOp, call) : Refs{lowerLegacy(node, call)};
    for (size_t i = 0; i < values.size(); ++i) {
      const DType dtype = declared(i).value_or(values[i].dtype);
      if (dtype != values[i].dtype && takesDeclaredType(node, inputs, values[i].dtype, dtype))
        values[i] = program.cast(values[i], dtype);
    }
    return values;
  });
  program.setOrigin({index, {}, isNeededAtOnce});
  return results;
}

Ref lowerStored(ProgramBuilder& program, const Variable& variable) {
  return variable.panelAxis < 0 ? program.constant(variable.value)
                                : program.constantFromPanels(variable.value, variable.panelAxis);
}

bool needsValueOf(const Graph& graph, const Node& node, size_t input) {
  if (node.legacyOp != nullptr)
    return hasAxesInput(node, node.inputs.size()) && input + 1 == node.inputs.size();
  if (node.namedOp == nullptr || node.namedOp->isStatic == nullptr) return false;
  NodeOutline outline{node.inputs.size(), node.attributes, -1};
  for (int i = std::min(static_cast<int>(node.inputs.size()), 2); i-- > 0;) {
    const Variable& variable = graph.variables[node.inputs[i]];
    if (variable.kind == OPNUM_VARIABLE_STORED && variable.value.exists() &&
        variable.value.view().rank() == 0)
      outline.firstStoredScalar = i;
  }
  return node.namedOp->isStatic(input, outline);
}

}  // namespace opnum
