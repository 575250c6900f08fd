#include "graph/runtime/dataflow.h"

#include <set>

#include "graph/ir/topological_order.h"

namespace opnum {
namespace {

[[noreturn]] void refuseMisuseOfStrings(const Graph& graph, const Node& node) {
  const auto kindOfInput = [&](int32_t input) {
    return graph.variables[input].holdsStrings ? "strings" : "numbers";
  };
  fail(OPNUM_WRONG_DTYPE, describeNode(node, node.readInputs(), kindOfInput),
       ": the op does not take those kinds of input; strings can only be moved, measured, "
       "compared for equality and split");
}

}  // namespace

Dataflow::Dataflow(const Graph& graph, std::span<const int32_t> fed,
                   std::span<const int32_t> outputs)
    : frames(1),
      graph_(graph),
      nodeCount_(static_cast<int32_t>(graph.nodes.size())),
      firstLoopVertex_(nodeCount_ + static_cast<int32_t>(graph.variables.size())),
      isFed_(graph.variables.size()) {
  for (const int32_t variable : fed) {
    if (isFed_[variable])
      fail(OPNUM_INVALID_ARGUMENT, "input '", graph.variables[variable].name, "' is given twice");
    isFed_[variable] = true;
  }
  frameOf.resize(firstLoopVertex_);
  const std::vector<int32_t> needed = findNeeded(outputs);

  // A loop starts once all that enters it is there.
  std::vector<std::vector<int32_t>> needs(firstLoopVertex_ + frames.size());
  for (const int32_t vertex : needed) {
    const Node* node = nodeAt(vertex);
    const bool isEnter = node != nullptr && node->kind == NodeKind::kEnter;
    const bool isMerge = node != nullptr && node->kind == NodeKind::kMerge;
    const int32_t waiting = isEnter ? firstLoopVertex_ + frameOf[vertex] : vertex;
    if (isEnter) needs[vertex].push_back(waiting);
    forEachInput(vertex, [&](int32_t input) {
      if (isBackEdge(input) && !isMerge)
        fail(OPNUM_INVALID_FILE, describe(vertex),
             " reads a next_iteration, which only a merge may do");
      if (sourceOf(input) >= 0 && !isBackEdge(input)) needs[waiting].push_back(sourceOf(input));
    });
  }
  const auto refuseCycle = [&](int32_t vertex) {
    fail(OPNUM_INVALID_FILE, describe(vertex),
         " depends on itself, in a cycle that has no next_iteration");
  };
  for (const int32_t vertex : topologicalOrder(needs, needed, refuseCycle)) {
    assignFrame(vertex);
    if (vertex < firstLoopVertex_) order.push_back(vertex);
  }

  // A next_iteration belongs to its merge's loop, even if it carries a value from further out.
  for (const int32_t vertex : order) {
    for (const int32_t input : dataInputs(vertex)) {
      if (!isBackEdge(input)) continue;
      if (frameOf[vertex] == 0 || !encloses(frameOf[sourceOf(input)], frameOf[vertex])) {
        fail(OPNUM_INVALID_FILE, describe(vertex),
             " closes a cycle outside any loop, or reads another loop's next_iteration");
      }
      frameOf[sourceOf(input)] = frameOf[vertex];
    }
  }
  for (const int32_t output : outputs) {
    if (frameOfVariable(output) != 0)
      fail(OPNUM_INVALID_ARGUMENT, "'", graph.variables[output].name,
           "' is inside a loop; ask for an exit instead");
  }
}

std::vector<int32_t> Dataflow::findNeeded(std::span<const int32_t> outputs) {
  std::set<std::string_view> unsupported;
  std::set<std::string_view> missing;
  std::unordered_map<std::string_view, int32_t> frameByName;
  std::vector<bool> isNeeded(firstLoopVertex_);
  std::vector<int32_t> needed;
  const auto require = [&](int32_t index) {
    const Variable& variable = graph_.variables[index];
    if (!isFed_[index] && variable.producer < 0 && !variable.value.exists()) {
      if (variable.kind == OPNUM_VARIABLE_INPUT) {
        missing.emplace(variable.name);
      } else if (!variable.dtype) {
        fail(OPNUM_UNSUPPORTED, "variable '", variable.name, "' has an unsupported dtype");
      } else {
        fail(OPNUM_INVALID_FILE, "variable '", variable.name,
             "' has no value, and no node computes it");
      }
    }
    const int32_t source = sourceOf(index);
    if (source < 0 || isNeeded[source]) return;
    isNeeded[source] = true;
    needed.push_back(source);
  };
  for (const int32_t output : outputs) require(output);
  // NOLINTNEXTLINE(modernize-loop-convert): it grows meanwhile
  for (size_t next = 0; next < needed.size(); ++next) {
    const int32_t vertex = needed[next];
    forEachInput(vertex, require);
    const Node* node = nodeAt(vertex);
    if (node != nullptr && !node->isSupported()) unsupported.emplace(node->opName);
    if (node == nullptr || node->kind != NodeKind::kEnter) continue;
    frameOf[vertex] = frameByName.try_emplace(node->frameName, frames.size()).first->second;
    frames.resize(frameByName.size() + 1);
    frames[frameOf[vertex]].enters.push_back(vertex);
  }
  if (!unsupported.empty())
    fail(OPNUM_UNSUPPORTED, "the outputs need unsupported ops: ", quotedList(unsupported));
  for (const int32_t vertex : needed) {
    if (const Node* node = nodeAt(vertex); node != nullptr && node->misusesStrings)
      refuseMisuseOfStrings(graph_, *node);
  }
  if (!missing.empty()) fail(OPNUM_INVALID_ARGUMENT, "missing input: ", quotedList(missing));
  return needed;
}

void Dataflow::assignFrame(int32_t vertex) {
  if (vertex >= firstLoopVertex_) {
    Loop& loop = frames[vertex - firstLoopVertex_];
    loop.parent = 0;
    for (const int32_t enter : loop.enters) loop.parent = deepestInputFrame(enter, loop.parent);
    loop.depth = frames[loop.parent].depth + 1;
    if (loop.depth > kDeepestLoop)
      fail(OPNUM_UNSUPPORTED, "loops are nested more than ", kDeepestLoop, " deep");
    return;
  }
  const Node* node = nodeAt(vertex);
  if (node != nullptr && node->kind == NodeKind::kEnter) return;
  frameOf[vertex] = deepestInputFrame(vertex, 0);
  if (node != nullptr && node->kind == NodeKind::kExit && frameOf[vertex] == 0) {
    fail(OPNUM_INVALID_FILE, describe(vertex), " is an exit outside any loop");
  }
}

// A value is visible in the loops within its own.
int32_t Dataflow::deepestInputFrame(int32_t vertex, int32_t frame) const {
  forEachInput(vertex, [&](int32_t input) {
    const int32_t other = isBackEdge(input) ? 0 : frameOfVariable(input);
    if (encloses(other, frame)) return;
    if (!encloses(frame, other))
      fail(OPNUM_INVALID_FILE, describe(vertex), " reads from two separate loops");
    frame = other;
  });
  return frame;
}

int32_t Dataflow::sourceOf(int32_t variable) const {
  const Variable& found = graph_.variables[variable];
  if (isFed_[variable]) return -1;
  return found.producer >= 0 || found.controlInputs.empty() ? found.producer
                                                            : nodeCount_ + variable;
}

bool Dataflow::isBackEdge(int32_t variable) const {
  const int32_t source = sourceOf(variable);
  return source >= 0 && source < nodeCount_ &&
         graph_.nodes[source].kind == NodeKind::kNextIteration;
}

std::span<const int32_t> Dataflow::dataInputs(int32_t vertex) const {
  return vertex < nodeCount_ ? graph_.nodes[vertex].readInputs() : std::span<const int32_t>();
}

std::span<const int32_t> Dataflow::controlInputs(int32_t vertex) const {
  return vertex < nodeCount_ ? graph_.nodes[vertex].controlInputs
                             : graph_.variables[constantAt(vertex)].controlInputs;
}

int32_t Dataflow::frameOfVariable(int32_t variable) const {
  const int32_t source = sourceOf(variable);
  if (source < 0) return 0;
  const bool isExit = source < nodeCount_ && graph_.nodes[source].kind == NodeKind::kExit;
  return isExit ? frames[frameOf[source]].parent : frameOf[source];
}

bool Dataflow::encloses(int32_t outer, int32_t inner) const {
  while (frames[inner].depth > frames[outer].depth) inner = frames[inner].parent;
  return inner == outer;
}

std::string Dataflow::describe(int32_t vertex) const {
  if (vertex >= firstLoopVertex_) vertex = frames[vertex - firstLoopVertex_].enters[0];
  return vertex < nodeCount_ ? concat("node '", graph_.nodes[vertex].name, "'")
                             : concat("constant '", graph_.variables[constantAt(vertex)].name, "'");
}

}  // namespace opnum
