// The graph is lowered for the whole axis and for each length of chunk. Two things must hold. Each
// of those programs treats its slices apart and alike. And the length affects nothing but sizes.

#include "graph/runtime/chunking.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "compiler/separability.h"
#include "graph/ir/lowering.h"
#include "ops/planners/elementwise.h"

namespace opnum {
namespace {

template <class... Parts>
[[noreturn]] void refuse(const Node& node, const Parts&... cause) {
  fail(OPNUM_INVALID_ARGUMENT, "node '", node.name, "' (", node.opName, ") ", cause...);
}

bool takesOnlyAShape(const Graph& graph, const Node& node, size_t input) {
  constexpr auto kOps =
      std::to_array<std::string_view>({"reshape", "broadcast_to", "fill", "create", "tile",
                                       "Reshape", "Expand", "ConstantOfShape", "Tile"});
  return node.namedOp != nullptr && std::ranges::count(kOps, node.namedOp->name()) > 0 &&
         needsValueOf(graph, node, input);
}

// The graph's program for one length of the chunked axis.
class Lowering {
 public:
  Lowering(const Backend& host, const Graph& graph, int64_t sliceCount)
      : length(sliceCount), graph_(graph), builder_(host, limits_) {}

  void addInput(const Region::Input& input, ArrayView array, int32_t axis) {
    const DType dtype = graph_.variables[input.variable].dtype.value_or(array.dtype);
    if (input.isKeyed) {
      if (array.data == nullptr && array.length > 0) {
        fail(OPNUM_INVALID_ARGUMENT, "the elements of '", graph_.variables[input.variable].name,
             "' decide a shape");
      }
      refs_[input.variable] = builder_.constant(copyOf(builder_.host(), array, dtype));
      return;
    }
    Shape shape(array.shape.begin(), array.shape.end());
    if (axis >= 0) shape[axis] = length;
    const Layout dense(dtype, shape);
    refs_[input.variable] = builder_.input(0, dense.view(nullptr));
    inputAxes_[input.variable] = axis;
  }

  void addNode(int32_t index, bool isNeededAtOnce) {
    const Node& node = graph_.nodes[index];
    Refs inputs;
    for (const int32_t input : node.readInputs()) inputs.push_back(refOf(input));
    firstSteps_.emplace_back(index, program().steps.size());
    const Refs results = lowerNode(builder_, graph_, index, inputs, isNeededAtOnce);
    for (size_t i = 0; i < std::min(results.size(), node.outputs.size()); ++i)
      refs_.try_emplace(node.outputs[i], results[i]);
  }

  const Ref& refOf(int32_t index) {
    const Variable& variable = graph_.variables[index];
    if (refs_.contains(index)) return refs_[index];
    if (!variable.value.exists()) fail(OPNUM_INVALID_FILE, "'", variable.name, "' has no value");
    return refs_[index] = lowerStored(builder_, variable);
  }

  // Nothing unless they are known, and few.
  std::optional<std::string> elementsOf(const Ref& ref) const {
    if (!builder_.isConstant(ref) || ref.length() > OPNUM_MAX_RANK) return {};
    const Tensor elements = builder_.contents(ref, ref.dtype);
    return std::string(reinterpret_cast<const char*>(elements.data()), elements.view().endByte);
  }

  // The scalar constants that the last node's steps use, such as one over the size of a batch.
  std::set<std::optional<std::string>> lastScalars() const {
    std::set<std::optional<std::string>> scalars;
    for (const Step& step : std::span(program().steps).subspan(firstSteps_.back().second)) {
      for (Ref input : step.inputs) {
        if (!program().is(input, Buffer::Kind::kConstant) ||
            std::ranges::count(input.strides, 0) != input.rank())
          continue;
        input.shape = input.strides = {};
        scalars.insert(elementsOf(input));
      }
    }
    return scalars;
  }

  void prove(const std::map<int32_t, int32_t>& outputAxes) {
    SeparabilityProof proof(program(), length);
    for (const auto& [output, axis] : outputAxes) {
      if (!proof.require(refOf(output), {axis})) {
        fail(OPNUM_INVALID_ARGUMENT, "'", graph_.variables[output].name,
             "' mixes elements along it, or depends on their positions");
      }
    }
    std::span<const Step> steps = program().steps;
    for (const auto& [index, first] : std::views::reverse(firstSteps_)) {
      const Node& node = graph_.nodes[index];
      const auto passes = [&](const Step& step) { return proof.passThrough(step); };
      if (!(node.opName == "opnum_take_along_axis"
                ? passThroughTakeAlongAxis(proof, node)
                : std::ranges::all_of(std::views::reverse(steps.subspan(first)), passes))) {
        refuse(node, node.isRandom() ? "is random"
                                     : "mixes elements along it, or depends on their positions");
      }
      steps = steps.first(first);
    }
    for (const auto& [input, axis] : inputAxes_) {
      if (!proof.isUsed(refOf(input)) || proof.require(refOf(input), {axis})) continue;
      fail(OPNUM_INVALID_ARGUMENT, "the graph mixes elements of '", graph_.variables[input].name,
           "' along it, or does not line that input up with the others");
    }
  }

  const int64_t length;

 private:
  [[nodiscard]] const Program& program() const { return builder_.program(); }

  // Its steps list every element's position, which hides that it stays within each line.
  bool passThroughTakeAlongAxis(SeparabilityProof& proof, const Node& node) {
    const Ref& z = refOf(node.outputs[0]);
    if (!proof.isUsed(z)) return true;
    const auto slicing = proof.requirementOn(z);
    if (!slicing || slicing->axis == resolveAxis(node.attributes.integer("axis"), z.rank()))
      return false;
    return std::ranges::all_of(node.inputs, [&](int32_t input) {
      const Ref& x = refOf(input);
      const bool hasAxis = slicing->axis >= 0 && x.shape[slicing->axis] > 1;
      return proof.require(x, {hasAxis ? slicing->axis : -1, slicing->run});
    });
  }

  const Graph& graph_;
  Limits limits_;
  ProgramBuilder builder_;
  std::map<int32_t, Ref> refs_;
  std::map<int32_t, int32_t> inputAxes_;
  std::vector<std::pair<int32_t, size_t>> firstSteps_;  // of each node
};

class ChunkCheck {
 public:
  // The lengths ascend, and the last is the whole axis's.
  ChunkCheck(const Backend& host, const Graph& graph, const std::set<int64_t>& lengths)
      : graph_(graph) {
    for (const int64_t length : lengths) lowerings_.emplace_back(host, graph, length);
  }

  void addInput(const Region::Input& input, const ArrayView& array, int32_t axis) {
    for (Lowering& each : lowerings_) each.addInput(input, array, axis);
    if (axis >= 0) axes_[input.variable] = axis;
  }

  void addNode(const Region::Member& member) {
    const Node& node = graph_.nodes[member.node];
    const std::span inputs = node.readInputs();
    const bool readsLength = std::ranges::any_of(inputs, [&](int32_t input) {
      return holdLength_.contains(input) ||
             (axes_.contains(input) && node.has(NamedOp::kReadsOnlyShapes));
    });
    for (Lowering& each : lowerings_) {
      withSubject(
          [&] { return each.length == whole().length ? "the whole" : "a chunk of it fails"; },
          [&] {
            each.addNode(member.node, member.isNeededAtOnce || (readsLength && areKnown(inputs)));
          });
      // The short lengths come first, to refuse before the whole axis builds a large table.
      if (&each != &lowerings_.front()) checkNode(node, each);
    }
    for (const int32_t output : node.outputs) {
      if (readsLength && !axes_.contains(output) && !hasSameElements(output))
        holdLength_.insert(output);
    }
  }

  std::vector<ChunkedOutput> finish(std::span<const int32_t> outputs) {
    std::vector<ChunkedOutput> results;
    std::map<int32_t, int32_t> outputAxes;
    for (const int32_t output : outputs) {
      const Ref& ref = whole().refOf(output);
      const int32_t axis = axes_.contains(output) ? axes_[output] : -1;
      if (lowerings_.size() > 1 && (axis < 0 || ref.shape[axis] != whole().length))
        fail(OPNUM_INVALID_ARGUMENT, "'", graph_.variables[output].name,
             "' does not keep that axis");
      results.push_back({Layout(ref.dtype, ref.shape), axis});
      outputAxes[output] = axis;
    }
    for (Lowering& each : lowerings_) {
      if (each.length > 1) each.prove(outputAxes);
    }
    return results;
  }

 private:
  Lowering& whole() { return lowerings_.back(); }

  bool areKnown(std::span<const int32_t> variables) {
    return std::ranges::all_of(variables, [&](int32_t variable) {
      return !axes_.contains(variable) && whole().elementsOf(whole().refOf(variable));
    });
  }

  bool hasSameElements(int32_t variable) {
    const std::optional<std::string> elements = whole().elementsOf(whole().refOf(variable));
    return elements && std::ranges::all_of(lowerings_, [&](Lowering& each) {
             return each.elementsOf(each.refOf(variable)) == elements;
           });
  }

  // Compares the node with itself for the shortest chunk.
  void checkNode(const Node& node, Lowering& longer) {
    Lowering& shortest = lowerings_.front();
    const std::span inputs = node.readInputs();
    const bool readsAxis =
        !node.has(NamedOp::kReadsOnlyShapes) &&
        std::ranges::any_of(inputs, [&](int32_t x) { return axes_.contains(x); });
    bool keepsAxis = false;
    for (const int32_t output : node.outputs) {
      const int32_t axis = axisThatFollows(node, shortest.refOf(output).shape,
                                           longer.refOf(output).shape, longer.length);
      if (axis < 0 && (readsAxis || axes_.contains(output))) refuse(node, kLosesAxis);
      if (axis >= 0 && axes_.try_emplace(output, axis).first->second != axis)
        refuse(node, kLosesAxis);
      keepsAxis |= axis >= 0;
    }
    if (!keepsAxis) return;
    bool usesLength = shortest.lastScalars() != longer.lastScalars();
    for (size_t i = 0; i < inputs.size(); ++i)
      usesLength |= holdLength_.contains(inputs[i]) && !takesOnlyAShape(graph_, node, i);
    if (usesLength) refuse(node, "mixes the length of the axis into its elements");
  }

  // The one whose size is in proportion to the length, or -1 if the shapes are equal.
  int32_t axisThatFollows(const Node& node, Shape shorter, const Shape& longer, int64_t length) {
    if (shorter == longer) return -1;
    const auto axis = std::ranges::mismatch(shorter, longer).in1 - shorter.begin();
    if (shorter.size() != longer.size() ||
        times(shorter[axis], length) != times(longer[axis], lowerings_.front().length))
      refuse(node, kLosesAxis);
    shorter[axis] = longer[axis];
    if (shorter != longer) refuse(node, kLosesAxis);
    return static_cast<int32_t>(axis);
  }

  static constexpr const char* kLosesAxis = "does not keep that axis, or mixes elements along it";

  const Graph& graph_;
  std::deque<Lowering> lowerings_;
  std::map<int32_t, int32_t> axes_;  // of the variables whose size follows the length
  std::set<int32_t> holdLength_;     // the others whose elements depend on it
};

std::set<int64_t> lengthsToCheck(std::span<const Feed> feeds, Axes axes, Sizes chunkLengths) {
  std::set<int64_t> lengths;
  for (size_t i = 0; i < feeds.size(); ++i) {
    if (axes[i] < -1 || axes[i] >= feeds[i].array.rank())
      fail(OPNUM_OUT_OF_RANGE, "input '", feeds[i].name, "' has no axis ", axes[i]);
    if (axes[i] >= 0) lengths.insert(feeds[i].array.shape[axes[i]]);
  }
  if (lengths.empty()) return {1};
  if (lengths.size() > 1) fail(OPNUM_WRONG_SHAPE, "the chunked axes differ in length");
  const int64_t whole = *lengths.begin();
  for (const int64_t length : chunkLengths) {
    if (length < 1 || length >= whole)
      fail(OPNUM_INVALID_ARGUMENT, "a chunk's length is ", length,
           ", but must be at least 1 and less than the axis's, ", whole);
    lengths.insert(length);
  }
  if (lengths.size() == 1)
    fail(OPNUM_INVALID_ARGUMENT, "an input is chunked, but no chunk length is given");
  // A second short length shows most faults at little cost.
  lengths.insert(*lengths.begin() + 1);
  return lengths;
}

}  // namespace

std::vector<ChunkedOutput> checkChunks(const Backend& host, const Engine& engine,
                                       std::span<const Feed> feeds, Axes axes, Sizes chunkLengths,
                                       std::span<const Target> targets) {
  const Graph& graph = engine.graph();
  const std::set<int64_t> lengths = lengthsToCheck(feeds, axes, chunkLengths);
  const std::shared_ptr<const Schedule> schedule = engine.schedule(feeds, targets);
  if (!schedule->isStraight)
    fail(OPNUM_UNSUPPORTED, "the graph has control flow, or a shape that depends on elements");
  const Region& region = schedule->regions[0];
  ChunkCheck check(host, graph, lengths);
  for (size_t i = 0; i < feeds.size(); ++i) {
    const std::optional<Shape>& required = graph.variables[schedule->fed[i]].requiredShape;
    if (axes[i] >= 0 && required && (*required)[axes[i]] != -1)
      fail(OPNUM_WRONG_SHAPE, "the graph was built for the whole of that axis");
    check.addInput(region.inputs[i], feeds[i].array, axes[i]);
  }
  // An Assert may look at all of its chunk, since no result comes of that.
  std::set<int32_t> needed(region.outputs.begin(), region.outputs.end());
  std::vector<Region::Member> members;
  for (const Region::Member& member : std::views::reverse(region.members)) {
    if (member.node < 0) continue;
    const Node& node = graph.nodes[member.node];
    if (std::ranges::none_of(node.outputs, [&](int32_t z) { return needed.contains(z); })) continue;
    needed.insert(node.readInputs().begin(), node.readInputs().end());
    members.push_back(member);
  }
  for (const Region::Member& member : std::views::reverse(members)) check.addNode(member);
  return check.finish(region.outputs);
}

}  // namespace opnum
