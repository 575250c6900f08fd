#include "formats/nd4j/writer.h"

#include <algorithm>

#include "flat_graph_generated.h"
#include "formats/nd4j/file_codes.h"
#include "helpers/rounding.h"

namespace opnum {
namespace {

template <class T>
using Offset = flatbuffers::Offset<T>;

int32_t lowestVersionFor(const Graph& graph) {
  const auto isComplex = [](const Variable& variable) {
    return variable.dtype && kindOf(*variable.dtype) == Kind::kComplex;
  };
  return std::ranges::any_of(graph.nodes, &Node::needsOpnum) ||
                 std::ranges::any_of(graph.variables, isComplex)
             ? kOwnOpsVersion
             : 0;
}

// The tables come first. The large arrays follow them, and are never copied.
class Writer {
 public:
  Writer(const Graph& graph, int32_t formatVersion)
      : graph_(graph), formatVersion_(formatVersion), ids_(graph.variables.size()) {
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

  FileImage write() {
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
    const std::string identifier = concat(kFormatPrefix, formatVersion_);
    file_.Finish(flat::CreateGraphDirect(file_, &variables, &nodes, &outputs, &placeholders),
                 formatVersion_ > 0 ? identifier.c_str() : nullptr);
    return appendLargeArrays();
  }

 private:
  struct LargeArray {
    Offset<flat::Array> table;
    Tensor array;
  };

  // Each is laid out as a FlatBuffers vector, with its length before it, and its table is pointed
  // there.
  FileImage appendLargeArrays() {
    constexpr int64_t kAlignment = 64;
    constexpr int64_t kLengthBytes = sizeof(flatbuffers::uoffset_t);
    uint8_t* const tables = file_.GetBufferPointer();
    std::vector<std::byte> rest(file_.GetSize());
    std::vector<FileImage::Gap> gaps;
    int64_t end = file_.GetSize();
    for (const auto& [table, array] : largeArrays_) {
      const int64_t start = roundUp(end + kLengthBytes, kAlignment);
      const int64_t bytes = array.view().endByte;
      rest.resize(rest.size() + (start - end));
      auto* fields = reinterpret_cast<flatbuffers::Table*>(tables + file_.GetSize() - table.o);
      if (formatVersion_ >= kLargeFileVersion) {
        flatbuffers::WriteScalar<uint64_t>(fields->GetAddressOf(flat::Array::VT_DATA_OFFSET),
                                           start);
      } else {
        uint8_t* field = fields->GetAddressOf(flat::Array::VT_BUFFER);
        flatbuffers::WriteScalar(field,
                                 static_cast<uint32_t>(start - kLengthBytes - (field - tables)));
        const auto length = static_cast<uint32_t>(bytes);
        std::memcpy(&rest[rest.size() - kLengthBytes], &length, kLengthBytes);
      }
      gaps.push_back({static_cast<size_t>(start), array, false});
      end = start + bytes;
    }
    std::memcpy(rest.data(), tables, file_.GetSize());
    return {{false, formatVersion_}, std::move(rest), std::move(gaps)};
  }

  // FlatBuffers would assert instead.
  void makeRoom(size_t bytes) const {
    constexpr size_t kMargin = 64 << 20;
    if (file_.GetSize() + bytes > FLATBUFFERS_MAX_BUFFER_SIZE - kMargin)
      fail(OPNUM_UNSUPPORTED, "the graph's nodes and small arrays take more than 2 GB");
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
    const bool isLarge = view.endByte >= FileImage::kLargeArrayBytes;
    const bool hasOffset = isLarge && formatVersion_ >= kLargeFileVersion;
    const size_t inlineBytes = isLarge ? 0 : view.endByte;
    makeRoom(inlineBytes);
    Offset<flatbuffers::Vector<uint8_t>> buffer;
    if (view.length > 0 && !hasOffset)
      buffer = file_.CreateVector(reinterpret_cast<const uint8_t*>(view.data), inlineBytes);
    // An offset of 0 would be left out, and could not be set later.
    const auto table = flat::CreateArray(
        file_, shapeInfo, buffer, static_cast<int8_t>(codeOf(view.dtype)), 0, hasOffset ? 1 : 0);
    if (isLarge) largeArrays_.push_back({table, tensor});
    return table;
  }

  Offset<flat::Variable> variable(int32_t index) {
    const Variable& source = graph_.variables[index];
    const bool isInput = source.kind == OPNUM_VARIABLE_INPUT;
    const auto pair = id(index);
    const auto ownName = name(index);
    Offset<flatbuffers::Vector<int64_t>> shape;
    if (isInput && source.shape) shape = file_.CreateVector(*source.shape);
    Offset<flatbuffers::Vector<int64_t>> required;
    if (source.requiredShape) required = file_.CreateVector(*source.requiredShape);
    const auto value = array(source.value);
    const int8_t kind =
        isInput ? kPlaceholderKind : (source.producer < 0 ? kConstantKind : kResultKind);
    return flat::CreateVariable(file_, pair, ownName, dtype(index), shape, value, kind, {},
                                required);
  }

  // ND4J's standard deviation has this attribute nowhere else.
  Offset<flatbuffers::Vector<Offset<flat::Property>>> properties(const Node& source) {
    if (source.legacyOp == nullptr || source.legacyOp->family != Family::SUMMARY_STATS) return {};
    const std::vector<uint8_t> value = {static_cast<uint8_t>(source.isBiasCorrected)};
    return file_.CreateVector(std::vector{
        flat::CreatePropertyDirect(file_, "biasCorrected", nullptr, nullptr, nullptr, &value)});
  }

  static Arguments argumentsOf(const Node& source) {
    if (source.legacyOp == nullptr) return source.attributes.byPosition();
    Arguments arguments{source.parameters, {}, {}, {}};
    if (isReduction(source.legacyOp->family)) arguments.bools = {source.keepsDims};
    return arguments;
  }

  // One at a time, since the order in which arguments are evaluated would change the bytes.
  Offset<flat::Node> node(const Node& source) {
    const auto ownName = text(source.name);
    const auto named = properties(source);
    const auto inputs = listEach(source.inputs, &Writer::id);
    const auto positions = list<int32_t>(source.outputs);
    const Arguments arguments = argumentsOf(source);
    const auto floats = list<double>(arguments.floats);
    const auto integers = list<int64_t>(arguments.integers);
    const auto bools = list<uint8_t>(arguments.bools);
    const auto dimensions = list<int32_t>(source.dimensions);
    const auto outputNames = names(source.outputs);
    const auto opName = text(source.opName);
    const auto outputTypes = listEach(source.outputs, &Writer::dtype);
    const auto scalar = array(source.scalar);
    const auto controlInputs = names(source.controlInputs);
    const auto dtypes = list<int8_t>(arguments.dtypes);
    const OpInfo* legacy = source.legacyOp;
    return flat::CreateNode(
        file_, ids_[source.outputs[0]].first, ownName,
        legacy != nullptr ? static_cast<int8_t>(legacy->family) : kCustomOpType,
        legacy != nullptr ? legacy->number : hashOfOpName(source.namedOp->name()), named, inputs,
        positions, floats, integers, bools, dimensions, outputNames, opName, outputTypes, scalar,
        controlInputs, {}, dtypes);
  }

  const Graph& graph_;
  int32_t formatVersion_;
  std::vector<LargeArray> largeArrays_;
  std::vector<std::pair<int32_t, int32_t>> ids_;
  flatbuffers::FlatBufferBuilder file_;
};

}  // namespace

FileImage writeGraph(const Graph& graph) {
  FileImage file = Writer(graph, lowestVersionFor(graph)).write();
  return file.size() < FLATBUFFERS_MAX_BUFFER_SIZE ? file
                                                   : Writer(graph, kLargeFileVersion).write();
}

}  // namespace opnum
