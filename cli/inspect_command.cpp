#include <algorithm>
#include <iostream>
#include <map>
#include <set>

#include "cli/commands.h"
#include "cli/loaded_graph.h"
#include "cli/printing.h"

namespace opnum::cli {
namespace {

// As "int64 [batch, ?, 3]".
std::string describeVariable(const LoadedGraph& graph, const opnumVariableInfo& variable) {
  const char* dtype = graph.holdsStrings(variable.name) ? "string" : opnumDtypeName(variable.dtype);
  std::string text = dtype != nullptr ? dtype : "other";
  if (variable.rank < 0) return text;
  text += " [";
  for (int32_t axis = 0; axis < variable.rank; ++axis) {
    const char* name = opnumGraphAxisName(
        graph.handle.get(), static_cast<int32_t>(&variable - graph.variables.data()), axis);
    const std::string size = variable.shape[axis] < 0 ? "?" : std::to_string(variable.shape[axis]);
    text.append(axis > 0 ? ", " : "").append(name != nullptr ? name : size);
  }
  return text + "]";
}

void printSection(std::string_view title, const Table& rows) {
  std::cout << title << (rows.empty() ? ": none\n" : ":\n");
  printTable(std::cout, rows, "  ");
}

// The steps for inputs of the declared shapes, or else the reason why there are none to show.
class PlannedSteps {
 public:
  PlannedSteps(const LoadedGraph& graph, const InspectOptions& options, const Device& device) {
    std::vector<ShapeInfo> shapeInfos(graph.variables.size());
    std::vector<opnumGraphInput> inputs;
    for (const opnumVariableInfo& variable : graph.variables) {
      if (variable.kind != OPNUM_VARIABLE_INPUT || variable.rank < 0) continue;
      std::vector<int64_t> shape(variable.shape, variable.shape + variable.rank);
      std::ranges::replace(shape, -1, options.freeSize);
      int64_t* shapeInfo = shapeInfos[inputs.size()].data();
      if (opnumMakeShapeInfo(variable.dtype, variable.rank, shape.data(), nullptr, shapeInfo) ==
          OPNUM_OK)
        inputs.push_back({variable.name, nullptr, shapeInfo});
    }
    const std::vector<std::string> outputs =
        options.outputs.empty() ? graph.finalOutputs() : options.outputs;
    std::vector<const char*> names;
    names.reserve(outputs.size());
    for (const std::string& output : outputs) names.push_back(output.c_str());

    opnumPreparedRun* raw = nullptr;
    const int64_t* firstOutput = nullptr;
    if (opnumGraphPrepare(device.context().get(), graph.handle.get(), inputs.data(),
                          static_cast<int32_t>(inputs.size()), names.data(),
                          static_cast<int32_t>(names.size()), nullptr, &raw) != OPNUM_OK) {
      reason = std::string("with the declared shapes, ") + opnumLastErrorMessage();
    } else if (opnumPreparedOutput(raw, 0, &firstOutput) == OPNUM_OK && firstOutput == nullptr) {
      reason = "they depend on the inputs' values, so see run --profile";
    }
    prepared_.reset(raw);
    steps.resize(opnumPreparedStepCount(raw));
    for (int32_t i = 0; i < std::ssize(steps); ++i) check(opnumPreparedStep(raw, i, &steps[i]));
  }

  std::vector<opnumStepInfo> steps;
  std::string reason;

 private:
  std::unique_ptr<opnumPreparedRun, decltype(&opnumPreparedDestroy)> prepared_{
      nullptr, opnumPreparedDestroy};
};

void printTables(const LoadedGraph& graph, const PlannedSteps& plan) {
  std::map<int32_t, Table> byKind;
  for (const opnumVariableInfo& variable : graph.variables) {
    if (variable.kind != OPNUM_VARIABLE_COMPUTED)
      byKind[variable.kind].push_back({variable.name, describeVariable(graph, variable)});
  }
  Table outputs;
  for (int32_t i = 0; i < opnumGraphOutputCount(graph.handle.get()); ++i) {
    const opnumVariableInfo& output =
        graph.variables[opnumGraphOutputVariable(graph.handle.get(), i)];
    outputs.push_back({output.name, describeVariable(graph, output)});
  }
  std::map<std::string, int> counts;
  std::set<std::string> unsupported;
  for (const opnumNodeInfo& node : graph.nodes) {
    ++counts[node.opName];
    if (node.isSupported == 0) unsupported.insert(node.opName);
  }
  Table ops;
  for (const auto& [name, count] : counts)
    ops.push_back({name, std::to_string(count), unsupported.contains(name) ? "unsupported" : ""});
  Table steps;
  for (const opnumStepInfo& step : plan.steps)
    steps.push_back({step.summary, graph.nodeNames(step)});

  const int32_t version = opnumGraphFormatVersion(graph.handle.get());
  const bool isOnnx = std::string_view(opnumGraphFormat(graph.handle.get())) == "onnx";
  std::cout << "format: "
            << (version == 0 ? "ND4J's"
                             : (isOnnx ? "ONNX, IR version " : "opnum's, version ") +
                                   std::to_string(version))
            << '\n';
  printSection("inputs", byKind[OPNUM_VARIABLE_INPUT]);
  printSection("outputs", outputs);
  printSection("stored arrays", byKind[OPNUM_VARIABLE_STORED]);
  printSection("ops", ops);
  if (plan.reason.empty()) {
    printSection("steps, with fused groups in brackets", steps);
  } else {
    std::cout << "steps: unknown; " << printable(plan.reason) << '\n';
  }
}

// Graphviz gives meaning to quotes, backslashes and entities.
std::string label(std::string_view first, std::string_view second = {}) {
  std::string text = "label=\"";
  for (const std::string_view line : {first, second}) {
    if (line.data() == second.data() && !line.empty()) text += "\\n";
    for (const char letter : printable(line)) {
      if (letter == '"' || letter == '\\') text += '\\';
      text += letter == '&' ? "&amp;" : std::string(1, letter);
    }
  }
  return text + '"';
}

// Vertices go by number, so no name can be mistaken for syntax.
void printDot(const LoadedGraph& graph, const PlannedSteps& plan) {
  std::cout << "digraph {\n  node [shape=box];\n";
  std::vector<std::string> vertexOf(graph.variables.size());
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    const opnumNodeInfo& node = graph.nodes[i];
    std::cout << "  n" << i << " [" << label(node.name, node.opName)
              << (node.isSupported != 0 ? "" : ", color=red") << "];\n";
    for (const int32_t output : std::span(node.outputs, node.outputCount))
      vertexOf[output] = std::to_string(i).insert(0, 1, 'n');
  }
  for (size_t i = 0; i < graph.variables.size(); ++i) {
    const opnumVariableInfo& variable = graph.variables[i];
    if (!vertexOf[i].empty() && variable.isOutput == 0) continue;
    const char* shape = variable.kind == OPNUM_VARIABLE_STORED ? "plain" : "ellipse";
    std::cout << "  v" << i << " [" << label(variable.name, describeVariable(graph, variable))
              << ", shape=" << shape << "];\n";
    if (vertexOf[i].empty()) {
      vertexOf[i] = std::to_string(i).insert(0, 1, 'v');
    } else {
      std::cout << "  " << vertexOf[i] << " -> v" << i << ";\n";
    }
  }
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    for (const int32_t input : std::span(graph.nodes[i].inputs, graph.nodes[i].inputCount))
      std::cout << "  " << vertexOf[input] << " -> n" << i << ";\n";
  }
  // A node may serve several steps, but can be drawn in only one.
  std::vector<bool> isDrawn(graph.nodes.size());
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    const opnumStepInfo& step = plan.steps[i];
    if (step.nodeCount < 2) continue;
    std::cout << "  subgraph cluster" << i << " {\n    " << label(step.summary)
              << ";\n    style=dashed;\n";
    for (const int32_t node : std::span(step.nodes, step.nodeCount)) {
      if (!isDrawn[node]) std::cout << "    n" << node << ";\n";
      isDrawn[node] = true;
    }
    std::cout << "  }\n";
  }
  std::cout << "}\n";
}

}  // namespace

void inspectGraph(const InspectOptions& options, const Device& device) {
  const LoadedGraph graph(options.graph);
  for (const std::string& output : options.outputs) {
    const auto hasName = [&](const opnumVariableInfo& variable) { return output == variable.name; };
    if (std::ranges::none_of(graph.variables, hasName))
      throw std::runtime_error("the graph has no variable '" + output + "'");
  }
  (options.drawsDot ? printDot : printTables)(graph, {graph, options, device});
}

}  // namespace opnum::cli
