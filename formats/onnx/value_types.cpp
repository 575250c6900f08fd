#include "formats/onnx/value_types.h"

#include <algorithm>
#include <numeric>

#include "formats/graph_file.h"
#include "graph/ir/topological_order.h"
#include "ops/library/onnx/call.h"
#include "ops/program/formulas.h"

namespace opnum::onnx {
namespace {

std::vector<int32_t> nodesInOrder(const Graph& graph) {
  std::vector<std::vector<int32_t>> needs(graph.nodes.size());
  for (size_t index = 0; index < needs.size(); ++index) {
    const Node& node = graph.nodes[index];
    for (const auto* inputs : {&node.inputs, &node.controlInputs}) {
      for (const int32_t input : *inputs) {
        const int32_t producer = graph.variables[input].producer;
        if (producer >= 0 && graph.nodes[producer].kind != NodeKind::kNextIteration)
          needs[index].push_back(producer);
      }
    }
  }
  std::vector<int32_t> all(needs.size());
  std::iota(all.begin(), all.end(), 0);
  return topologicalOrder(needs, all, [&](int32_t index) {
    refuseFile("node '", graph.nodes[index].name, "' depends on itself");
  });
}

// For an op to which plain uint8 means two codes in each byte.
void markAsWidened(Node& node) {
  NodeDescription description = node.attributes.onnx();
  description.attributes["opnum_widened"].integers = {1};
  node.attributes = Attributes(std::make_shared<const NodeDescription>(std::move(description)));
}

bool givesNoArray(const Node& node, const std::vector<bool>& isNoArray) {
  using enum NodeKind;
  if (node.isSequenceOp())
    return node.kind != kSequenceAt && node.kind != kSequenceLength && node.kind != kJoinSequence &&
           node.kind != kHasValue;
  return !node.isOrdinary() &&
         std::ranges::any_of(node.inputs, [&](int32_t input) { return isNoArray[input]; });
}

}  // namespace

void followValueTypes(Graph& graph, const std::map<int32_t, ForeignType>& foreignTypes) {
  std::vector<bool> isNoArray(graph.variables.size());
  for (const int32_t index : nodesInOrder(graph)) {
    Node& node = graph.nodes[index];
    std::erase_if(node.controlInputs,
                  [&](int32_t input) { return graph.variables[input].producer < 0; });
    for (const int32_t input : node.inputs) {
      const auto foreign = foreignTypes.find(input);
      if (foreign == foreignTypes.end() || !node.isSupported()) continue;
      if (foreign->second.isWidened && hasWord("DequantizeLinear com.microsoft.DequantizeLinear "
                                               "com.microsoft.GatherBlockQuantized Cast",
                                               node.opName)) {
        markAsWidened(node);
        continue;
      }
      node.opName += concat(
          " of ", foreign->second.name,
          node.namedOp != nullptr ? concat(" (opset ", node.attributes.onnx().opset, ")") : "");
      node.kind = NodeKind::kUnsupported;
    }
    if (node.kind == NodeKind::kNamed && node.opName == "Identity" && node.inputs.size() == 1 &&
        node.outputs.size() == 1 && isNoArray[node.inputs[0]])
      node.kind = NodeKind::kPassOn;
    if (node.kind != NodeKind::kNamed) node.namedOp = nullptr;
    for (const int32_t output : node.outputs) isNoArray[output] = givesNoArray(node, isNoArray);
  }
}

}  // namespace opnum::onnx
