#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings/python/src/call.h"
#include "bindings/python/src/conversion.h"

namespace opnum::python {
namespace {

class LoadedGraph {
 public:
  explicit LoadedGraph(const nb::bytes& file) {
    opnumGraph* graph = nullptr;
    const auto size = static_cast<int64_t>(file.size());
    const void* bytes = file.data();
    runNative(size, [&] { return opnumGraphLoad(bytes, size, &graph); });
    graph_.reset(graph);
  }

  [[nodiscard]] nb::list variables() const {
    nb::list rows;
    for (int32_t i = 0; i < opnumGraphVariableCount(graph_.get()); ++i) {
      opnumVariableInfo info{};
      check(opnumGraphVariable(graph_.get(), i, &info));
      const nb::object shape =
          info.rank < 0 ? nb::none()
                        : nb::object(toTuple({info.shape, static_cast<size_t>(info.rank)}));
      rows.append(nb::make_tuple(toText(info.name), info.kind,
                                 info.dtype == 0 ? nb::handle(Py_None) : dtypeObject(info.dtype),
                                 shape, info.isOutput != 0));
    }
    return rows;
  }

  [[nodiscard]] nb::list nodes() const {
    nb::list rows;
    for (int32_t i = 0; i < opnumGraphNodeCount(graph_.get()); ++i) {
      opnumNodeInfo info{};
      check(opnumGraphNode(graph_.get(), i, &info));
      rows.append(nb::make_tuple(toText(info.name), toText(info.opName), info.isSupported != 0,
                                 std::vector(info.inputs, info.inputs + info.inputCount),
                                 std::vector(info.outputs, info.outputs + info.outputCount)));
    }
    return rows;
  }

  [[nodiscard]] std::vector<Array> run(const std::vector<std::pair<std::string, nb::object>>& feeds,
                                       const std::vector<std::string>& outputs) const {
    std::vector<Array> arrays;
    std::vector<opnumGraphInput> inputs;
    arrays.reserve(feeds.size());
    for (const auto& [name, value] : feeds) {
      const Array& array = arrays.emplace_back(toArray(value));
      inputs.push_back({name.c_str(), array.data(), array.shapeInfo()});
    }
    std::vector<const char*> names;
    names.reserve(outputs.size());
    for (const std::string& name : outputs) names.push_back(name.c_str());

    opnumGraphResult* raw = nullptr;
    runNative(INT64_MAX, [&] {
      return opnumGraphRun(nullptr, graph_.get(), inputs.data(),
                           static_cast<int32_t>(inputs.size()), names.data(),
                           static_cast<int32_t>(names.size()), &raw);
    });
    const std::shared_ptr<opnumGraphResult> result(raw, opnumGraphResultDestroy);
    std::vector<Array> results;
    for (int32_t i = 0; i < std::ssize(outputs); ++i) {
      void* data = nullptr;
      const int64_t* shapeInfo = nullptr;
      check(opnumGraphResultGet(raw, i, &data, &shapeInfo));
      results.emplace_back(data, shapeInfo, result, false);
    }
    return results;
  }

 private:
  std::unique_ptr<opnumGraph, decltype(&opnumGraphDestroy)> graph_{nullptr, opnumGraphDestroy};
};

}  // namespace

void defineGraph(nb::module_& module) {
  nb::class_<LoadedGraph>(module, "LoadedGraph")
      .def(nb::init<nb::bytes>())
      .def("variables", &LoadedGraph::variables)
      .def("nodes", &LoadedGraph::nodes)
      .def("run", &LoadedGraph::run);
}

}  // namespace opnum::python
