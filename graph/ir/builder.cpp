#include "graph/ir/builder.h"

#include <algorithm>

#include "graph/ir/lowering.h"
#include "ops/backend/transfer.h"
#include "ops/planners/elementwise.h"

namespace opnum {
namespace {

// Ops on so few constants run as they come, so that sizes are known without running a graph.
constexpr int64_t kLongestFoldedInput = 128;

std::string_view bytesOf(const Tensor& dense) {
  return {reinterpret_cast<const char*>(dense.data()), static_cast<size_t>(dense.view().endByte)};
}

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
  node.attributes = Attributes(node.namedOp->signature, std::move(arguments));
  node.needsOpnum = node.namedOp->isOurOwn();
  return node;
}

const GraphBuilder::Facts& GraphBuilder::at(int32_t value) const {
  if (value < 0 || value >= valueCount())
    fail(OPNUM_OUT_OF_RANGE, "there is no value ", value, ": there are ", valueCount());
  return values_[value];
}

const Tensor* GraphBuilder::stored(int32_t value) const {
  return graph_.variables[value].value.exists() ? &graph_.variables[value].value : nullptr;
}

int32_t GraphBuilder::addVariable(Variable variable, Facts facts) {
  variable.dtype = facts.ref.dtype;
  graph_.variables.push_back(std::move(variable));
  values_.push_back(std::move(facts));
  return valueCount() - 1;
}

int32_t GraphBuilder::input(std::string_view name, const ArrayView& example, uint32_t freeAxes,
                            Checks checks) {
  if ((uint64_t{freeAxes} >> example.rank()) != 0)
    fail(OPNUM_OUT_OF_RANGE, "a free axis of '", name, "' is not one of shape ", example.shape);
  Variable variable;
  variable.name = name;
  variable.kind = OPNUM_VARIABLE_INPUT;
  std::vector<int64_t>& shape = variable.shape.emplace();
  const Layout dense(example.dtype, example.shape);
  Facts facts{program_.input(valueCount(), dense.view(nullptr)), {}, false};
  for (int32_t axis = 0; axis < example.rank(); ++axis) {
    Dependence dependence{((freeAxes >> axis) & 1) != 0, {}};
    shape.push_back(dependence.isFree ? -1 : example.shape[axis]);
    if (!dependence.isFree && checks == Checks::kThoseUsed)
      dependence.fixedAxes = {{valueCount(), axis}};
    facts.extents.push_back(rules_.unknown(example.shape[axis], std::move(dependence)));
  }
  if (checks == Checks::kAll) variable.requiredShape = shape;
  claimName(graph_, name, valueCount());
  return addVariable(std::move(variable), std::move(facts));
}

void GraphBuilder::setExample(int32_t input, const ArrayView& example) {
  const Ref declared = describe(input);
  if (graph_.variables[input].kind != OPNUM_VARIABLE_INPUT)
    fail(OPNUM_INVALID_ARGUMENT, "value ", input, " is not an input");
  if (example.dtype != declared.dtype || !std::ranges::equal(example.shape, declared.shape)) {
    fail(OPNUM_WRONG_SHAPE, "the example is ", example.dtype, example.shape, ", but the input is ",
         declared);
  }
  examples_[input] = Tensor(example);
  values_[input].hasExample = true;
}

int32_t GraphBuilder::constant(const ArrayView& array, DType dtype) {
  const Layout layout(dtype, array.shape);
  const auto copy = [&] {
    Tensor elements = limits_.allocate(backend_, layout);
    assign(backend_, array, elements.view());
    return elements;
  };
  const bool isReady = array.dtype == dtype && array.isRowMajor();
  const Tensor elements = isReady ? Tensor(layout.view(array.data)) : copy();
  const size_t hash = std::hash<std::string_view>()(bytesOf(elements));
  for (auto [known, end] = constants_.equal_range(hash); known != end; ++known) {
    const Ref& ref = values_[known->second].ref;
    if (ref.dtype == dtype && std::ranges::equal(ref.shape, array.shape) &&
        bytesOf(*stored(known->second)) == bytesOf(elements))
      return known->second;
  }
  Variable variable;
  variable.kind = OPNUM_VARIABLE_STORED;
  variable.shape.emplace(array.shape.begin(), array.shape.end());
  variable.value = isReady ? copy() : elements;
  Facts facts{program_.constant(variable.value), constantExtents(array.shape)};
  const int32_t value = addVariable(std::move(variable), std::move(facts));
  constants_.emplace(hash, value);
  return value;
}

// With its elements known to the program, by running what it needs on the examples.
Ref GraphBuilder::evaluate(int32_t value) {
  Ref& ref = values_[value].ref;
  if (program_.isConstant(ref) || !values_[value].hasExample) return ref;
  std::vector<int32_t> roots = {value};
  Graph graph = keepNeeded(roots);
  graph.variables[addIdentity(graph, roots[0], {})].isOutput = true;
  nameTheRest(graph);
  const Value zero;
  std::vector<Tensor> held;
  for (int32_t input = 0; input < valueCount(); ++input) {
    if (graph_.variables[input].kind != OPNUM_VARIABLE_INPUT) continue;
    // Of one without an example, only the shape is read.
    const Ref& declared = values_[input].ref;
    const Tensor blank(scalarView(zero.data(), declared.dtype));
    held.push_back(examples_.contains(input)
                       ? examples_[input]
                       : blank.viewedAs(broadcastView(blank.view(), declared.shape)));
  }
  std::vector<ArrayView> inputs;
  inputs.reserve(held.size());
  for (const Tensor& each : held) inputs.push_back(each.view());
  Ref known = program_.constant(evaluator_(std::move(graph), inputs));
  // A float stays as it was, since a gradient may have to pass through it.
  if (kindOf(ref.dtype) < Kind::kFloat) ref = known;
  return known;
}

bool GraphBuilder::hasComputedShape(const Node& node) const {
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (needsValueOf(graph_, node, i) && stored(node.inputs[i]) == nullptr) return true;
  }
  return false;
}

int32_t GraphBuilder::add(Node node) {
  Dependence dependence;
  bool hasExample = true;
  bool isSmall = true;
  for (const int32_t input : node.inputs) {
    dependence.add(dependenceOf(at(input).extents));
    hasExample &= at(input).hasExample || node.has(NamedOp::kReadsOnlyShapes);
    isSmall &= at(input).ref.length() <= kLongestFoldedInput;
    // Folding only the known part of a concat or an assignment would pass the rest off as known.
    isSmall &= program_.isConstant(at(input).ref) || node.has(NamedOp::kReadsOnlyShapes);
  }
  dependence.add({hasComputedShape(node), {}});
  Refs inputs;
  for (const int32_t input : node.inputs) {
    inputs.push_back(needsValueOf(graph_, node, inputs.size()) ? evaluate(input) : describe(input));
  }
  const auto index = static_cast<int32_t>(graph_.nodes.size());
  node.name = node.opName;
  graph_.nodes.push_back(std::move(node));
  Refs results;
  try {
    results = lowerNode(program_, graph_, index, inputs, isSmall);
    if (results.empty())
      fail(OPNUM_INVALID_ARGUMENT, graph_.nodes.back().opName,
           " has no results with these inputs and arguments");
  } catch (...) {
    graph_.nodes.pop_back();
    throw;
  }
  Variable variable;
  variable.producer = index;
  for (Ref& result : results) {
    Extents extents;
    for (const int64_t size : result.shape) extents.push_back(rules_.unknown(size, dependence));
    graph_.nodes.back().outputs.push_back(
        addVariable(variable, {std::move(result), std::move(extents), hasExample}));
  }
  const int32_t first = graph_.nodes.back().outputs[0];
  if (graph_.nodes.back().opName == "Assert") assertions_.push_back(first);
  return first;
}

void GraphBuilder::setExtents(int32_t value, Extents extents) {
  if (std::ranges::equal(extents, values_[value].ref.shape, {}, &Extent::example))
    values_[value].extents = std::move(extents);
}

int32_t GraphBuilder::sizeOf(int32_t value, int64_t axis) {
  axis = resolveAxis(axis, at(value).ref.rank());
  const Extent extent = values_[value].extents[axis];
  if (const auto known = sizes_.find(extent.symbols); known != sizes_.end()) return known->second;
  // The earliest array of that size, so that the fewest nodes come before it.
  for (int32_t other = 0; extent.varies() && other < value; ++other) {
    const Extents& extents = values_[other].extents;
    if (const auto same = std::ranges::find(extents, extent); same != extents.end()) {
      axis = same - extents.begin();
      value = other;
    }
  }
  relyOnRanks();
  Node node = namedNode("size_at", {value});
  node.attributes.set("axis", axis);
  const int32_t size = add(std::move(node));
  markLiteral(size);
  extentsOfSizes_[size] = extent;
  if (extent.varies()) sizes_[extent.symbols] = size;
  return size;
}

Extent GraphBuilder::extentOfSize(int32_t size) {
  if (const auto known = extentsOfSizes_.find(size); known != extentsOfSizes_.end())
    return known->second;
  const Ref given = describe(size);
  if (given.rank() != 0 || kindOf(given.dtype) != Kind::kInteger)
    fail(OPNUM_WRONG_DTYPE, "a size or a bound is an integer of rank 0, not ", given);
  const Tensor example = program_.contents(evaluate(size), DType::INT64);
  return extentsOfSizes_[size] = rules_.unknown(readElement(backend_, example.view()).as<int64_t>(),
                                                {stored(size) == nullptr, {}});
}

void GraphBuilder::relyOnSize(const Extent& extent) {
  relyOnRanks();
  reliedOn_.insert(extent.dependence.fixedAxes.begin(), extent.dependence.fixedAxes.end());
  for (const int32_t condition : extent.dependence.conditions) {
    if (checkedConditions_.insert(condition).second) add(namedNode("Assert", {condition}));
  }
}

std::optional<std::vector<Shape>> GraphBuilder::probe(int32_t result,
                                                      std::span<const Shape> inputShapes) const {
  const Node& node = producerOf(result);
  Limits limits;
  ProgramBuilder program(backend_, limits);
  try {
    Refs inputs;
    for (const int32_t input : node.inputs) {
      const Layout layout(values_[input].ref.dtype, inputShapes[inputs.size()]);
      inputs.push_back(stored(input) != nullptr ? program.constant(*stored(input))
                                                : program.input(input, layout.view(nullptr)));
    }
    std::vector<Shape> shapes;
    for (Ref& each : lowerNode(program, graph_, graph_.variables[result].producer, inputs, false))
      shapes.push_back(std::move(each.shape));
    return shapes;
  } catch (const Error&) {
    return {};
  }
}

std::optional<Shape> GraphBuilder::requiredShapeOf(int32_t input) const {
  if (graph_.variables[input].requiredShape || !reliesOnRanks_)
    return graph_.variables[input].requiredShape;
  Shape shape = values_[input].ref.shape;
  for (int32_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (!reliedOn_.contains({input, axis})) shape[axis] = -1;
  }
  return shape;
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
    if (variable.kind == OPNUM_VARIABLE_INPUT) variable.requiredShape = requiredShapeOf(index);
    if (variable.producer >= 0) {
      const Node& node = graph_.nodes[variable.producer];
      if (node.outputs[0] == index) kept.nodes.push_back(node);
      variable.producer = static_cast<int32_t>(kept.nodes.size() - 1);
    }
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
