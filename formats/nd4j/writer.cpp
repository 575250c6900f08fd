#include "formats/nd4j/writer.h"

#include "flat_graph_generated.h"
#include "formats/nd4j/file_codes.h"

namespace opnum {
namespace {

template <class T>
using Offset = flatbuffers::Offset<T>;

class Writer {
 public:
  explicit Writer(const Graph& graph) : graph_(graph), ids_(graph.variables.size()) {
    // Nodes and stored variables share one space of ids, which starts at 1.
    int32_t next = 1;
    for (const Node& node : graph.nodes) {
      for (int32_t i = 0; i < std::ssize(node.outputs); ++i) ids_[node.outputs[i]] = {next, i};
      ++next;
    }
    for (size_t i = 0; i < ids_.size(); ++i) {
      if (graph.variables[i].producer < 0) ids_[i] = {next++, 0};
    }
  }

  std::vector<std::byte> write() {
    std::vector<Offset<flat::Variable>> variables;
    std::vector<Offset<flat::IntPair>> outputs;
    std::vector<Offset<flatbuffers::String>> placeholders;
    for (int32_t i = 0; i < std::ssize(graph_.variables); ++i) {
      variables.push_back(variable(i));
      if (graph_.variables[i].isOutput) outputs.push_back(id(i));
      if (graph_.variables[i].kind == OPNUM_VARIABLE_INPUT) placeholders.push_back(name(i));
    }
    std::vector<Offset<flat::Node>> nodes;
    nodes.reserve(graph_.nodes.size());
    for (const Node& each : graph_.nodes) nodes.push_back(node(each));
    const std::string identifier = concat(kFormatPrefix, graph_.formatVersion);
    file_.Finish(flat::CreateGraphDirect(file_, &variables, &nodes, &outputs, &placeholders),
                 graph_.formatVersion > 0 ? identifier.c_str() : nullptr);
    const auto* bytes = reinterpret_cast<const std::byte*>(file_.GetBufferPointer());
    return {bytes, bytes + file_.GetSize()};
  }

 private:
  // FlatBuffers would assert instead.
  void makeRoom(size_t bytes) const {
    constexpr size_t kMargin = 64 << 20;
    if (file_.GetSize() + bytes > FLATBUFFERS_MAX_BUFFER_SIZE - kMargin)
      fail(OPNUM_UNSUPPORTED, "the graph is too large for the format's 2 GB");
  }

  // An empty one is left out.
  template <class To, class Items>
  Offset<flatbuffers::Vector<To>> list(const Items& items) {
    makeRoom(items.size() * sizeof(To));
    return items.empty() ? Offset<flatbuffers::Vector<To>>()
                         : file_.CreateVector(std::vector<To>(items.begin(), items.end()));
  }

  template <class Make>
  auto listEach(std::span<const int32_t> variables, const Make& make) {
    std::vector<std::invoke_result_t<Make, Writer*, int32_t>> items;
    for (const int32_t variable : variables) items.push_back(std::invoke(make, this, variable));
    return list<typename decltype(items)::value_type>(items);
  }

  Offset<flatbuffers::String> text(std::string_view value) {
    makeRoom(value.size());
    return file_.CreateString(value.data(), value.size());
  }

  Offset<flatbuffers::String> name(int32_t variable) {
    return text(graph_.variables[variable].name);
  }
  Offset<flatbuffers::Vector<uint32_t>> names(std::span<const int32_t> variables) {
    return {listEach(variables, &Writer::name).o};
  }
  Offset<flat::IntPair> id(int32_t variable) {
    return flat::CreateIntPair(file_, ids_[variable].first, ids_[variable].second);
  }
  int8_t dtype(int32_t variable) {
    return static_cast<int8_t>(codeOf(graph_.variables[variable].dtype.value_or(DType{})));
  }

  // Little-endian, since ND4J misreads some dtypes in the other order.
  Offset<flat::Array> array(const Tensor& tensor) {
    if (!tensor.exists()) return {};
    const ArrayView view = tensor.view();
    std::vector<int64_t> info(OPNUM_SHAPE_INFO_LENGTH(view.rank()));
    Layout(view.dtype, view.shape).writeShapeInfo(info.data());
    const auto shapeInfo = list<int64_t>(info);
    makeRoom(view.endByte);
    Offset<flatbuffers::Vector<uint8_t>> buffer;
    if (view.length > 0)
      buffer = file_.CreateVector(reinterpret_cast<const uint8_t*>(view.data), view.endByte);
    return flat::CreateArray(file_, shapeInfo, buffer, static_cast<int8_t>(codeOf(view.dtype)));
  }

  Offset<flat::Variable> variable(int32_t index) {
    const Variable& source = graph_.variables[index];
    const bool isInput = source.kind == OPNUM_VARIABLE_INPUT;
    const auto pair = id(index);
    const auto ownName = name(index);
    Offset<flatbuffers::Vector<int64_t>> shape;
    if (isInput && source.shape) shape = file_.CreateVector(*source.shape);
    const auto value = array(source.value);
    const int8_t kind =
        isInput ? kPlaceholderKind : (source.producer < 0 ? kConstantKind : kResultKind);
    return flat::CreateVariable(file_, pair, ownName, dtype(index), shape, value, kind);
  }

  // ND4J's standard deviation has this setting nowhere else.
  Offset<flatbuffers::Vector<Offset<flat::Property>>> properties(const Node& source) {
    if (source.legacyOp == nullptr || source.legacyOp->family != Family::SUMMARY_STATS) return {};
    const std::vector<uint8_t> value = {static_cast<uint8_t>(source.isBiasCorrected)};
    return file_.CreateVector(std::vector{
        flat::CreatePropertyDirect(file_, "biasCorrected", nullptr, nullptr, nullptr, &value)});
  }

  // One at a time, since the order in which arguments are evaluated would change the bytes.
  Offset<flat::Node> node(const Node& source) {
    const auto ownName = text(source.name);
    const auto settings = properties(source);
    const auto inputs = listEach(source.inputs, &Writer::id);
    const auto positions = list<int32_t>(source.outputs);
    const auto floats = list<double>(source.arguments.floats);
    const auto integers = list<int64_t>(source.arguments.integers);
    const auto bools = list<uint8_t>(source.arguments.bools);
    const auto dimensions = list<int32_t>(source.dimensions);
    const auto outputNames = names(source.outputs);
    const auto opName = text(source.opName);
    const auto outputTypes = listEach(source.outputs, &Writer::dtype);
    const auto scalar = array(source.scalar);
    const auto controlInputs = names(source.controlInputs);
    const auto dtypes = list<int8_t>(source.arguments.dtypes);
    const OpInfo* legacy = source.legacyOp;
    return flat::CreateNode(
        file_, ids_[source.outputs[0]].first, ownName,
        legacy != nullptr ? static_cast<int8_t>(legacy->family) : kCustomOpType,
        legacy != nullptr ? legacy->number : hashOfOpName(source.namedOp->name()), settings, inputs,
        positions, floats, integers, bools, dimensions, outputNames, opName, outputTypes, scalar,
        controlInputs, {}, dtypes);
  }

  const Graph& graph_;
  std::vector<std::pair<int32_t, int32_t>> ids_;
  flatbuffers::FlatBufferBuilder file_;
};

}  // namespace

std::vector<std::byte> writeGraph(const Graph& graph) { return Writer(graph).write(); }

}  // namespace opnum
