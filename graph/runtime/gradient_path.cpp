#include "graph/runtime/gradient_path.h"

#include <algorithm>
#include <ranges>

#include "graph/ir/lowering.h"

namespace opnum {

GradientPath::GradientPath(const Graph& graph, const Dataflow& flow, int32_t node)
    : graph_(graph), flow_(flow), members_{node} {
  // Gradients of gradients need the inner paths too.
  for (const int32_t vertex : std::views::reverse(flow.order)) {
    if (!members_.contains(vertex)) continue;
    if (takesGradients(graph.nodes[vertex])) addPathOf(vertex);
    nodes.push_back(vertex);
  }
  std::ranges::reverse(nodes);
}

bool GradientPath::carries(int32_t variable) const {
  return members_.contains(floatSourceOf(variable));
}

int32_t GradientPath::floatSourceOf(int32_t variable) const {
  const int32_t source = flow_.sourceOf(variable);
  const bool isFloat =
      kindOf(graph_.variables[variable].dtype.value_or(DType::FLOAT32)) >= Kind::kFloat;
  return isFloat && source >= 0 && flow_.nodeAt(source) != nullptr ? source : -1;
}

void GradientPath::addPathOf(int32_t node) {
  const std::span<const int32_t> inputs = graph_.nodes[node].inputs;
  if (inputs.empty()) return;
  std::unordered_set<int32_t> active;
  for (const int32_t watched : inputs.subspan(1)) active.insert(floatSourceOf(watched));
  active.erase(-1);
  members_.insert(active.begin(), active.end());
  const auto isActive = [&](int32_t variable) { return active.contains(floatSourceOf(variable)); };
  for (const int32_t vertex : flow_.order) {
    const Node* each = flow_.nodeAt(vertex);
    const bool passesOn =
        each != nullptr && !each->has(NamedOp::kReadsOnlyShapes) && each->opName != "stop_gradient";
    if (passesOn && std::ranges::any_of(each->readInputs(), isActive)) active.insert(vertex);
  }

  std::unordered_set<int32_t> needed = {floatSourceOf(inputs[0])};
  for (const int32_t vertex : std::views::reverse(flow_.order)) {
    if (!needed.contains(vertex) || !active.contains(vertex)) continue;
    const Node& each = graph_.nodes[vertex];
    if (!each.isOrdinary())
      fail(OPNUM_UNSUPPORTED, "node '", each.name, "' (", each.opName, ") has no derivative");
    members_.insert(vertex);
    for (size_t i = 0; i < each.readInputs().size(); ++i) {
      if (isActive(each.inputs[i]) && needsValueOf(graph_, each, i))
        fail(OPNUM_UNSUPPORTED, each.opName, " has no derivative by its input ", i);
      needed.insert(floatSourceOf(each.inputs[i]));
    }
  }
}

}  // namespace opnum
