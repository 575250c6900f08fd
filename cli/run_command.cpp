#include <algorithm>
#include <csignal>
#include <deque>
#include <iomanip>
#include <iostream>
#include <map>
#include <sstream>
#include <stdexcept>

#include "cli/commands.h"
#include "cli/loaded_graph.h"
#include "cli/npy.h"
#include "cli/printing.h"
#include "cli/strings.h"

namespace opnum::cli {
namespace {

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

// Adds up the times of a step that a loop repeats.
class Profile {
 public:
  explicit Profile(const LoadedGraph& graph) : graph_(graph) {}

  static void record(void* user, const opnumStepInfo* step) {
    auto& self = *static_cast<Profile*>(user);
    const auto [found, isNew] = self.places_.try_emplace(
        {step->summary, {step->nodes, step->nodes + step->nodeCount}}, self.rows_.size());
    if (isNew) self.rows_.push_back({step->summary, self.graph_.nodeNames(*step)});
    Row& row = self.rows_[found->second];
    ++row.runs;
    row.nanoseconds += step->nanoseconds;
    row.resultBytes = std::max(row.resultBytes, step->resultBytes);
    row.liveBytes = std::max(row.liveBytes, step->liveBytes);
  }

  void print(std::ostream& out) const {
    Row total{"in all", ""};
    Table table = {{"time (us)", "runs", "result", "workspace", "step", "nodes"}};
    const auto add = [&](const Row& row) {
      std::ostringstream time;
      time << std::fixed << std::setprecision(1) << static_cast<double>(row.nanoseconds) / 1000;
      table.push_back({time.str(), std::to_string(row.runs), describeBytes(row.resultBytes),
                       describeBytes(row.liveBytes), row.summary, row.nodes});
    };
    for (const Row& row : rows_) {
      add(row);
      total.runs += row.runs;
      total.nanoseconds += row.nanoseconds;
      total.resultBytes += row.resultBytes;
      total.liveBytes = std::max(total.liveBytes, row.liveBytes);
    }
    add(total);
    printTable(out, table);
  }

 private:
  struct Row {
    std::string summary;
    std::string nodes;
    int64_t runs = 0;
    int64_t nanoseconds = 0;
    int64_t resultBytes = 0;
    int64_t liveBytes = 0;
  };

  const LoadedGraph& graph_;
  std::map<std::pair<std::string, std::vector<int32_t>>, size_t> places_;
  std::vector<Row> rows_;
};

volatile std::sig_atomic_t isInterrupted = 0;

// The first Ctrl-C ends the run between two steps, and a second one ends the process.
void stopOnInterrupt(opnumRunOptions& options) {
  std::signal(SIGINT, [](int number) {
    isInterrupted = 1;
    std::signal(number, SIG_DFL);
  });
  options.shouldStop = [](void* /*user*/) -> int32_t { return isInterrupted; };
}

// The arrays of a run's input files, on the device, and the strings of the others.
class Inputs {
 public:
  Inputs(const LoadedGraph& graph, const std::vector<std::string>& bindings, const Device& device) {
    for (const std::string& text : bindings) {
      const Binding binding = splitBinding(text, graph.variables);
      if (binding.path.empty())
        throw std::runtime_error("input '" + text + "' names no file: write NAME=FILE.npy");
      const char* name = names_.emplace_back(binding.name).c_str();
      if (graph.holdsStrings(name)) {
        const auto variable =
            std::ranges::find(graph.variables, binding.name, &opnumVariableInfo::name);
        strings.push_back({name, lines_.emplace_back(binding.path, *variable).strings()});
      } else {
        const Array& array = arrays_.emplace_back(device.send(readNpy(binding.path)));
        numbers.push_back({name, array.data(), array.shapeInfo()});
      }
    }
  }

  std::vector<opnumGraphInput> numbers;
  std::vector<opnumStringInput> strings;

 private:
  std::deque<std::string> names_;
  std::deque<Array> arrays_;
  std::deque<Lines> lines_;
};

using Result = std::unique_ptr<opnumGraphResult, decltype(&opnumGraphResultDestroy)>;

Result compute(const Device& device, const LoadedGraph& graph, const RunOptions& given,
               const Inputs& inputs, const std::vector<Binding>& outputs) {
  std::vector<opnumGraphOutput> targets;
  targets.reserve(outputs.size());
  for (const Binding& output : outputs) targets.push_back({output.name.c_str(), nullptr, nullptr});
  opnumRunOptions options{};
  options.size = sizeof(options);
  options.skippedPasses = given.skipsPasses ? OPNUM_ALL_PASSES : 0;
  options.seed = given.seed;
  options.maxBytes = given.maxBytes;
  options.maxIterations = given.maxIterations;
  stopOnInterrupt(options);
  const auto run = [&] {
    opnumGraphResult* raw = nullptr;
    const opnumStatus status =
        opnumGraphRunWithStrings(device.context().get(), graph.handle.get(), inputs.numbers.data(),
                                 static_cast<int32_t>(inputs.numbers.size()), inputs.strings.data(),
                                 static_cast<int32_t>(inputs.strings.size()), targets.data(),
                                 static_cast<int32_t>(targets.size()), &options, &raw);
    if (status == OPNUM_CANCELLED) throw Interrupted();
    check(status);
    return Result(raw, opnumGraphResultDestroy);
  };
  Result result = run();
  if (given.profiles) {
    // A second run, so that fresh pages and cold caches are not counted.
    Profile profile(graph);
    options.onStep = Profile::record;
    options.user = &profile;
    run();
    profile.print(std::cerr);
  }
  return result;
}

}  // namespace

void runGraph(const RunOptions& options, const Device& device) {
  const LoadedGraph graph(options.graph);
  const Inputs inputs(graph, options.inputs, device);
  std::vector<Binding> outputs;
  for (const std::string& text : options.outputs.empty() ? graph.finalOutputs() : options.outputs) {
    const Binding& output = outputs.emplace_back(splitBinding(text, graph.variables));
    if (!output.path.empty() && graph.holdsStrings(output.name))
      throw std::runtime_error("'" + output.name + "' holds strings, which are printed, not saved");
  }
  const Result result = compute(device, graph, options, inputs, outputs);

  std::vector<NpyFile> files;
  for (int32_t i = 0; i < std::ssize(outputs); ++i) {
    if (graph.holdsStrings(outputs[i].name)) {
      opnumStrings strings{};
      check(opnumGraphResultStrings(result.get(), i, &strings));
      std::cout << printable(outputs[i].name) << ": ";
      printStrings(std::cout, strings);
      continue;
    }
    void* data = nullptr;
    const int64_t* shapeInfo = nullptr;
    opnumLayout layout{};
    check(opnumGraphResultGet(result.get(), i, &data, &shapeInfo));
    check(opnumDescribeShapeInfo(shapeInfo, &layout));
    const Array array = Array::copyOf(data, shapeInfo, layout.dtype, device.context().get());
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

}  // namespace opnum::cli
