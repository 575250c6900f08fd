// A graph, as a builder or a file's reader makes it. Nodes and variables refer to each other by
// index.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph/ir/string_table.h"
#include "opnum/graph.h"
#include "ops/backend/tensor.h"
#include "ops/catalogue/catalogue.h"
#include "ops/library/named_op.h"

namespace opnum {

struct Variable {
  std::string name;
  opnumVariableKind kind = OPNUM_VARIABLE_COMPUTED;
  std::optional<DType> dtype;
  std::optional<std::vector<int64_t>> shape;  // -1 is a free size
  std::vector<std::string> axisNames;         // if the file names any free size
  // Of an input: what the graph was built to rely on, with -1 for any size. A run checks it.
  std::optional<std::vector<int64_t>> requiredShape;
  Tensor value;  // absent if the file has none, or one of a dtype that we lack
  // If it is not -1, the value lies in panels, and has two axes in the place of this one: the
  // panel, and the column within it.
  int panelAxis = -1;
  bool holdsStrings = false;  // as codes, of kStringCodeType
  int32_t producer = -1;
  bool isOutput = false;  // the file lists it as one, or else it is a result that no node reads
  std::vector<int32_t> controlInputs;  // a stored value is live only if these are
};

enum class NodeKind : uint8_t {
  kUnsupported,
  kLegacy,
  kNamed,
  kSwitch,
  kMerge,
  kLoopCondition,
  kEnter,
  kExit,
  kNextIteration,
  // These give a list.
  kCreateList,
  kCloneList,
  kWriteList,
  kScatterList,
  kSplitList,
  kUnstackList,
  kDeleteFromList,
  kPassOn,
  // These read one.
  kReadList,
  kGatherList,
  kPickList,
  kConcatList,
  kListSize,

  // ONNX's sequences and optional values. Unlike a list, neither ever changes.
  kMakeSequence,
  kInsertInSequence,
  kEraseFromSequence,
  kSequenceAt,
  kSequenceLength,
  kSplitToSequence,
  kJoinSequence,
  kNoValue,
  kHasValue,

  kSplitStrings,
  kSparseSplitStrings,
};

struct Node {
  std::string name;
  std::string opName;
  NodeKind kind = NodeKind::kUnsupported;
  const OpInfo* legacyOp = nullptr;
  const NamedOp* namedOp = nullptr;
  std::vector<int32_t> inputs;
  std::vector<int32_t> outputs;
  std::vector<int32_t> controlInputs;  // variables that must be live first
  Attributes attributes;               // of a named op or a list op
  bool takesDeclaredTypes = false;     // its results are cast to the dtypes of their variables
  bool needsOpnum = false;  // other programs could not load it, or would compute it wrongly
  bool misusesStrings = false;
  std::string message;  // of an Assert
  // If the file nests its control flow: the branch or loop body that the node is in, or 0 for none.
  // The nodes of one scope are live or dead together.
  int32_t scope = -1;

  // Of a legacy op.
  std::vector<double> parameters;
  std::vector<int32_t> dimensions;
  Tensor scalar;
  bool keepsDims = false;
  bool isBiasCorrected = true;
  bool startsFromLimit = false;  // see ProgramBuilder::Reduction
  std::optional<Shape> randomShape;

  // Of an enter.
  std::string frameName;
  bool isLoopInvariant = false;

  [[nodiscard]] bool isSupported() const { return kind != NodeKind::kUnsupported; }
  [[nodiscard]] bool isOrdinary() const {
    return kind == NodeKind::kLegacy || kind == NodeKind::kNamed;
  }
  [[nodiscard]] bool isSequenceOp() const {
    return kind >= NodeKind::kMakeSequence && kind <= NodeKind::kHasValue;
  }
  [[nodiscard]] bool splitsStrings() const {
    return kind == NodeKind::kSplitStrings || kind == NodeKind::kSparseSplitStrings;
  }
  [[nodiscard]] bool has(NamedOp::Trait trait) const {
    return namedOp != nullptr && namedOp->has(trait);
  }
  [[nodiscard]] bool isRandom() const {
    return has(NamedOp::kIsRandom) || (legacyOp != nullptr && legacyOp->family == Family::RANDOM);
  }

  [[nodiscard]] std::span<const int32_t> readInputs() const {
    return std::span(inputs).first(
        has(NamedOp::kReadsOnlyFirst) ? std::min<size_t>(inputs.size(), 1) : inputs.size());
  }
};

// Lets a map of strings be searched with a view.
struct NameHash : std::hash<std::string_view> {
  using is_transparent = void;
};

struct Graph {
  std::vector<Variable> variables;
  std::vector<Node> nodes;
  std::unordered_map<std::string, int32_t, NameHash, std::equal_to<>> variableByName;
  StringTable strings;
  std::vector<int32_t> outputOrder;  // if the format gives its outputs one
};

// "'a', 'b'"
template <class Names>
std::string quotedList(const Names& names) {
  std::string text;
  for (const auto& name : names) text += concat(text.empty() ? "" : ", ", "'", name, "'");
  return text;
}

// "node 'z' (add of float32[2], float32[3])"
template <class Inputs, class ToText>
std::string describeNode(const Node& node, const Inputs& inputs, const ToText& text) {
  std::string list;
  for (const auto& input : inputs) list += concat(list.empty() ? " of " : ", ", text(input));
  if (!node.message.empty()) list += concat(", with the message \"", node.message, "\"");
  return concat("node '", node.name, "' (", node.opName, list, ")");
}

}  // namespace opnum
