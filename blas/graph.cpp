// Entry points that load, describe and save graphs.

#include "blas/graph_handles.h"

using namespace opnum;

opnumStatus opnumGraphLoad(const void* bytes, int64_t size, opnumGraph** graph) {
  return guarded([&] {
    nonNull(graph, "graph");
    *graph = new opnumGraph{
        readGraph(kDefaultBackend, listOf(static_cast<const std::byte*>(bytes), size, "bytes"))};
  });
}

opnumStatus opnumGraphLoadFile(const char* path, opnumGraph** graph) {
  return guarded([&] {
    nonNull(graph, "graph");
    *graph = new opnumGraph{readGraphFile(kDefaultBackend, nonNull(path, "path"))};
  });
}

void opnumGraphDestroy(opnumGraph* graph) { delete graph; }

int32_t opnumGraphVariableCount(const opnumGraph* graph) {
  return graph != nullptr ? static_cast<int32_t>(graph->engine->graph().variables.size()) : 0;
}

int32_t opnumGraphNodeCount(const opnumGraph* graph) {
  return graph != nullptr ? static_cast<int32_t>(graph->engine->graph().nodes.size()) : 0;
}

opnumStatus opnumGraphVariable(const opnumGraph* graph, int32_t index, opnumVariableInfo* info) {
  return guarded([&] {
    const auto& variables = nonNull(graph, "graph")->engine->graph().variables;
    const Variable& variable = variables[checkedIndex(index, variables.size(), "variable")];
    *nonNull(info, "info") = {
        variable.name.c_str(),
        variable.kind,
        variable.dtype && !variable.holdsStrings ? codeOf(*variable.dtype) : 0,
        variable.shape ? static_cast<int32_t>(variable.shape->size()) : -1,
        variable.isOutput ? 1 : 0,
        variable.shape ? variable.shape->data() : nullptr};
  });
}

int32_t opnumGraphHoldsStrings(const opnumGraph* graph, const char* name) {
  if (graph == nullptr || name == nullptr) return 0;
  const Graph& loaded = graph->engine->graph();
  const auto found = loaded.variableByName.find(std::string_view(name));
  return found != loaded.variableByName.end() && loaded.variables[found->second].holdsStrings ? 1
                                                                                              : 0;
}

opnumStatus opnumGraphNode(const opnumGraph* graph, int32_t index, opnumNodeInfo* info) {
  return guarded([&] {
    const auto& nodes = nonNull(graph, "graph")->engine->graph().nodes;
    const Node& node = nodes[checkedIndex(index, nodes.size(), "node")];
    *nonNull(info, "info") = {node.name.c_str(),
                              node.opName.c_str(),
                              node.isSupported() ? 1 : 0,
                              static_cast<int32_t>(node.inputs.size()),
                              static_cast<int32_t>(node.outputs.size()),
                              node.inputs.data(),
                              node.outputs.data()};
  });
}

int64_t opnumGraphFileSize(const opnumGraph* graph) {
  return graph != nullptr ? static_cast<int64_t>(graph->file.size()) : 0;
}

opnumStatus opnumGraphSave(const opnumGraph* graph, void* bytes, int64_t size) {
  return guarded([&] {
    const int64_t needed = opnumGraphFileSize(nonNull(graph, "graph"));
    if (size < needed)
      fail(OPNUM_INVALID_ARGUMENT, "the file has ", needed, " bytes, but there is room for ", size);
    graph->file.copyTo(static_cast<std::byte*>(nonNull(bytes, "bytes")));
  });
}

opnumStatus opnumGraphSaveFile(const opnumGraph* graph, const char* path) {
  return guarded([&] { nonNull(graph, "graph")->file.save(nonNull(path, "path")); });
}

int32_t opnumGraphFormatVersion(const opnumGraph* graph) {
  return graph != nullptr ? graph->file.format().version : 0;
}

const char* opnumGraphFormat(const opnumGraph* graph) {
  if (graph != nullptr && graph->file.format().isOnnx) return "onnx";
  return opnumGraphFormatVersion(graph) == 0 ? "nd4j" : "opnum";
}

const char* opnumGraphAxisName(const opnumGraph* graph, int32_t variable, int32_t axis) {
  if (variable < 0 || variable >= opnumGraphVariableCount(graph)) return nullptr;
  const std::vector<std::string>& names = graph->engine->graph().variables[variable].axisNames;
  return axis >= 0 && axis < std::ssize(names) && !names[axis].empty() ? names[axis].c_str()
                                                                       : nullptr;
}

int32_t opnumGraphOutputCount(const opnumGraph* graph) {
  return graph != nullptr ? static_cast<int32_t>(graph->outputs.size()) : 0;
}

int32_t opnumGraphOutputVariable(const opnumGraph* graph, int32_t output) {
  return output >= 0 && output < opnumGraphOutputCount(graph) ? graph->outputs[output] : -1;
}
