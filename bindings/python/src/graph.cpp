#include "bindings/python/src/graph.h"

#include <nanobind/stl/vector.h>

#include <chrono>
#include <numeric>

#include "bindings/python/src/call.h"
#include "bindings/python/src/conversion.h"
#include "bindings/python/src/device.h"

namespace opnum::python {
namespace {

LoadedGraph load(const nb::bytes& file) {
  opnumGraph* graph = nullptr;
  const auto size = static_cast<int64_t>(file.size());
  const void* bytes = file.data();
  runNative(size, [&] { return opnumGraphLoad(bytes, size, &graph); });
  return LoadedGraph(graph);
}

LoadedGraph loadFile(const nb::bytes& path) {
  opnumGraph* graph = nullptr;
  const char* name = toPath(path);
  runNative(INT64_MAX, [&] { return opnumGraphLoadFile(name, &graph); });
  return LoadedGraph(graph);
}

nb::bytes toBytes(const LoadedGraph& self) {
  const int64_t size = opnumGraphFileSize(self.graph.get());
  auto bytes = nb::steal<nb::bytes>(PyBytes_FromStringAndSize(nullptr, size));
  if (!bytes.is_valid()) throw nb::python_error();
  char* target = PyBytes_AsString(bytes.ptr());
  runNative(size, [&] { return opnumGraphSave(self.graph.get(), target, size); });
  return bytes;
}

void save(const LoadedGraph& self, const nb::bytes& path) {
  const char* name = toPath(path);
  runNative(INT64_MAX, [&] { return opnumGraphSaveFile(self.graph.get(), name); });
}

nb::list variables(const LoadedGraph& self) {
  nb::list rows;
  for (int32_t i = 0; i < opnumGraphVariableCount(self.graph.get()); ++i) {
    opnumVariableInfo info{};
    check(opnumGraphVariable(self.graph.get(), i, &info));
    const nb::object shape =
        info.rank < 0 ? nb::none()
                      : nb::object(toTuple({info.shape, static_cast<size_t>(info.rank)}));
    nb::handle dtype = info.dtype == 0 ? nb::handle(Py_None) : dtypeObject(info.dtype);
    if (opnumGraphHoldsStrings(self.graph.get(), info.name) != 0) dtype = &PyUnicode_Type;
    nb::list axisNames;
    for (int32_t axis = 0; axis < info.rank; ++axis) {
      const char* name = opnumGraphAxisName(self.graph.get(), i, axis);
      axisNames.append(name != nullptr ? nb::object(toText(name)) : nb::none());
    }
    rows.append(nb::make_tuple(toText(info.name), info.kind, dtype, shape, nb::tuple(axisNames)));
  }
  return rows;
}

std::vector<int32_t> outputVariables(const LoadedGraph& self) {
  std::vector<int32_t> variables(opnumGraphOutputCount(self.graph.get()));
  for (int32_t i = 0; i < std::ssize(variables); ++i)
    variables[i] = opnumGraphOutputVariable(self.graph.get(), i);
  return variables;
}

nb::list nodes(const LoadedGraph& self) {
  nb::list rows;
  for (int32_t i = 0; i < opnumGraphNodeCount(self.graph.get()); ++i) {
    opnumNodeInfo info{};
    check(opnumGraphNode(self.graph.get(), i, &info));
    rows.append(nb::make_tuple(toText(info.name), toText(info.opName), info.isSupported != 0,
                               std::vector(info.inputs, info.inputs + info.inputCount),
                               std::vector(info.outputs, info.outputs + info.outputCount)));
  }
  return rows;
}

// Tuples keep their items alive while other threads run.
class Feeds {
 public:
  // The inputs are copied to `device`. If that is None, the run is where they are.
  Feeds(const nb::tuple& names, const nb::tuple& values, nb::handle device)
      : context(contextNamed(device)) {
    // Room for each to be converted, and then moved.
    converted_.reserve(2 * values.size());
    std::vector<const Array*> arrays;
    arrays.reserve(values.size());
    for (const nb::handle value : values) {
      const Array* own = asOwnArray(value);
      arrays.push_back(own != nullptr ? own : &converted_.emplace_back(toArray(value)));
      if (context == nullptr && device.is_none()) context = arrays.back()->context();
    }
    for (size_t i = 0; i < names.size(); ++i) {
      const Array* array = arrays.at(i);
      if (array->context() != context) {
        if (device.is_none() && !isPlainData(values[i])) requireOn(context, *array);
        array = &converted_.emplace_back(array->on(context));
      }
      inputs.push_back({toName(names[i]), array->data(), array->shapeInfo()});
    }
  }

  opnumContext* context;
  std::vector<opnumGraphInput> inputs;

 private:
  std::vector<Array> converted_;
};

// Each row has a name, a shape and a list of bytes.
class StringFeeds {
 public:
  explicit StringFeeds(const nb::tuple& rows) {
    packed_.reserve(rows.size());
    for (const nb::handle row : rows) {
      Packed& packed = packed_.emplace_back(Packed{toIntegers(row[1]), {0}, {}});
      for (const nb::handle item : row[2]) {
        const auto text = nb::cast<nb::bytes>(item);
        packed.offsets.push_back(std::ssize(packed.bytes.append(text.c_str(), text.size())));
      }
      // The library reads as many offsets as the shape asks for.
      if (std::accumulate(packed.shape.begin(), packed.shape.end(), 1.0, std::multiplies()) + 1 !=
          static_cast<double>(packed.offsets.size()))
        throw nb::value_error("the strings do not fill their shape");
      inputs.push_back({toName(row[0]),
                        {packed.bytes.data(), packed.offsets.data(), packed.shape.data(),
                         countOf(packed.shape)}});
    }
  }

  std::vector<opnumStringInput> inputs;

 private:
  struct Packed {
    std::vector<int64_t> shape;
    std::vector<int64_t> offsets;
    std::string bytes;
  };

  std::vector<Packed> packed_;
};

// A shape and a list of bytes.
nb::tuple stringsOf(const opnumGraphResult* result, int32_t index) {
  opnumStrings strings{};
  check(opnumGraphResultStrings(result, index, &strings));
  const std::span shape(strings.shape, static_cast<size_t>(strings.rank));
  const int64_t count = std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
  nb::list items;
  for (int64_t i = 0; i < count; ++i) {
    items.append(
        nb::bytes(strings.bytes + strings.offsets[i], strings.offsets[i + 1] - strings.offsets[i]));
  }
  return nb::make_tuple(toTuple(shape), items);
}

// Lets Ctrl-C end a run. Checking for signals takes the GIL, so it is done only at intervals.
class SignalWatch {
 public:
  static int32_t shouldStop(void* user) {
    auto& watch = *static_cast<SignalWatch*>(user);
    if (Clock::now() < watch.nextCheck_) return 0;
    watch.nextCheck_ = Clock::now() + kInterval;
    const HeldGil held;
    return enterPython([] { return PyErr_CheckSignals(); });
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kInterval{50};

  Clock::time_point nextCheck_ = Clock::now() + kInterval;
};

opnumRunOptions optionsFor(SignalWatch& watch, int32_t skippedPasses) {
  opnumRunOptions options{};
  options.size = sizeof(options);
  options.skippedPasses = skippedPasses;
  options.shouldStop = SignalWatch::shouldStop;
  options.user = &watch;
  return options;
}

// `targets` has an array or None for each output.
nb::list run(const LoadedGraph& self, const nb::tuple& inputNames, const nb::tuple& values,
             const nb::tuple& outputNames, const nb::tuple& targets, int32_t skippedPasses,
             uint64_t seed, int64_t maxBytes, int64_t maxIterations, nb::handle device,
             const nb::tuple& strings) {
  const Feeds feeds(inputNames, values, device);
  const StringFeeds stringFeeds(strings);
  nb::list results;
  std::vector<opnumGraphOutput> outputs;
  for (size_t i = 0; i < outputNames.size(); ++i) {
    const nb::object target = targets[i].is_none() ? nb::none() : outputArray(targets[i]);
    const Array* array = asOwnArray(target);
    if (array != nullptr) requireOn(feeds.context, *array);
    outputs.push_back({toName(outputNames[i]), array != nullptr ? array->writableData() : nullptr,
                       array != nullptr ? array->shapeInfo() : nullptr});
    results.append(target);
  }
  SignalWatch watch;
  opnumRunOptions options = optionsFor(watch, skippedPasses);
  options.seed = seed;
  options.maxBytes = maxBytes;
  options.maxIterations = maxIterations;
  opnumGraphResult* raw = nullptr;
  runNative(INT64_MAX, [&] {
    return opnumGraphRunWithStrings(feeds.context, self.graph.get(), feeds.inputs.data(),
                                    countOf(feeds.inputs), stringFeeds.inputs.data(),
                                    countOf(stringFeeds.inputs), outputs.data(), countOf(outputs),
                                    &options, &raw);
  });
  const std::shared_ptr<opnumGraphResult> result(raw, opnumGraphResultDestroy);
  for (int32_t i = 0; i < std::ssize(outputs); ++i) {
    if (outputs[i].shapeInfo != nullptr) continue;
    if (opnumGraphHoldsStrings(self.graph.get(), outputs[i].name) != 0) {
      results[i] = stringsOf(raw, i);
      continue;
    }
    void* data = nullptr;
    const int64_t* shapeInfo = nullptr;
    check(opnumGraphResultGet(raw, i, &data, &shapeInfo));
    results[i] = Array(data, shapeInfo, result, false, feeds.context);
  }
  return results;
}

// None if the plan depends on the inputs' values.
nb::object steps(const LoadedGraph& self, const nb::tuple& inputNames, const nb::tuple& values,
                 const nb::tuple& outputNames, int32_t skippedPasses, nb::handle device) {
  const Feeds feeds(inputNames, values, device);
  std::vector<const char*> names;
  for (const nb::handle name : outputNames) names.push_back(toName(name));
  SignalWatch watch;
  const opnumRunOptions options = optionsFor(watch, skippedPasses);
  opnumPreparedRun* raw = nullptr;
  runNative(INT64_MAX, [&] {
    return opnumGraphPrepare(feeds.context, self.graph.get(), feeds.inputs.data(),
                             countOf(feeds.inputs), names.data(), countOf(names), &options, &raw);
  });
  const std::unique_ptr<opnumPreparedRun, decltype(&opnumPreparedDestroy)> prepared(
      raw, opnumPreparedDestroy);
  const int64_t* shapeInfo = nullptr;
  check(opnumPreparedOutput(raw, 0, &shapeInfo));
  if (shapeInfo == nullptr) return nb::none();
  nb::list rows;
  for (int32_t i = 0; i < opnumPreparedStepCount(raw); ++i) {
    opnumStepInfo step{};
    check(opnumPreparedStep(raw, i, &step));
    rows.append(nb::make_tuple(step.summary, std::vector(step.nodes, step.nodes + step.nodeCount),
                               step.blockCount, step.resultBytes, step.liveBytes));
  }
  return rows;
}

// The dtype, shape and chunked axis of each output. Of the first `unknownCount` inputs, only the
// shapes count.
nb::list checkChunks(const LoadedGraph& self, const nb::tuple& inputNames, const nb::tuple& values,
                     size_t unknownCount, std::vector<int32_t> axes,
                     const std::vector<int64_t>& lengths, const nb::tuple& outputNames) {
  Feeds feeds(inputNames, values, nb::str("cpu"));
  for (size_t i = 0; i < unknownCount; ++i) feeds.inputs.at(i).data = nullptr;
  axes.resize(feeds.inputs.size(), -1);
  std::vector<const char*> names;
  for (const nb::handle name : outputNames) names.push_back(toName(name));
  std::vector<int32_t> outputAxes(names.size() + 1);
  std::vector<ShapeInfo> infos(names.size() + 1);
  runNative(INT64_MAX, [&] {
    return opnumGraphCheckChunks(self.graph.get(), feeds.inputs.data(), axes.data(), countOf(axes),
                                 lengths.data(), countOf(lengths), names.data(), countOf(names),
                                 outputAxes.data(), infos[0].data());
  });
  nb::list rows;
  for (size_t i = 0; i < names.size(); ++i) {
    const Array model(nullptr, infos[i].data(), nullptr, true);
    rows.append(nb::make_tuple(dtypeObject(model.dtype()), toTuple(model.shape()), outputAxes[i]));
  }
  return rows;
}

}  // namespace

void defineGraph(nb::module_& module) {
  const auto plain = nb::arg();
  const auto device = nb::arg("device") = nb::none();
  nb::class_<LoadedGraph>(module, "LoadedGraph")
      .def_static("load", load)
      .def_static("load_file", loadFile)
      .def_prop_ro(
          "format_version",
          [](const LoadedGraph& self) { return opnumGraphFormatVersion(self.graph.get()); })
      .def_prop_ro("format",
                   [](const LoadedGraph& self) { return opnumGraphFormat(self.graph.get()); })
      .def("outputs", outputVariables)
      .def("to_bytes", toBytes)
      .def("save", save)
      .def("variables", variables)
      .def("nodes", nodes)
      .def("check_chunks", checkChunks)
      .def("run", run, plain, plain, plain, plain, plain, plain, plain, plain, device,
           nb::arg("strings") = nb::tuple())
      .def("steps", steps, plain, plain, plain, plain, device);
  nb::dict passes;
  for (const auto& [name, bit] : {std::pair{"fold_constants", OPNUM_PASS_FOLD_CONSTANTS},
                                  {"merge_common", OPNUM_PASS_MERGE_COMMON},
                                  {"remove_dead", OPNUM_PASS_REMOVE_DEAD},
                                  {"views", OPNUM_PASS_VIEWS},
                                  {"fuse", OPNUM_PASS_FUSE},
                                  {"block", OPNUM_PASS_BLOCK}}) {
    passes[name] = int{bit};
  }
  module.attr("PASSES") = passes;
}

}  // namespace opnum::python
