// Entry points for graphs.

#include "blas/entry.h"
#include "graph/executor.h"
#include "graph/reader.h"

using namespace opnum;

struct opnumGraph {
  Graph graph;
};

struct opnumGraphResult {
  std::vector<Tensor> outputs;
};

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
  return graph != nullptr ? static_cast<int32_t>(graph->graph.variables.size()) : 0;
}

int32_t opnumGraphNodeCount(const opnumGraph* graph) {
  return graph != nullptr ? static_cast<int32_t>(graph->graph.nodes.size()) : 0;
}

opnumStatus opnumGraphVariable(const opnumGraph* graph, int32_t index, opnumVariableInfo* info) {
  return guarded([&] {
    const auto& variables = nonNull(graph, "graph")->graph.variables;
    const Variable& variable = variables[checkedIndex(index, variables.size(), "variable")];
    *nonNull(info, "info") = {variable.name.c_str(),
                              variable.kind,
                              variable.dtype ? codeOf(*variable.dtype) : 0,
                              variable.shape ? static_cast<int32_t>(variable.shape->size()) : -1,
                              variable.isOutput() ? 1 : 0,
                              variable.shape ? variable.shape->data() : nullptr};
  });
}

opnumStatus opnumGraphNode(const opnumGraph* graph, int32_t index, opnumNodeInfo* info) {
  return guarded([&] {
    const auto& nodes = nonNull(graph, "graph")->graph.nodes;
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

opnumStatus opnumGraphRun(opnumContext* context, const opnumGraph* graph,
                          const opnumGraphInput* inputs, int32_t inputCount,
                          const char* const* outputNames, int32_t outputCount,
                          opnumGraphResult** result) {
  return guarded([&] {
    nonNull(result, "result");
    std::vector<Feed> feeds;
    for (const opnumGraphInput& input : listOf(inputs, inputCount, "inputs")) {
      const std::string_view name = nonNull(input.name, "an input's name");
      feeds.push_back({name, readArray(input.data, input.shapeInfo, name)});
    }
    std::vector<std::string_view> names;
    for (const char* name : listOf(outputNames, outputCount, "outputNames")) {
      names.emplace_back(nonNull(name, "an output's name"));
    }
    *result = new opnumGraphResult{
        runGraph(backendOf(context), nonNull(graph, "graph")->graph, feeds, names)};
  });
}

opnumStatus opnumGraphResultGet(const opnumGraphResult* result, int32_t index, void** data,
                                const int64_t** shapeInfo) {
  return guarded([&] {
    const auto& outputs = nonNull(result, "result")->outputs;
    const Tensor& output = outputs[checkedIndex(index, outputs.size(), "output")];
    nonNull(shapeInfo, "shapeInfo");
    *nonNull(data, "data") = output.data();
    *shapeInfo = output.shapeInfo();
  });
}

void opnumGraphResultDestroy(opnumGraphResult* result) { delete result; }
