#include "graph/executor.h"

#include <set>

#include "graph/node_runner.h"
#include "helpers/error.h"
#include "ops/elementwise.h"

namespace opnum {
namespace {

template <class Names>
std::string joined(const Names& names) {
  std::string text;
  for (const auto& name : names) text += concat(text.empty() ? "" : ", ", "'", name, "'");
  return text;
}

class Run {
 public:
  Run(const Backend& backend, const Graph& graph)
      : backend_(backend),
        graph_(graph),
        values_(graph.variables.size()),
        readsLeft_(graph.variables.size()),
        marks_(graph.nodes.size(), Mark::kUnseen) {}

  // Any variable may be fed, which cuts off whatever would have computed it.
  void feed(const Feed& feed) {
    const int32_t index = find(feed.name, true);
    if (values_[index].exists())
      fail(OPNUM_INVALID_ARGUMENT, "input '", feed.name, "' is given twice");
    const DType wanted = graph_.variables[index].dtype.value_or(feed.array.dtype);
    if (kindOf(feed.array.dtype) > kindOf(wanted)) {
      fail(OPNUM_WRONG_DTYPE, "input '", feed.name, "' has dtype ", feed.array.dtype,
           ", but the graph takes ", wanted);
    }
    values_[index] =
        feed.array.dtype == wanted ? Tensor(feed.array) : snapshot(backend_, feed.array, wanted);
  }

  std::vector<Tensor> compute(std::span<const std::string_view> names) {
    std::vector<int32_t> outputs;
    for (const std::string_view name : names) {
      outputs.push_back(find(name, false));
      schedule(outputs.back());
    }
    if (!unsupported_.empty())
      fail(OPNUM_UNSUPPORTED, "the outputs need unsupported ops: ", joined(unsupported_));
    if (!missing_.empty()) fail(OPNUM_INVALID_ARGUMENT, "missing input: ", joined(missing_));

    for (const int32_t node : order_) step(graph_.nodes[node]);
    std::vector<Tensor> results;
    for (const int32_t output : outputs) {
      Tensor value = take(output);
      const bool isOwn = value.isSoleOwner() && value.view().isRowMajor();
      results.push_back(isOwn ? std::move(value)
                              : copyOf(backend_, value.view(), value.view().dtype));
    }
    return results;
  }

 private:
  enum class Mark : uint8_t { kUnseen, kOpen, kScheduled };

  [[nodiscard]] int32_t find(std::string_view name, bool isInput) const {
    const auto found = graph_.variableByName.find(std::string(name));
    if (found != graph_.variableByName.end()) return found->second;
    std::vector<std::string_view> candidates;
    for (const Variable& variable : graph_.variables) {
      if (isInput ? variable.kind == OPNUM_VARIABLE_INPUT : variable.isOutput())
        candidates.emplace_back(variable.name);
    }
    fail(OPNUM_INVALID_ARGUMENT, "the graph has no variable '", name, "'; its ",
         isInput ? "inputs" : "final outputs", " are ",
         candidates.empty() ? "none" : joined(candidates));
  }

  // Counts a read of the variable, and returns the node that must run first, or -1.
  int32_t require(int32_t index) {
    ++readsLeft_[index];
    const Variable& variable = graph_.variables[index];
    if (values_[index].exists()) return -1;
    if (variable.hasControlDependencies) unsupported_.emplace("control dependencies");
    if (variable.producer >= 0) return variable.producer;
    if (variable.value.exists()) {
      values_[index] = variable.value;
    } else if (variable.kind == OPNUM_VARIABLE_INPUT) {
      missing_.emplace(variable.name);
    } else if (!variable.dtype) {
      unsupported_.emplace("strings");
    } else {
      fail(OPNUM_INVALID_FILE, "variable '", variable.name,
           "' has no value, and no node computes it");
    }
    return -1;
  }

  // Depth first, on a stack of its own: a graph may be deeper than the C stack.
  void schedule(int32_t output) {
    std::vector<std::pair<int32_t, size_t>> open;
    const auto visit = [&](int32_t node) {
      if (node < 0 || marks_[node] == Mark::kScheduled) return;
      if (marks_[node] == Mark::kOpen) {
        // A loop's cycle passes through control flow, which is reported as unsupported.
        if (unsupported_.empty())
          fail(OPNUM_INVALID_FILE, "node '", graph_.nodes[node].name, "' depends on itself");
        return;
      }
      marks_[node] = Mark::kOpen;
      open.emplace_back(node, 0);
      const Node& found = graph_.nodes[node];
      if (!found.isSupported())
        unsupported_.emplace(found.hasControlDependencies ? "control dependencies"
                                                          : std::string_view(found.opName));
    };
    visit(require(output));
    while (!open.empty()) {
      auto& [node, nextInput] = open.back();
      if (nextInput < graph_.nodes[node].inputs.size()) {
        visit(require(graph_.nodes[node].inputs[nextInput++]));
      } else {
        marks_[node] = Mark::kScheduled;
        order_.push_back(node);
        open.pop_back();
      }
    }
  }

  // The last reader takes the value away, so its memory goes as soon as it can.
  Tensor take(int32_t index) {
    return --readsLeft_[index] == 0 ? std::move(values_[index]) : values_[index];
  }

  void step(const Node& node) {
    std::vector<Tensor> inputs;
    inputs.reserve(node.inputs.size());
    for (const int32_t input : node.inputs) inputs.push_back(take(input));
    Tensor result = runNode(backend_, node, inputs);
    // Where the op leaves the choice of a float or index type open, the file has made it.
    const ArrayView view = result.view();
    const DType declared = graph_.variables[node.outputs[0]].dtype.value_or(view.dtype);
    const bool isChoice = kindOf(declared) == kindOf(view.dtype) && !inputs.empty() &&
                          view.dtype != inputs[0].view().dtype;
    values_[node.outputs[0]] =
        isChoice && declared != view.dtype ? copyOf(backend_, view, declared) : std::move(result);
  }

  const Backend& backend_;
  const Graph& graph_;
  std::vector<Tensor> values_;
  std::vector<int64_t> readsLeft_;
  std::vector<Mark> marks_;
  std::vector<int32_t> order_;
  std::set<std::string_view> unsupported_;
  std::set<std::string_view> missing_;
};

}  // namespace

std::vector<Tensor> runGraph(const Backend& backend, const Graph& graph,
                             std::span<const Feed> feeds,
                             std::span<const std::string_view> outputNames) {
  Run run(backend, graph);
  for (const Feed& feed : feeds) run.feed(feed);
  return run.compute(outputNames);
}

}  // namespace opnum
