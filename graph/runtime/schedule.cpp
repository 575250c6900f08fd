#include "graph/runtime/schedule.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "graph/ir/lowering.h"
#include "graph/ir/topological_order.h"
#include "graph/runtime/gradient_path.h"

namespace opnum {
namespace {

// Puts each ordinary vertex in a region.
//
// Those that no control flow precedes are always live. They share one region, except that a node
// whose shape depends on a computed value must wait for a later one. Any other vertex joins a
// region only if that region already waits for all that it does. A node that takes gradients along
// a path through other regions gets one of its own, in which that path runs again.
//
// Where the file nests its control flow, each scope has its own regions by the first rule.
class Partition {
 public:
  Partition(const Graph& graph, const Dataflow& flow, std::deque<Region>& regions)
      : regionOf(flow.vertexCount(), -1),
        graph_(graph),
        flow_(flow),
        regions_(regions),
        facts_(flow.vertexCount()) {
    for (const int32_t vertex : flow.order) place(vertex);
    for (const int32_t vertex : std::views::reverse(flow.order)) markStaticInputs(vertex);
  }

  [[nodiscard]] int32_t regionOfVariable(int32_t variable) const {
    const int32_t source = flow_.sourceOf(variable);
    return source < 0 ? -1 : regionOf[source];
  }

  // Whether the region computes that variable for itself, from weights.
  [[nodiscard]] bool repeats(int32_t region, int32_t variable) const {
    return flow_.sourceOf(variable) >= 0 &&
           repeatedMembers_.contains(keyOf(region, flow_.sourceOf(variable)));
  }

  Region::Input& inputOf(int32_t region, int32_t variable) {
    std::vector<Region::Input>& inputs = regions_[region].inputs;
    const auto [found, isNew] = slots_.try_emplace(keyOf(region, variable), inputs.size());
    if (isNew) inputs.push_back({variable, storedValueOf(variable)});
    return inputs[found->second];
  }

  std::vector<int32_t> regionOf;  // of each vertex, or -1
  // For a node that takes gradients in a region of its own: what its repeated path reads.
  std::unordered_multimap<int32_t, int32_t> repeatedReads;

 private:
  struct Facts {
    // How many regions must run, one after another, before its own. -1 after control flow.
    int32_t stage = 0;
    int32_t stored = -1;        // a stored variable that its result is known to equal
    int32_t member = 0;         // its place among the members of its region
    bool isStatic = false;      // it follows from constants and shapes
    int32_t constantNodes = 0;  // that compute it, if they are few and read only constants
  };

  static int64_t keyOf(int32_t region, int32_t variable) {
    return (int64_t{region} << 32) | variable;
  }

  [[nodiscard]] bool isPlainConstant(int32_t variable) const {
    return flow_.sourceOf(variable) < 0 && !flow_.isFed(variable);
  }

  [[nodiscard]] bool isStatic(int32_t variable) const {
    const int32_t source = flow_.sourceOf(variable);
    return source < 0 ? !flow_.isFed(variable) : facts_[source].isStatic;
  }

  [[nodiscard]] int32_t storedValueOf(int32_t variable) const {
    if (flow_.isFed(variable)) return -1;
    const int32_t source = flow_.sourceOf(variable);
    return source < 0 || flow_.nodeAt(source) == nullptr ? variable : facts_[source].stored;
  }

  // The inputs that must have been computed before the vertex can be planned.
  [[nodiscard]] std::vector<int32_t> computedStaticInputs(const Node* node) const {
    std::vector<int32_t> statics;
    for (size_t i = 0; node != nullptr && i < node->inputs.size(); ++i) {
      const int32_t input = node->inputs[i];
      if (needsValueOf(graph_, *node, i) && !isStatic(input) && flow_.sourceOf(input) >= 0)
        statics.push_back(input);
    }
    std::ranges::sort(statics);
    return statics;
  }

  void place(int32_t vertex) {
    const Node* node = flow_.nodeAt(vertex);
    Facts& facts = facts_[vertex];
    if (node != nullptr && !node->isOrdinary()) {
      facts.stage = node->scope < 0 ? -1 : latestStageBefore(vertex) + 1;
      // Weights that pass into a loop or a branch are still constants there.
      if (node->kind == NodeKind::kEnter || node->kind == NodeKind::kSwitch)
        facts.stored = storedValueOf(node->inputs[0]);
      facts.isStatic = facts.stored >= 0;
      return;
    }
    facts.isStatic =
        node == nullptr || node->has(NamedOp::kReadsOnlyShapes) ||
        (!node->isRandom() && !startsGradients(*node) &&
         std::ranges::all_of(node->readInputs(), [&](int32_t input) { return isStatic(input); }));
    const std::vector<int32_t> statics = computedStaticInputs(node);
    bool isConditional = false;
    flow_.forEachInput(vertex, [&](int32_t input) {
      const int32_t source = flow_.sourceOf(input);
      if (source < 0) return;
      isConditional |= facts_[source].stage < 0;
      facts.stage = std::max(
          facts.stage, facts_[source].stage + (std::ranges::binary_search(statics, input) ? 1 : 0));
    });
    if (isConditional) facts.stage = -1;
    if (node != nullptr && takesGradients(*node) && placeApartIfNeeded(vertex)) return;
    // What follows it can then keep its plans, which depend only on the shape that it gives.
    const bool standsAlone =
        node != nullptr && node->has(NamedOp::kShapeFollowsElements) && !facts.isStatic;
    if (standsAlone) facts.stage = latestStageBefore(vertex) + 1;
    const int32_t region = isConditional ? regionToJoin(vertex, statics)
                           : standsAlone
                               ? newRegion()
                               : regionOfStage(node != nullptr ? node->scope : -1, facts.stage);
    regionOf[vertex] = region;
    if (node != nullptr && node->scope >= 0) {
      facts.constantNodes = countConstantNodes(*node);
      for (const int32_t input : flow_.dataInputs(vertex)) repeatIfConstant(region, input);
    }
    facts.member = static_cast<int32_t>(regions_[region].members.size());
    regions_[region].members.push_back({node != nullptr ? vertex : -1});
    const auto isOutside = [&](int32_t input) {
      return !isPlainConstant(input) && regionOfVariable(input) != region;
    };
    for (const int32_t input : flow_.controlInputs(vertex)) {
      if (isOutside(input)) inputOf(region, input);
    }
    for (const int32_t input : flow_.dataInputs(vertex)) {
      if (isOutside(input) && !repeats(region, input)) inputOf(region, input).isRead = true;
    }
  }

  [[nodiscard]] int32_t latestStageBefore(int32_t vertex) const {
    int32_t stage = 0;
    flow_.forEachInput(vertex, [&](int32_t input) {
      if (flow_.sourceOf(input) >= 0) stage = std::max(stage, facts_[flow_.sourceOf(input)].stage);
    });
    return stage;
  }

  [[nodiscard]] int32_t countConstantNodes(const Node& node) const {
    constexpr int32_t kMost = 16;
    int32_t count = 1;
    for (const int32_t input : node.readInputs()) {
      if (isPlainConstant(input)) continue;
      const int32_t earlier =
          flow_.sourceOf(input) >= 0 ? facts_[flow_.sourceOf(input)].constantNodes : 0;
      count += earlier;
      if (earlier == 0 || count > kMost) return 0;
    }
    const bool isPartlyFed =
        std::ranges::any_of(node.outputs, [&](int32_t z) { return flow_.isFed(z); });
    return node.isRandom() || isPartlyFed ? 0 : count;
  }

  // Weights that are transposed or dequantised in one region are still constants in another.
  void repeatIfConstant(int32_t region, int32_t variable) {
    const int32_t source = flow_.sourceOf(variable);
    if (source < 0 || facts_[source].constantNodes == 0 || regionOf[source] == region ||
        repeats(region, variable))
      return;
    for (const int32_t input : flow_.dataInputs(source)) repeatIfConstant(region, input);
    repeatedMembers_[keyOf(region, source)] = regions_[region].members.size();
    regions_[region].members.push_back({source});
  }

  // Of a variable that the region repeats, and so of all that it comes from.
  void markNeededAtOnce(int32_t region, int32_t variable) {
    const int32_t source = flow_.sourceOf(variable);
    if (source < 0) return;
    const size_t member = regionOf[source] == region ? facts_[source].member
                                                     : repeatedMembers_.at(keyOf(region, source));
    regions_[region].members[member].isNeededAtOnce = true;
    for (const int32_t input : flow_.dataInputs(source)) markNeededAtOnce(region, input);
  }

  bool placeApartIfNeeded(int32_t vertex) {
    Facts& facts = facts_[vertex];
    if (facts.stage < 0) {
      fail(OPNUM_UNSUPPORTED, "node '", graph_.nodes[vertex].name,
           "' takes gradients after control flow, which has no derivative");
    }
    const GradientPath path(graph_, flow_, vertex);
    const auto isInStage = [&](int32_t each) {
      return each == vertex || (stages_.contains(keyOf(-1, facts.stage)) &&
                                regionOf[each] == stages_[keyOf(-1, facts.stage)]);
    };
    if (std::ranges::all_of(path.nodes, isInStage)) return false;
    ++facts.stage;
    const int32_t region = regionOf[vertex] = newRegion();
    facts.member = static_cast<int32_t>(path.nodes.size() - 1);
    for (const int32_t each : path.nodes) {
      regions_[region].members.push_back({each});
      const Node& node = graph_.nodes[each];
      for (size_t i = 0; i < node.readInputs().size(); ++i) {
        if (isPlainConstant(node.inputs[i]) || path.carries(node.inputs[i])) continue;
        Region::Input& input = inputOf(region, node.inputs[i]);
        input.isRead = true;
        input.isKeyed |= needsValueOf(graph_, node, i);
        repeatedReads.emplace(vertex, node.inputs[i]);
      }
    }
    return true;
  }

  int32_t newRegion() {
    regions_.emplace_back();
    return static_cast<int32_t>(regions_.size() - 1);
  }

  int32_t regionOfStage(int32_t scope, int32_t stage) {
    const int64_t key = keyOf(scope, stage);
    if (!stages_.contains(key)) stages_[key] = newRegion();
    return stages_[key];
  }

  int32_t regionToJoin(int32_t vertex, std::span<const int32_t> statics) {
    int32_t region = -1;
    flow_.forEachInput(vertex, [&](int32_t input) {
      if (regionOfVariable(input) >= 0 && facts_[flow_.sourceOf(input)].stage < 0)
        region = std::max(region, regionOfVariable(input));
    });
    const auto isInside = [&](int32_t input) { return regionOfVariable(input) == region; };
    bool fits = region >= 0 && std::ranges::none_of(statics, isInside);
    flow_.forEachInput(vertex, [&](int32_t input) {
      // What is fed is always there, and always live.
      fits = fits && (flow_.sourceOf(input) < 0 || isInside(input) ||
                      slots_.contains(keyOf(region, input)));
    });
    return fits ? region : newRegion();
  }

  // Follows each static input back, to the constants, shapes and inputs that it comes from.
  void markStaticInputs(int32_t vertex) {
    const Node* node = flow_.nodeAt(vertex);
    const int32_t region = regionOf[vertex];
    if (node == nullptr || region < 0) return;
    const bool needsAll = regions_[region].members[facts_[vertex].member].isNeededAtOnce &&
                          !node->has(NamedOp::kReadsOnlyShapes);
    for (size_t i = 0; i < node->readInputs().size(); ++i) {
      const int32_t input = node->inputs[i];
      if (isPlainConstant(input) || !(needsAll || needsValueOf(graph_, *node, i))) continue;
      if (regionOfVariable(input) == region) {
        regions_[region].members[facts_[flow_.sourceOf(input)].member].isNeededAtOnce = true;
      } else if (repeats(region, input)) {
        markNeededAtOnce(region, input);
      } else {
        inputOf(region, input).isKeyed = true;
      }
    }
  }

  const Graph& graph_;
  const Dataflow& flow_;
  std::deque<Region>& regions_;
  std::vector<Facts> facts_;
  std::unordered_map<int64_t, int32_t> stages_;          // their regions, by scope and stage
  std::unordered_map<int64_t, size_t> repeatedMembers_;  // by region and node
  std::unordered_map<int64_t, size_t> slots_;            // of inputs, by region and variable
};

void makeStraight(Schedule& schedule, const Dataflow& flow, Partition& partition) {
  if (schedule.regions.empty()) schedule.regions.emplace_back();
  for (const int32_t output : schedule.outputs) {
    if (flow.isFed(output)) partition.inputOf(0, output).isRead = true;
  }
  std::vector<Region::Input> inputs;
  inputs.reserve(schedule.fed.size());
  for (const int32_t variable : schedule.fed) inputs.push_back(partition.inputOf(0, variable));
  Region& region = schedule.regions[0];
  region.inputs = std::move(inputs);
  region.outputs = schedule.outputs;
  region.convertsInputs = true;
  schedule.isStraight = true;
}

// Orders the regions, the control nodes and the inner loops of each frame.
class FrameBuilder {
 public:
  FrameBuilder(Schedule& schedule, const Graph& graph, const Dataflow& flow,
               const Partition& partition)
      : schedule_(schedule),
        graph_(graph),
        flow_(flow),
        partition_(partition),
        unitOfVertex_(flow.vertexCount(), -1),
        isExported_(graph.variables.size()),
        isKept_(graph.variables.size()) {}

  void build() {
    schedule_.frames.resize(flow_.frames.size());
    // A loop's unit has the number of its frame. Unit 0 stands for the caller.
    for (int32_t frame = 0; frame < std::ssize(flow_.frames); ++frame)
      addUnit({Unit::Kind::kLoop, frame}, flow_.frames[frame].parent);
    const auto firstRegion = static_cast<int32_t>(units_.size());
    for (int32_t region = 0; region < std::ssize(schedule_.regions); ++region)
      addUnit({Unit::Kind::kRegion, region}, 0);
    for (const int32_t vertex : flow_.order)
      unitOfVertex_[vertex] = partition_.regionOf[vertex] >= 0
                                  ? firstRegion + partition_.regionOf[vertex]
                                  : addNode(vertex);
    for (const int32_t vertex : flow_.order) {
      if (partition_.regionOf[vertex] >= 0)
        frameOfUnit_[unitOfVertex_[vertex]] = flow_.frameOf[vertex];
    }
    for (const int32_t vertex : flow_.order)
      flow_.forEachInput(vertex, [&](int32_t input) { addRead(vertex, input); });
    for (const auto& [vertex, input] : partition_.repeatedReads) addRead(vertex, input);
    for (const int32_t output : schedule_.outputs) {
      isKept_[output] = true;
      exportValue(output);
    }
    sortUnits();
  }

 private:
  using Unit = Schedule::Unit;

  int32_t addUnit(Unit unit, int32_t frame) {
    units_.push_back(std::move(unit));
    frameOfUnit_.push_back(frame);
    needs_.emplace_back();
    reads_.emplace_back();
    return static_cast<int32_t>(units_.size() - 1);
  }

  // The nodes at a loop's edge are the loop's own work.
  int32_t addNode(int32_t vertex) {
    const int32_t frame = flow_.frameOf[vertex];
    Schedule::Frame& loop = schedule_.frames[frame];
    const NodeKind kind = graph_.nodes[vertex].kind;
    if (kind != NodeKind::kEnter && kind != NodeKind::kExit && kind != NodeKind::kNextIteration)
      return addUnit({Unit::Kind::kNode, vertex}, frame);
    (kind == NodeKind::kEnter ? loop.enters
                              : (kind == NodeKind::kExit ? loop.exits : loop.nextIterations))
        .push_back(vertex);
    return frame;
  }

  void exportValue(int32_t variable) {
    const int32_t region = partition_.regionOfVariable(variable);
    if (region < 0 || isExported_[variable]) return;
    isExported_[variable] = true;
    schedule_.regions[region].outputs.push_back(variable);
  }

  void addRead(int32_t vertex, int32_t variable) {
    const int32_t source = flow_.sourceOf(variable);
    if (source < 0) return;
    const int32_t frame = flow_.frameOfVariable(variable);
    const int32_t writer = unitOfVertex_[source];
    int32_t reader = unitOfVertex_[vertex];
    const int32_t region = partition_.regionOf[vertex];
    if (region >= 0 && (reader == writer || partition_.repeats(region, variable))) return;
    exportValue(variable);
    // The loop itself gives this value to each iteration, or takes it at the end of one.
    if (writer == frame || reader == frame) {
      isKept_[variable] = true;
      return;
    }
    // A read from further in counts as one by the loop around it.
    while (frameOfUnit_[reader] != frame) reader = frameOfUnit_[reader];
    needs_[reader].push_back(writer);
    reads_[reader].push_back(variable);
  }

  void sortUnits() {
    std::vector<int32_t> all(units_.size() - 1);
    std::iota(all.begin(), all.end(), 1);
    const std::vector<int32_t> order = topologicalOrder(needs_, all, [](int32_t /*unit*/) {
      fail(OPNUM_INVALID_FILE, "a loop depends on itself, in a cycle through its own exit");
    });
    for (const int32_t unit : std::views::reverse(order)) {
      for (const int32_t variable : reads_[unit]) {
        if (!isKept_[variable]) units_[unit].releases.push_back(variable);
        isKept_[variable] = true;
      }
    }
    for (const int32_t unit : order)
      schedule_.frames[frameOfUnit_[unit]].units.push_back(std::move(units_[unit]));
  }

  Schedule& schedule_;
  const Graph& graph_;
  const Dataflow& flow_;
  const Partition& partition_;
  std::vector<Unit> units_;
  std::vector<int32_t> frameOfUnit_;
  std::vector<std::vector<int32_t>> needs_;
  std::vector<std::vector<int32_t>> reads_;
  std::vector<int32_t> unitOfVertex_;
  std::vector<bool> isExported_;
  std::vector<bool> isKept_;
};

}  // namespace

Schedule::Schedule(const Graph& graph, std::span<const int32_t> fedVariables,
                   std::span<const int32_t> wanted)
    : fed(fedVariables.begin(), fedVariables.end()), outputs(wanted.begin(), wanted.end()) {
  const Dataflow flow(graph, fed, outputs);
  Partition partition(graph, flow, regions);
  if (regions.size() <= 1 && std::ranges::all_of(flow.order, [&](int32_t vertex) {
        return partition.regionOf[vertex] == 0;
      })) {
    makeStraight(*this, flow, partition);
  } else {
    FrameBuilder(*this, graph, flow, partition).build();
  }
}

}  // namespace opnum
