#include "formats/onnx/assembly.h"

#include "ops/planners/elementwise.h"
#include "ops/program/formulas.h"

namespace opnum::onnx {
namespace {

// An op that the interpreter runs, since regions compute only on arrays.
struct SequenceOp {
  std::string_view name;
  NodeKind kind;
  size_t leastInputs;
  size_t mostInputs;
  std::string_view attributes = {};
};

constexpr auto kSequenceOps = std::to_array<SequenceOp>({
    {"SequenceEmpty", NodeKind::kMakeSequence, 0, 0, "dtype"},
    {"SequenceConstruct", NodeKind::kMakeSequence, 1, SIZE_MAX},
    {"SequenceInsert", NodeKind::kInsertInSequence, 2, 3},
    {"SequenceErase", NodeKind::kEraseFromSequence, 1, 2},
    {"SequenceAt", NodeKind::kSequenceAt, 2, 2, "opnum_passes_arrays"},
    {"SequenceLength", NodeKind::kSequenceLength, 1, 1},
    {"opnum_common_sequence_length", NodeKind::kSequenceLength, 1, SIZE_MAX},
    {"SplitToSequence", NodeKind::kSplitToSequence, 1, 2, "axis keepdims"},
    {"ConcatFromSequence", NodeKind::kJoinSequence, 1, 1, "axis new_axis opnum_reverses"},
    {"Optional", NodeKind::kPassOn, 1, 1, "type"},
    {"Optional", NodeKind::kNoValue, 0, 0, "type"},
    {"OptionalGetElement", NodeKind::kPassOn, 1, 1},
    {"OptionalHasElement", NodeKind::kHasValue, 0, 1},
});

// Before opset 7 these two trained unless they were told not to.
bool knowsOpset(std::string_view name, int64_t opset) {
  if (name.starts_with("com.microsoft.")) return opset == 1;
  return opset <= kLatestOpset &&
         opset >= (name == "Dropout" || name == "BatchNormalization" ? 7 : 1);
}

}  // namespace

int32_t Assembly::addVariable(std::string name) {
  const auto index = static_cast<int32_t>(graph.variables.size());
  budget_.spend(sizeof(Variable) + (2 * name.size()) + sizeof(std::string));
  while (!graph.variableByName.try_emplace(name, index).second) name += concat("#", index);
  graph.variables.emplace_back().name = std::move(name);
  return index;
}

int32_t Assembly::addConstant(const Place& place, const Value& value) {
  const int32_t variable = addVariable(place.name + "/constant");
  store(variable, copyOf(backend_, scalarView(value.data(), value.type()), value.type()));
  return variable;
}

void Assembly::store(int32_t variable, const Tensor& value) {
  Variable& stored = graph.variables[variable];
  const ArrayView view = value.view();
  stored.kind = OPNUM_VARIABLE_STORED;
  stored.value = value;
  stored.dtype = view.dtype;
  stored.shape.emplace(view.shape.begin(), view.shape.end());
}

Node& Assembly::addNode(const Place& place, NodeKind kind, std::string_view opName,
                        const Values& inputs, const Values& outputs) {
  budget_.spend(sizeof(Node) + place.name.size() + opName.size());
  Node& node = graph.nodes.emplace_back();
  node.name = place.name;
  node.opName = opName;
  node.kind = kind;
  node.scope = place.scope;
  if (place.pivot >= 0) node.controlInputs = {place.pivot};
  std::ranges::copy_if(inputs, std::back_inserter(node.inputs),
                       [](int32_t input) { return input >= 0; });
  for (const int32_t given : outputs) {
    node.outputs.push_back(given >= 0 ? given : addVariable(place.name + "/unused"));
    graph.variables[node.outputs.back()].producer = static_cast<int32_t>(graph.nodes.size() - 1);
  }
  return node;
}

void Assembly::addOp(const Place& place, std::string_view name, NodeDescription description,
                     const Values& inputs, const Values& outputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] >= 0) description.inputPlaces.push_back(i);
  }
  for (const int32_t output : outputs) description.isWanted.push_back(output >= 0);
  const size_t count = description.inputPlaces.size();
  const auto [op, namedOp] = findOp(name);
  const auto* other = std::ranges::find_if(kSequenceOps, [&](const SequenceOp& each) {
    return each.name == name && count >= each.leastInputs && count <= each.mostInputs &&
           outputs.size() == 1 && (count == 0 || description.inputPlaces.back() + 1 == count);
  });
  const bool isKnown =
      (op != nullptr || other != kSequenceOps.end()) && knowsOpset(name, description.opset);
  const auto unknown = std::ranges::find_if(description.attributes, [&](const auto& entry) {
    return isKnown && (entry.first.empty() ||
                       !hasWord(op != nullptr ? op->attributes : other->attributes, entry.first));
  });
  if (!isKnown || unknown != description.attributes.end()) {
    addNode(
        place, NodeKind::kUnsupported,
        concat(name, isKnown ? " with " + unknown->first : "", " (opset ", description.opset, ")"),
        inputs, outputs);
    return;
  }
  Node& node =
      addNode(place, op != nullptr ? NodeKind::kNamed : other->kind, name, inputs, outputs);
  node.namedOp = namedOp;
  description.op = op;
  node.attributes = Attributes(std::make_shared<const NodeDescription>(std::move(description)));
}

int32_t Assembly::add(const Place& place, NodeKind kind, std::string_view opName,
                      const Values& inputs) {
  const int32_t result = addVariable(concat(place.name, "/", opName));
  addNode(place, kind, opName, inputs, {result});
  return result;
}

int32_t Assembly::add(const Place& place, std::string_view op, const Values& inputs,
                      Integers attributes) {
  NodeDescription description;
  for (const auto& [name, value] : attributes) description.attributes[name].integers = {value};
  const int32_t result = addVariable(concat(place.name, "/", op));
  addOp(place, op, std::move(description), inputs, {result});
  return result;
}

}  // namespace opnum::onnx
