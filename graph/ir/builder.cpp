#include "graph/ir/builder.h"

#include <algorithm>

#include "compiler/lowering.h"
#include "ops/planners/elementwise.h"

namespace opnum {
namespace {

void claimName(Graph& graph, std::string_view name, int32_t variable) {
  if (name.empty()) fail(OPNUM_INVALID_ARGUMENT, "a name cannot be empty");
  if (!graph.variableByName.emplace(name, variable).second)
    fail(OPNUM_INVALID_ARGUMENT, "the name '", name, "' is used twice");
}

// A new variable with the same value, which waits for `checks`.
int32_t addIdentity(Graph& graph, int32_t source, std::span<const int32_t> checks) {
  const auto index = static_cast<int32_t>(graph.variables.size());
  Variable& variable = graph.variables.emplace_back();
  variable.dtype = graph.variables[source].dtype;
  variable.producer = static_cast<int32_t>(graph.nodes.size());
  Node& node = graph.nodes.emplace_back(namedNode("identity", {source}));
  node.outputs = {index};
  node.controlInputs.assign(checks.begin(), checks.end());
  return index;
}

void nameTheRest(Graph& graph) {
  int64_t count = 0;
  for (int32_t index = 0; index < std::ssize(graph.variables); ++index) {
    Variable& variable = graph.variables[index];
    const std::string_view stem = variable.producer >= 0
                                      ? std::string_view(graph.nodes[variable.producer].opName)
                                      : "constant";
    while (variable.name.empty()) {
      std::string name = concat(stem, "_", ++count);
      if (graph.variableByName.emplace(name, index).second) variable.name = std::move(name);
    }
  }
  for (Node& node : graph.nodes) node.name = graph.variables[node.outputs[0]].name;
}

}  // namespace

Node namedNode(std::string_view op, std::vector<int32_t> inputs, Arguments arguments) {
  Node node;
  node.opName = op;
  node.kind = NodeKind::kNamed;
  node.namedOp = findNamedOp(op);
  node.inputs = std::move(inputs);
  node.arguments = std::move(arguments);
  return node;
}

int32_t GraphBuilder::addVariable(Variable variable, Ref ref) {
  variable.dtype = ref.dtype;
  graph_.variables.push_back(std::move(variable));
  enlarged_.push_back(ref);
  refs_.push_back(std::move(ref));
  return valueCount() - 1;
}

int32_t GraphBuilder::input(std::string_view name, const ArrayView& example, uint32_t freeAxes) {
  Variable variable;
  variable.name = name;
  variable.kind = OPNUM_VARIABLE_INPUT;
  Shape& shape = variable.shape.emplace();
  for (int axis = 0; axis < example.rank(); ++axis)
    shape.push_back(((freeAxes >> axis) & 1) != 0 ? -1 : example.shape[axis]);
  const Layout dense(example.dtype, example.shape);
  claimName(graph_, name, valueCount());
  Shape longer = shape;
  for (int axis = 0; axis < example.rank(); ++axis) {
    if (shape[axis] == -1) longer[axis] = 2 * std::max<int64_t>(example.shape[axis], 1);
  }
  const Layout larger(example.dtype, longer);
  const Ref enlarged = program_.input(valueCount(), larger.view(nullptr));
  const int32_t value =
      addVariable(std::move(variable), program_.input(valueCount(), dense.view(nullptr)));
  if (freeAxes != 0) enlarged_[value] = enlarged;
  return value;
}

int32_t GraphBuilder::constant(const ArrayView& array, DType dtype) {
  Variable variable;
  variable.kind = OPNUM_VARIABLE_STORED;
  variable.value = limits_.allocate(backend_, Layout(dtype, array.shape));
  assign(backend_, array, variable.value.view());
  const Ref ref = program_.constant(variable.value);
  return addVariable(std::move(variable), ref);
}

int32_t GraphBuilder::add(Node node, bool needsOpnum) {
  Refs inputs;
  for (const int32_t input : node.inputs) inputs.push_back(describe(input));
  const auto index = static_cast<int32_t>(graph_.nodes.size());
  node.name = node.opName;
  graph_.nodes.push_back(std::move(node));
  Refs results;
  try {
    results = lowerNode(program_, graph_, index, inputs, true);
    if (results.empty())
      fail(OPNUM_INVALID_ARGUMENT, graph_.nodes.back().opName, " has no result here");
  } catch (...) {
    graph_.nodes.pop_back();
    throw;
  }
  needsOpnum_.push_back(needsOpnum);
  Variable variable;
  variable.producer = index;
  for (Ref& result : results)
    graph_.nodes.back().outputs.push_back(addVariable(variable, std::move(result)));
  enlargeResults(index);
  const int32_t first = graph_.nodes.back().outputs[0];
  if (graph_.nodes.back().opName == "Assert") assertions_.push_back(first);
  return first;
}

void GraphBuilder::enlargeResults(int32_t node) {
  const std::vector<int32_t>& sources = graph_.nodes[node].inputs;
  const std::vector<int32_t>& outputs = graph_.nodes[node].outputs;
  if (std::ranges::all_of(sources, [&](int32_t input) { return enlarged_[input] == refs_[input]; }))
    return;
  Refs inputs;
  for (const int32_t input : sources) inputs.push_back(enlarged_[input]);
  Refs results;
  try {
    results = lowerNode(program_, graph_, node, inputs, true);
  } catch (const Error&) {
    // The node takes only the example's sizes, so its results have no free axes.
    return;
  }
  for (size_t i = 0; i < outputs.size() && results.size() == outputs.size(); ++i)
    enlarged_[outputs[i]] = results[i];
}

bool GraphBuilder::isFree(int32_t value, int64_t axis) const {
  const Ref& enlarged = enlarged_[value];
  return enlarged.rank() == refs_[value].rank() && enlarged.shape[axis] != refs_[value].shape[axis];
}

Ref GraphBuilder::describe(int32_t value) const {
  if (value < 0 || value >= valueCount())
    fail(OPNUM_OUT_OF_RANGE, "there is no value ", value, ": there are ", valueCount());
  return refs_[value];
}

const Tensor* GraphBuilder::stored(int32_t value) const {
  return graph_.variables[value].value.exists() ? &graph_.variables[value].value : nullptr;
}

// It renumbers `roots` too.
Graph GraphBuilder::keepNeeded(std::vector<int32_t>& roots) const {
  std::vector<bool> isNeeded(graph_.variables.size());
  for (const int32_t root : roots) isNeeded[root] = true;
  for (size_t index = graph_.nodes.size(); index-- > 0;) {
    const Node& node = graph_.nodes[index];
    if (std::ranges::none_of(node.outputs, [&](int32_t output) { return isNeeded[output]; }))
      continue;
    for (const auto* values : {&node.inputs, &node.outputs}) {
      for (const int32_t value : *values) isNeeded[value] = true;
    }
  }
  Graph kept;
  std::vector<int32_t> renumbered(graph_.variables.size());
  for (int32_t index = 0; index < valueCount(); ++index) {
    Variable variable = graph_.variables[index];
    if (!isNeeded[index] && variable.kind != OPNUM_VARIABLE_INPUT) continue;
    renumbered[index] = static_cast<int32_t>(kept.variables.size());
    bool needsOpnum = kindOf(refs_[index].dtype) == Kind::kComplex;
    if (variable.producer >= 0) {
      const Node& node = graph_.nodes[variable.producer];
      if (node.outputs[0] == index) kept.nodes.push_back(node);
      needsOpnum |= needsOpnum_[variable.producer];
      variable.producer = static_cast<int32_t>(kept.nodes.size() - 1);
    }
    if (needsOpnum) kept.formatVersion = 1;
    if (!variable.name.empty()) claimName(kept, variable.name, renumbered[index]);
    kept.variables.push_back(std::move(variable));
  }
  const auto renumber = [&](std::vector<int32_t>& values) {
    for (int32_t& value : values) value = renumbered[value];
  };
  for (Node& node : kept.nodes) {
    renumber(node.inputs);
    renumber(node.outputs);
  }
  renumber(roots);
  return kept;
}

Graph GraphBuilder::finish(std::span<const std::string_view> names,
                           std::span<const int32_t> outputs) const {
  if (outputs.empty()) fail(OPNUM_INVALID_ARGUMENT, "a graph needs at least one output");
  for (const int32_t output : outputs) static_cast<void>(describe(output));
  std::vector<int32_t> roots(outputs.begin(), outputs.end());
  roots.insert(roots.end(), assertions_.begin(), assertions_.end());
  Graph graph = keepNeeded(roots);
  // The outputs are listed in the order of their variables.
  int32_t index = -1;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const bool canBeNamed =
        roots[i] > index && graph.variables[roots[i]].producer >= 0 && assertions_.empty();
    index = canBeNamed ? roots[i]
                       : addIdentity(graph, roots[i], std::span(roots).subspan(outputs.size()));
    claimName(graph, names[i], index);
    graph.variables[index].name = names[i];
    graph.variables[index].isOutput = true;
  }
  nameTheRest(graph);
  return graph;
}

}  // namespace opnum
