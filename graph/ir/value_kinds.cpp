#include "graph/ir/value_kinds.h"

#include <algorithm>

#include "ops/program/formulas.h"

namespace opnum {
namespace {

// How some ops take strings. `inputs` has a letter for each input, and its last one repeats: s for
// strings, n for numbers and ? for either.
struct StringUse {
  std::string_view ops;  // canonical names, with spaces between
  std::string_view inputs;
  bool givesStrings;
};

constexpr auto kStringUses = std::to_array<StringUse>({
    {"broadcast_to depth_to_space dynamic_partition expand_dims flatten_2d gather gather_nd"
     " mirror_pad permute repeat reshape reverse reverse_sequence roll slice space_to_depth split"
     " split_v squeeze strided_slice tile tile_to_shape transpose unstack",
     "sn", true},
    {"assign concat flatten identity parallel_stack stack stop_gradient", "s", true},
    {"fill select split Where where_np", "ns", true},
    {"compat_sparse_to_dense", "nns", true},
    {"scatter_nd_update scatter_upd", "sns", true},
    {"reshapeas", "s?", true},
    {"equals not_equals", "s", false},
    {"expose identity_n noop rank shape_of shapes_of size size_at", "?", false},
    {"check_numerics", "n?", false},
});

bool isNamed(const Node& node, std::string_view name) {
  return node.namedOp != nullptr && node.namedOp->name() == name;
}

bool onlyPassesOn(const Node& node) {
  return node.kind >= NodeKind::kSwitch && node.kind <= NodeKind::kNextIteration;
}

std::vector<StringUse> stringUsesOf(const Node& node) {
  if (node.kind == NodeKind::kMerge) return {{"", "s", true}};
  if (node.splitsStrings()) return {{"", "s", false}};
  if (onlyPassesOn(node)) return {{"", "sn", true}};
  if (node.namedOp == nullptr) return {};
  std::vector<StringUse> uses;
  std::ranges::copy_if(kStringUses, std::back_inserter(uses), [&](const StringUse& use) {
    return hasWord(use.ops, node.namedOp->name());
  });
  return uses;
}

char letterOf(const StringUse& use, const Node& node, size_t input) {
  const bool isAxis = input + 1 == node.inputs.size() && isNamed(node, "concat") &&
                      node.attributes.flag("axis_is_last_input");
  return isAxis ? 'n' : use.inputs[std::min(input, use.inputs.size() - 1)];
}

// A split tells its axis from its data by their shapes, which is safe if the axis is a stored
// scalar.
bool isStoredAxis(const Variable& axis) {
  return axis.kind == OPNUM_VARIABLE_STORED && axis.value.exists() &&
         axis.value.view().rank() == 0 && kindOf(axis.value.view().dtype) < Kind::kFloat;
}

bool fits(const StringUse& use, const Graph& graph, const Node& node) {
  if (isNamed(node, "split") && node.inputs.size() == 2 &&
      !isStoredAxis(graph.variables[node.inputs[use.inputs.find('n')]]))
    return false;
  // It would convert the code.
  if (isNamed(node, "fill") && node.attributes.has("dtype") &&
      isDTypeCode(node.attributes.integer("dtype")))
    return false;
  for (size_t i = 0; i < node.readInputs().size(); ++i) {
    if (letterOf(use, node, i) == (graph.variables[node.inputs[i]].holdsStrings ? 'n' : 's'))
      return false;
  }
  return true;
}

// Marks the variables that `pending` leads to. step(node, input) gives the outputs that a marked
// input marks.
template <class Step>
std::vector<bool> propagate(Graph& graph, std::vector<int32_t> pending, const Step& step) {
  std::vector<bool> isMarked(graph.variables.size());
  if (pending.empty()) return isMarked;
  std::vector<std::vector<std::pair<Node*, size_t>>> readers(graph.variables.size());
  for (Node& node : graph.nodes) {
    for (size_t i = 0; i < node.readInputs().size(); ++i)
      readers[node.inputs[i]].emplace_back(&node, i);
  }
  // So that a node with many inputs and outputs does not cost their product.
  std::vector<bool> hasMarkedAll(graph.nodes.size());
  while (!pending.empty()) {
    const int32_t variable = pending.back();
    pending.pop_back();
    if (isMarked[variable]) continue;
    isMarked[variable] = true;
    for (const auto& [node, input] : readers[variable]) {
      const auto index = node - graph.nodes.data();
      if (hasMarkedAll[index]) continue;
      const std::span<const int32_t> outputs = step(*node, input);
      hasMarkedAll[index] = outputs.size() == node->outputs.size();
      pending.insert(pending.end(), outputs.begin(), outputs.end());
    }
  }
  return isMarked;
}

// Empty if the node has no such output.
std::span<const int32_t> outputAt(const Node& node, size_t output) {
  return output < node.outputs.size() ? std::span(node.outputs).subspan(output, 1)
                                      : std::span<const int32_t>();
}

std::span<const int32_t> outputsWithStrings(const Node& node, size_t input) {
  if (isNamed(node, "identity_n") || isNamed(node, "expose")) return outputAt(node, input);
  const bool moves = std::ranges::any_of(stringUsesOf(node), [&](const StringUse& use) {
    return use.givesStrings && letterOf(use, node, input) == 's';
  });
  return moves ? node.outputs : std::span<const int32_t>();
}

std::vector<int32_t> sourcesOfStrings(const Graph& graph) {
  std::vector<int32_t> sources;
  for (int32_t i = 0; i < std::ssize(graph.variables); ++i) {
    const Variable& variable = graph.variables[i];
    if (variable.holdsStrings &&
        (variable.producer < 0 || !graph.nodes[variable.producer].isSupported()))
      sources.push_back(i);
  }
  for (const Node& node : graph.nodes) {
    if (!node.splitsStrings()) continue;
    const std::span pieces = outputAt(node, node.kind == NodeKind::kSplitStrings ? 0 : 1);
    sources.insert(sources.end(), pieces.begin(), pieces.end());
  }
  return sources;
}

// The start of the stored strings among its inputs, on one line.
std::string messageOf(const Graph& graph, const Node& node) {
  constexpr size_t kLongest = 300;
  std::string message;
  for (const int32_t input : node.inputs) {
    const Variable& part = graph.variables[input];
    if (part.kind != OPNUM_VARIABLE_STORED || !part.holdsStrings || !part.value.exists() ||
        part.value.view().length != 1 || message.size() >= kLongest)
      continue;
    const std::string_view text =
        graph.strings.at(*reinterpret_cast<const int64_t*>(part.value.data()));
    const size_t room = kLongest - message.size();
    if (!text.empty()) message += concat(message.empty() ? "" : " ", text.substr(0, room));
  }
  std::ranges::replace_if(message, [](unsigned char byte) { return byte < ' '; }, ' ');
  return message;
}

bool givesList(const Node& node) {
  return node.kind >= NodeKind::kCreateList && node.kind <= NodeKind::kPassOn;
}

}  // namespace

void followStrings(Graph& graph) {
  const std::vector<bool> isMarked = propagate(graph, sourcesOfStrings(graph), outputsWithStrings);
  for (size_t i = 0; i < isMarked.size(); ++i) {
    graph.variables[i].holdsStrings = isMarked[i];
    if (isMarked[i]) graph.variables[i].dtype = kStringCodeType;
  }
  for (Node& node : graph.nodes) {
    if (isNamed(node, "Assert") || isNamed(node, "check_numerics"))
      node.message = messageOf(graph, node);
    if (!node.splitsStrings() &&
        std::ranges::none_of(node.readInputs(), [&](int32_t input) { return isMarked[input]; }))
      continue;
    node.misusesStrings = std::ranges::none_of(
        stringUsesOf(node), [&](const StringUse& use) { return fits(use, graph, node); });
    // Its dtype argument says "strings", which the op would refuse.
    if (isNamed(node, "fill")) node.attributes = Attributes(node.namedOp->signature);
  }
}

void followLists(Graph& graph) {
  std::vector<int32_t> lists;
  for (const Node& node : graph.nodes) {
    if (givesList(node)) lists.insert(lists.end(), node.outputs.begin(), node.outputs.end());
  }
  propagate(graph, std::move(lists), [](Node& node, size_t input) {
    if (isNamed(node, "identity") && node.inputs.size() == 1) node.kind = NodeKind::kPassOn;
    const bool passesOn = node.kind == NodeKind::kPassOn || node.kind == NodeKind::kMerge ||
                          (onlyPassesOn(node) && input == 0);
    return passesOn ? node.outputs : std::span<const int32_t>();
  });
}

}  // namespace opnum
