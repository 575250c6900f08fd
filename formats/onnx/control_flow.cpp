#include "formats/onnx/control_flow.h"

#include <set>

namespace opnum::onnx {
namespace {

Values slice(const Values& values, size_t first, size_t end = SIZE_MAX) {
  const std::span part =
      std::span(values).first(std::min(end, values.size())).subspan(std::min(first, values.size()));
  return {part.begin(), part.end()};
}

Values operator+(Values first, const Values& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

class ControlFlow {
 public:
  ControlFlow(Assembly& assembly, const ControlNode& node) : assembly_(assembly), node_(node) {}

  Values addIf() {
    checkInputs(1, 1, 0);
    const std::array<int32_t, 2> pivots = addSwitch(node_.place, node_.inputs[0], node_.inputs[0]);
    std::array<Values, 2> results;
    for (const size_t side : {0, 1}) {
      const Place branch{node_.place.name, assembly_.newScope(), pivots[side]};
      // An output may be a value from outside, which is live whichever branch is taken.
      for (const int32_t output : body(side == 1 ? "then_branch" : "else_branch").add(branch, {}))
        results[side].push_back(assembly_.add(branch, NodeKind::kPassOn, "Identity", {output}));
    }
    if (results[0].size() != results[1].size())
      refuseFile("its branches have different numbers of outputs");
    for (size_t i = 0; i < results[0].size(); ++i)
      results[0][i] =
          assembly_.add(node_.place, NodeKind::kMerge, "merge", {results[0][i], results[1][i]});
    return results[0];
  }

  Values addLoop() {
    checkInputs(0, SIZE_MAX, 2);
    Values inputs = node_.inputs;
    inputs.resize(std::max<size_t>(inputs.size(), 2), -1);
    const Body& step = body("body");
    const size_t carried = inputs.size() - 2;
    if (step.outputs.size() <= carried) refuseFile("its body has too few outputs");
    Values results = repeat(node_.place, inputs[0], inputs[1], slice(inputs, 2),
                            step.outputs.size() - 1 - carried, step.add);
    for (size_t i = carried; i < results.size(); ++i)
      results[i] = stacked(node_.place, results[i], 0, false, step.outputs[i + 1]);
    return results;
  }

  Values addScan() {
    const NodeDescription& description = node_.description;
    const bool hasBatch = description.opset < 9;
    checkInputs(1, SIZE_MAX, hasBatch ? 1 : 0);
    if (hasBatch && node_.inputs[0] >= 0) fail(OPNUM_UNSUPPORTED, "sequence_lens is not supported");
    const Values inputs = slice(node_.inputs, hasBatch ? 1 : 0);
    const Body& step = body("body");
    const size_t sequences = description.positive("num_scan_inputs");
    if (sequences > inputs.size() || step.outputs.size() < inputs.size() - sequences)
      refuseFile("it has too few inputs or outputs");
    const ScanAxes axes{description.integers("scan_input_axes"),
                        description.integers(hasBatch ? "directions" : "scan_input_directions"),
                        description.integers("scan_output_axes"),
                        description.integers("scan_output_directions")};
    const auto scanOne = [&](const Place& place, const Values& given) {
      return scan(place, given, inputs.size() - sequences, axes, step);
    };
    return hasBatch ? scan(node_.place, inputs, 0, {}, {scanOne, step.outputs})
                    : scanOne(node_.place, inputs);
  }

  Values addSequenceMap() {
    checkInputs(1, SIZE_MAX, 0);
    const Body& step = body("body");
    const int32_t length = assembly_.add(node_.place, "opnum_common_sequence_length", node_.inputs);
    return repeat(node_.place, length, -1, {}, step.outputs.size(),
                  [&](const Place& inside, const Values& given) {
                    Values items;
                    for (const int32_t input : node_.inputs)
                      items.push_back(assembly_.add(inside, "SequenceAt", {input, given[0]},
                                                    {{"opnum_passes_arrays", 1}}));
                    return Values{given[1]} + step.add(inside, items);
                  });
  }

 private:
  // A list that is empty is all zeros.
  struct ScanAxes {
    Shape inputAxes;
    Shape inputDirections;
    Shape outputAxes;
    Shape outputDirections;
  };

  static int64_t entryOf(const Shape& list, size_t index) {
    if (!list.empty() && index >= list.size())
      refuseFile("a list of its axes or directions is too short");
    return list.empty() ? 0 : list[index];
  }

  // Only the first `optional` inputs may be left out.
  void checkInputs(size_t least, size_t most, size_t optional) const {
    const Values& inputs = node_.inputs;
    if (inputs.size() < least || inputs.size() > most ||
        std::ranges::count(slice(inputs, optional), -1) > 0)
      refuseFile("it lacks an input, or has too many");
  }

  [[nodiscard]] const Body& body(std::string_view name) const {
    const auto found = node_.bodies.find(name);
    if (found == node_.bodies.end()) refuseFile("it has no ", name);
    return found->second;
  }

  // For a false condition, and for a true one.
  std::array<int32_t, 2> addSwitch(const Place& place, int32_t value, int32_t condition) {
    const std::array sides = {assembly_.addVariable(place.name + "/false"),
                              assembly_.addVariable(place.name + "/true")};
    assembly_.addNode(place, NodeKind::kSwitch, "switch", {value, condition}, {sides[0], sides[1]});
    return sides;
  }

  int32_t mayGoOn(const Place& place, int32_t iteration, int32_t limit, int32_t condition) {
    if (limit < 0) return condition >= 0 ? condition : assembly_.addConstant(place, Value(Bool{1}));
    const int32_t isBelow = assembly_.add(place, "Less", {iteration, limit});
    return condition >= 0 ? assembly_.add(place, "And", {isBelow, condition}) : isBelow;
  }

  // `step` takes the iteration, the condition and the carried values. It gives the next condition,
  // the next carried values and those to collect. The results are the last carried values, and then
  // a sequence of each collected one. The body itself decides whether to go on, so that an
  // iteration is one region.
  Values repeat(const Place& place, int32_t limit, int32_t condition, const Values& carried,
                size_t collected, const decltype(Body::add)& step) {
    const int32_t zero = assembly_.addConstant(place, Value(int64_t{0}));
    Values initial = Values{zero, mayGoOn(place, zero, limit, condition)} + carried;
    for (size_t i = 0; i < collected; ++i)
      initial.push_back(assembly_.add(place, "SequenceEmpty", {}));
    const int32_t gate = assembly_.add(place, NodeKind::kPassOn, "Identity", {zero});
    const size_t firstNode = assembly_.graph.nodes.size();
    const Place edge{place.name, place.scope};
    Values merged;
    Values returning;
    for (const int32_t value : initial) {
      const int32_t entered =
          assembly_.add({place.name, place.scope, gate}, NodeKind::kEnter, "enter", {value});
      assembly_.graph.nodes.back().frameName = assembly_.graph.variables[gate].name;
      returning.push_back(assembly_.addVariable(place.name + "/next_iteration"));
      merged.push_back(assembly_.add(edge, NodeKind::kMerge, "merge", {entered, returning.back()}));
    }
    Values results;
    Values current;
    for (const int32_t value : merged) {
      const std::array<int32_t, 2> sides = addSwitch(edge, value, merged[1]);
      results.push_back(assembly_.add(edge, NodeKind::kExit, "exit", {sides[0]}));
      current.push_back(sides[1]);
    }
    const Place inside{place.name, assembly_.newScope(), current[1]};
    const size_t firstCollected = 2 + carried.size();
    Values next =
        Values{assembly_.add(inside, "Add",
                             {current[0], assembly_.addConstant(place, Value(int64_t{1}))})} +
        step(inside, slice(current, 0, firstCollected));
    next[1] = mayGoOn(inside, next[0], limit, condition >= 0 ? next[1] : -1);
    for (size_t i = 0; i < initial.size(); ++i) {
      if (i >= firstCollected)
        next[i] = assembly_.add(inside, "SequenceInsert", {current[i], next[i]});
      assembly_.addNode(inside, NodeKind::kNextIteration, "next_iteration", {next[i]},
                        {returning[i]});
    }
    waitForAllThatIsRead(gate, firstNode);
    return slice(results, 2);
  }

  // A loop starts once all that it reads from outside is there. Those variables are older than its
  // gate.
  void waitForAllThatIsRead(int32_t gate, size_t firstNode) {
    Graph& graph = assembly_.graph;
    std::set<int32_t> outside;
    for (const Node& node : std::span(graph.nodes).subspan(firstNode)) {
      for (const int32_t input : node.inputs) {
        if (input < gate) outside.insert(input);
      }
    }
    Values& awaited = graph.nodes[graph.variables[gate].producer].controlInputs;
    awaited.insert(awaited.end(), outside.begin(), outside.end());
  }

  // Without any iteration, the result has the type that the body declares.
  int32_t stacked(const Place& place, int32_t sequence, int64_t axis, bool reverses,
                  const ValueMessage& declared) {
    const int32_t result =
        assembly_.add(place, "ConcatFromSequence", {sequence},
                      {{"axis", axis}, {"new_axis", 1}, {"opnum_reverses", reverses ? 1 : 0}});
    Shape shape = declared.shape.value_or(std::vector<int64_t>());
    std::ranges::replace(shape, -1, 0);
    const auto rank = std::ssize(shape) + 1;
    shape.insert(shape.begin() + std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank - 1),
                 0);
    if (declared.dtype)
      assembly_.graph.nodes.back().scalar = assembly_.emptyArray(*declared.dtype, shape);
    return result;
  }

  Values scan(const Place& place, const Values& inputs, size_t states, const ScanAxes& axes,
              const Body& step) {
    const auto constant = [&](int64_t value) { return assembly_.addConstant(place, Value(value)); };
    Values lengths;
    for (size_t i = 0; states + i < inputs.size(); ++i) {
      const int32_t shape = assembly_.add(place, "Shape", {inputs[states + i]});
      lengths.push_back(
          assembly_.add(place, "Gather", {shape, constant(entryOf(axes.inputAxes, i))}));
    }
    const int32_t length =
        lengths.size() > 1 ? assembly_.add(place, "opnum_common_length", lengths) : lengths[0];
    Values results = repeat(
        place, length, -1, slice(inputs, 0, states), step.outputs.size() - states,
        [&](const Place& inside, const Values& given) {
          Values items = slice(given, 2);
          for (size_t i = 0; states + i < inputs.size(); ++i) {
            const int32_t index = entryOf(axes.inputDirections, i) != 0
                                      ? assembly_.add(inside, "Sub", {constant(-1), given[0]})
                                      : given[0];
            items.push_back(assembly_.add(inside, "Gather", {inputs[states + i], index},
                                          {{"axis", entryOf(axes.inputAxes, i)}}));
          }
          return Values{given[1]} + step.add(inside, items);
        });
    for (size_t i = states; i < results.size(); ++i)
      results[i] = stacked(place, results[i], entryOf(axes.outputAxes, i - states),
                           entryOf(axes.outputDirections, i - states) != 0, step.outputs[i]);
    return results;
  }

  Assembly& assembly_;
  const ControlNode& node_;
};

}  // namespace

bool isControlOp(std::string_view name) {
  return name == "If" || name == "Loop" || name == "Scan" || name == "SequenceMap";
}

Values addControlNode(Assembly& assembly, std::string_view op, const ControlNode& node) {
  ControlFlow flow(assembly, node);
  if (op == "If") return flow.addIf();
  if (op == "Loop") return flow.addLoop();
  return op == "Scan" ? flow.addScan() : flow.addSequenceMap();
}

}  // namespace opnum::onnx
