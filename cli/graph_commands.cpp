#include <iostream>
#include <map>
#include <set>
#include <stdexcept>

#include "cli/commands.h"
#include "cli/npy.h"
#include "cli/printing.h"

namespace opnum::cli {
namespace {

using Graph = std::unique_ptr<opnumGraph, decltype(&opnumGraphDestroy)>;
using Table = std::vector<std::vector<std::string>>;

Graph loadGraph(const std::string& path) {
  opnumGraph* graph = nullptr;
  check(opnumGraphLoadFile(path.c_str(), &graph));
  return {graph, opnumGraphDestroy};
}

std::vector<opnumVariableInfo> variablesOf(const Graph& graph) {
  std::vector<opnumVariableInfo> variables(opnumGraphVariableCount(graph.get()));
  for (int32_t i = 0; i < std::ssize(variables); ++i)
    check(opnumGraphVariable(graph.get(), i, &variables[i]));
  return variables;
}

struct Binding {
  std::string name;
  std::string path;
};

// Names and paths may both hold '=', so the split is after the longest name that the graph has.
Binding splitBinding(const std::string& text, const std::vector<opnumVariableInfo>& variables) {
  size_t nameLength = 0;
  for (const opnumVariableInfo& variable : variables) {
    const std::string name = variable.name;
    if (text == name || text.starts_with(name + "="))
      nameLength = std::max(nameLength, name.size());
  }
  if (nameLength == 0) nameLength = std::min(text.find('='), text.size());
  if (nameLength + 1 == text.size()) throw std::runtime_error("'" + text + "' names no file");
  return {text.substr(0, nameLength), text.substr(std::min(nameLength + 1, text.size()))};
}

// For a matrix of scores, the class that each row picks.
void printLargestOfEachRow(const Array& scores) {
  const int32_t dtype = scores.layout().dtype;
  const bool isFloat = dtype == OPNUM_FLOAT16 || dtype == OPNUM_BFLOAT16 ||
                       dtype == OPNUM_FLOAT32 || dtype == OPNUM_FLOAT64;
  if (!isFloat || scores.shape().size() != 2 || scores.shape()[1] < 2) return;
  ShapeInfo info{};
  check(opnumMakeShapeInfo(OPNUM_INT64, 1, scores.shape().data(), nullptr, info.data()));
  const Array picks(info.data());
  const int32_t axis = 1;
  check(opnumExecIndexReduce(nullptr, opnumIndexReduceIndexMax, scores.data(), scores.shapeInfo(),
                             picks.data(), picks.shapeInfo(), &axis, 1, nullptr, 0, 0));
  std::cout << "argmax of each row: ";
  printValues(std::cout, picks);
}

std::string describeVariable(const opnumVariableInfo& variable) {
  const std::string type = describeType(
      variable.dtype, {variable.shape, static_cast<size_t>(std::max(variable.rank, 0))});
  return variable.rank >= 0 ? type : type.substr(0, type.find(' '));
}

void printSection(std::string_view title, const Table& rows) {
  std::cout << title << (rows.empty() ? ": none\n" : ":\n");
  printTable(std::cout, rows, "  ");
}

}  // namespace

void runGraph(const RunOptions& options) {
  const Graph graph = loadGraph(options.graph);
  const std::vector<opnumVariableInfo> variables = variablesOf(graph);

  std::vector<std::pair<std::string, Array>> arrays;
  for (const std::string& text : options.inputs) {
    const Binding binding = splitBinding(text, variables);
    if (binding.path.empty())
      throw std::runtime_error("input '" + text + "' names no file: write NAME=FILE.npy");
    arrays.emplace_back(binding.name, readNpy(binding.path));
  }
  std::vector<opnumGraphInput> inputs;
  inputs.reserve(arrays.size());
  for (const auto& [name, array] : arrays)
    inputs.push_back({name.c_str(), array.data(), array.shapeInfo()});

  std::vector<Binding> outputs;
  outputs.reserve(options.outputs.size());
  for (const std::string& text : options.outputs) outputs.push_back(splitBinding(text, variables));
  for (const opnumVariableInfo& variable : variables) {
    if (options.outputs.empty() && variable.isOutput != 0) outputs.push_back({variable.name, ""});
  }
  std::vector<const char*> names;
  names.reserve(outputs.size());
  for (const Binding& output : outputs) names.push_back(output.name.c_str());

  opnumGraphResult* raw = nullptr;
  check(opnumGraphRun(nullptr, graph.get(), inputs.data(), static_cast<int32_t>(inputs.size()),
                      names.data(), static_cast<int32_t>(names.size()), &raw));
  const std::unique_ptr<opnumGraphResult, decltype(&opnumGraphResultDestroy)> result(
      raw, opnumGraphResultDestroy);

  std::vector<NpyFile> files;
  for (int32_t i = 0; i < std::ssize(outputs); ++i) {
    void* data = nullptr;
    const int64_t* shapeInfo = nullptr;
    opnumLayout layout{};
    check(opnumGraphResultGet(result.get(), i, &data, &shapeInfo));
    check(opnumDescribeShapeInfo(shapeInfo, &layout));
    const Array array = Array::copyOf(data, shapeInfo, layout.dtype);
    if (!outputs[i].path.empty()) {
      files.push_back({outputs[i].path, array});
      continue;
    }
    std::cout << printable(outputs[i].name) << ": " << describeType(layout.dtype, array.shape())
              << '\n';
    printValues(std::cout, array);
    printLargestOfEachRow(array);
  }
  writeNpyFiles(files);
}

void inspectGraph(const std::string& path) {
  const Graph graph = loadGraph(path);
  std::map<int32_t, Table> byKind;
  for (const opnumVariableInfo& variable : variablesOf(graph)) {
    if (variable.kind != OPNUM_VARIABLE_COMPUTED || variable.isOutput != 0) {
      byKind[variable.kind].push_back({variable.name, describeVariable(variable)});
    }
  }
  std::map<std::string, int> counts;
  std::set<std::string> unsupported;
  for (int32_t i = 0; i < opnumGraphNodeCount(graph.get()); ++i) {
    opnumNodeInfo node{};
    check(opnumGraphNode(graph.get(), i, &node));
    ++counts[node.opName];
    if (node.isSupported == 0) unsupported.insert(node.opName);
  }
  Table ops;
  for (const auto& [name, count] : counts) {
    ops.push_back({name, std::to_string(count), unsupported.contains(name) ? "unsupported" : ""});
  }
  printSection("inputs", byKind[OPNUM_VARIABLE_INPUT]);
  printSection("outputs", byKind[OPNUM_VARIABLE_COMPUTED]);
  printSection("stored arrays", byKind[OPNUM_VARIABLE_STORED]);
  printSection("ops", ops);
}

}  // namespace opnum::cli
