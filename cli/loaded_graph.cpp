#include "cli/loaded_graph.h"

#include <algorithm>

namespace opnum::cli {

LoadedGraph::LoadedGraph(const std::string& path) {
  opnumGraph* graph = nullptr;
  check(opnumGraphLoadFile(path.c_str(), &graph));
  handle.reset(graph);
  variables.resize(opnumGraphVariableCount(graph));
  for (int32_t i = 0; i < std::ssize(variables); ++i)
    check(opnumGraphVariable(graph, i, &variables[i]));
  nodes.resize(opnumGraphNodeCount(graph));
  for (int32_t i = 0; i < std::ssize(nodes); ++i) check(opnumGraphNode(graph, i, &nodes[i]));
}

std::string LoadedGraph::nodeNames(const opnumStepInfo& step) const {
  constexpr int32_t kMostShown = 4;
  std::string text;
  for (int32_t i = 0; i < std::min(step.nodeCount, kMostShown); ++i)
    text.append(i > 0 ? ", " : "").append(nodes[step.nodes[i]].name);
  return step.nodeCount > kMostShown
             ? text + " and " + std::to_string(step.nodeCount - kMostShown) + " more"
             : text;
}

std::vector<std::string> LoadedGraph::finalOutputs() const {
  std::vector<std::string> names;
  names.reserve(opnumGraphOutputCount(handle.get()));
  for (int32_t i = 0; i < opnumGraphOutputCount(handle.get()); ++i)
    names.emplace_back(variables[opnumGraphOutputVariable(handle.get(), i)].name);
  return names;
}

}  // namespace opnum::cli
