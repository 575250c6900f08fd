#include "graph/reader.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <map>
#include <memory>
#include <system_error>

#include "flat_graph_generated.h"
#include "helpers/error.h"

namespace opnum {
namespace {

constexpr int8_t kCustomOpType = 21;
constexpr int8_t kResultKind = 2;
constexpr int8_t kPlaceholderKind = 3;
constexpr size_t kLargestFile = FLATBUFFERS_MAX_BUFFER_SIZE - 1;

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  fail(OPNUM_INVALID_FILE, parts...);
}

template <class T>
size_t countOf(const flatbuffers::Vector<T>* items) {
  return items != nullptr ? items->size() : 0;
}

void swapBytes(std::byte* data, int64_t bytes, int64_t wordSize) {
  const auto swapWords = [&]<class Word>(Word word) {
    for (int64_t i = 0; i < bytes; i += sizeof(Word)) {
      std::memcpy(&word, data + i, sizeof(Word));
      word = flatbuffers::EndianSwap(word);
      std::memcpy(data + i, &word, sizeof(Word));
    }
  };
  if (wordSize == 2) swapWords(uint16_t{});
  if (wordSize == 4) swapWords(uint32_t{});
  if (wordSize == 8) swapWords(uint64_t{});
}

// Java reports a two-operand transform under a transform's op type.
const OpInfo* legacyOpOf(const flat::Node& node) {
  int64_t family =
      node.op_type() >= 0 && node.op_type() <= OPNUM_SUMMARY_STATS ? node.op_type() : -1;
  if (family >= OPNUM_TRANSFORM_FLOAT && family <= OPNUM_TRANSFORM_ANY &&
      countOf(node.inputs()) == 2) {
    family = family == OPNUM_TRANSFORM_BOOL ? OPNUM_PAIRWISE_BOOL : OPNUM_PAIRWISE;
  }
  return tryFindOp(family, node.op_number());
}

class Reader {
 public:
  Reader(const Backend& backend, size_t fileSize)
      : backend_(backend), bytesLeft_((16 * fileSize) + (1 << 20)) {}

  Graph read(const flat::Graph& file) {
    if (countOf(file.variables()) == 0) refuse("it holds no variables");
    for (const flat::Variable* variable : *file.variables()) addVariable(*variable);
    for (size_t i = 0; i < countOf(file.nodes()); ++i) addNode(*file.nodes()->Get(i));
    return std::move(graph_);
  }

 private:
  using ValueId = std::pair<int32_t, int32_t>;

  // Many tables may point at the same bytes, so a small file could otherwise ask for any amount.
  void spend(size_t bytes) {
    if (bytes > bytesLeft_) refuse("its tables repeat the same data too often");
    bytesLeft_ -= bytes;
  }

  std::string text(const flatbuffers::String* string) {
    if (string == nullptr) return {};
    spend(string->size());
    return string->str();
  }

  // The verifier does not promise that 8-byte elements are aligned.
  template <class To, class From>
  std::vector<To> list(const flatbuffers::Vector<From>* items) {
    spend(countOf(items) * sizeof(From));
    std::vector<To> result;
    result.reserve(countOf(items));
    for (size_t i = 0; i < countOf(items); ++i) {
      From item;
      std::memcpy(&item, items->Data() + (i * sizeof(From)), sizeof(From));
      result.push_back(static_cast<To>(item));
    }
    return result;
  }

  // Absent if it holds strings or another type that is not ours.
  Tensor array(const flat::Array& stored, std::optional<DType> declared) {
    const std::vector<int64_t> info = list<int64_t>(stored.shape_info());
    if (info.empty() || info[0] < 0 || info[0] > kMaxRank ||
        std::ssize(info) < OPNUM_SHAPE_INFO_LENGTH(info[0])) {
      refuse("its shapeInfo is malformed");
    }
    const auto rank = static_cast<size_t>(info[0]);
    const bool isEmpty = (info[(2 * rank) + 1] & 8) != 0;
    // Early files give an empty array the wrong dtype.
    const std::optional<DType> dtype = isEmpty && declared ? declared : dtypeOf(stored.dtype());
    if (!dtype) return {};

    static constexpr int64_t kNone = 0;
    const Sizes shape = isEmpty && rank == 0 ? Sizes(&kNone, 1) : Sizes(info).subspan(1, rank);
    Layout layout(*dtype, shape);
    const int64_t bytes = layout.view(nullptr).endByte;
    if (static_cast<size_t>(bytes) > countOf(stored.buffer())) {
      refuse("it has ", countOf(stored.buffer()), " bytes, but ", *dtype, " of shape ", shape,
             " needs ", bytes);
    }
    if (info[(2 * rank) + 3] == 'f' && bytes > 0) {
      for (int64_t axis = 0, stride = 1; axis < layout.rank(); stride *= shape[axis++]) {
        layout.setStride(static_cast<int>(axis), stride);
      }
    }
    spend(bytes);
    Tensor tensor(backend_, layout);
    if (bytes > 0) std::memcpy(tensor.data(), stored.buffer()->Data(), bytes);
    if (stored.byte_order() == 1) swapBytes(tensor.data(), bytes, sizeOf(partTypeOf(*dtype)));
    return tensor;
  }

  static std::optional<DType> dtypeOf(int64_t code) {
    return isDTypeCode(code) ? std::optional(static_cast<DType>(code)) : std::nullopt;
  }

  void addVariable(const flat::Variable& stored) {
    const auto index = static_cast<int32_t>(graph_.variables.size());
    Variable& variable = graph_.variables.emplace_back();
    variable.name = text(stored.name());
    if (stored.id() == nullptr || variable.name.empty())
      refuse("variable ", index, " lacks an id or a name");
    if (!graph_.variableByName.emplace(variable.name, index).second)
      refuse("two variables are named '", variable.name, "'");
    if (!variableById_.emplace(ValueId(stored.id()->first(), stored.id()->second()), index)
             .second) {
      refuse("variable '", variable.name, "' has the id of another");
    }
    variable.dtype = dtypeOf(stored.dtype());
    variable.hasControlDependencies = countOf(stored.control_dependencies()) > 0;
    if (stored.kind() == kResultKind) return;

    variable.kind =
        stored.kind() == kPlaceholderKind ? OPNUM_VARIABLE_INPUT : OPNUM_VARIABLE_STORED;
    if (stored.shape() != nullptr) variable.shape = list<int64_t>(stored.shape());
    if (stored.array() == nullptr) return;
    try {
      variable.value = array(*stored.array(), variable.dtype);
    } catch (const Error& error) {
      fail(error.status() == OPNUM_OUT_OF_MEMORY ? error.status() : OPNUM_INVALID_FILE,
           "variable '", variable.name, "': ", error.what());
    }
    if (variable.kind == OPNUM_VARIABLE_STORED && variable.value.exists()) {
      const ArrayView view = variable.value.view();
      variable.dtype = view.dtype;
      variable.shape.emplace(view.shape.begin(), view.shape.end());
    }
  }

  void addNode(const flat::Node& stored) {
    const auto index = static_cast<int32_t>(graph_.nodes.size());
    Node& node = graph_.nodes.emplace_back();
    node.name = text(stored.name());
    node.opName = text(stored.op_name());
    if (node.opName.empty())
      refuse("node '", node.name, "' names no op; files from before 2019 cannot be read");
    if (stored.op_type() == kCustomOpType) {
      node.namedOp = findNamedOp(node.opName);
    } else {
      node.legacyOp = legacyOpOf(stored);
    }
    connect(node, index, stored);
    node.arguments = {list<double>(stored.float_arguments()),
                      list<int64_t>(stored.integer_arguments()),
                      list<bool>(stored.bool_arguments()), list<int64_t>(stored.dtype_arguments())};
    node.dimensions = list<int32_t>(stored.dimensions());
    if (stored.scalar() != nullptr) {
      node.scalar = withSubject([&] { return concat("the scalar of node '", node.name, "'"); },
                                [&] { return array(*stored.scalar(), std::nullopt); });
    }
    node.keepsDims = node.arguments.boolOr(0, boolProperty(stored, "keepDims", false));
    node.isBiasCorrected = boolProperty(stored, "biasCorrected", true);
    node.hasControlDependencies =
        countOf(stored.control_dependencies()) + countOf(stored.variable_control_dependencies()) >
        0;
  }

  void connect(Node& node, int32_t index, const flat::Node& stored) {
    for (size_t i = 0; i < countOf(stored.inputs()); ++i) {
      const flat::IntPair& id = *stored.inputs()->Get(i);
      const auto found = variableById_.find({id.first(), id.second()});
      if (found == variableById_.end()) {
        refuse("node '", node.name, "' reads value ", id.first(), ":", id.second(),
               ", which does not exist");
      }
      node.inputs.push_back(found->second);
      graph_.variables[found->second].isRead = true;
    }
    for (auto output = variableById_.find({stored.id(), 0});
         output != variableById_.end() &&
         output->first == ValueId(stored.id(), static_cast<int32_t>(node.outputs.size()));
         ++output) {
      Variable& variable = graph_.variables[output->second];
      if (variable.kind != OPNUM_VARIABLE_COMPUTED || variable.producer >= 0) {
        refuse("node '", node.name, "' has the id of '", variable.name,
               "', which is not its result");
      }
      variable.producer = index;
      node.outputs.push_back(output->second);
    }
  }

  static bool boolProperty(const flat::Node& node, std::string_view name, bool fallback) {
    for (size_t i = 0; i < countOf(node.properties()); ++i) {
      const flat::Property& property = *node.properties()->Get(i);
      const bool matches = property.name() != nullptr && property.name()->string_view() == name;
      if (matches && countOf(property.bools()) > 0) return property.bools()->Get(0) != 0;
    }
    return fallback;
  }

  const Backend& backend_;
  size_t bytesLeft_;
  Graph graph_;
  std::map<ValueId, int32_t> variableById_;
};

Graph readAligned(const Backend& backend, std::span<const std::byte> file) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(file.data());
  if (file.size() < 8) refuse("it has only ", file.size(), " bytes");
  if (std::memcmp(bytes, "PK\3\4", 4) == 0)
    refuse("it is a zip archive; save with SameDiff.asFlatFile");
  if (file.size() > kLargestFile) refuse("it is larger than the format's 2 GB");
  // A table takes at least 4 bytes, unless it is visited more than once.
  flatbuffers::Verifier verifier(bytes, file.size(), 8,
                                 static_cast<flatbuffers::uoffset_t>(file.size() / 4));
  if (!flat::VerifyGraphBuffer(verifier)) refuse("it is damaged, cut short or in another format");
  return Reader(backend, file.size()).read(*flat::GetGraph(bytes));
}

[[noreturn]] void failToRead(const char* path) {
  fail(OPNUM_IO_ERROR, "cannot read '", path, "': ", std::generic_category().message(errno));
}

}  // namespace

Graph readGraph(const Backend& backend, std::span<const std::byte> file) {
  if (reinterpret_cast<uintptr_t>(file.data()) % 8 != 0) {
    return readGraph(backend, std::vector(file.begin(), file.end()));
  }
  return withSubject([] { return "not a valid FlatGraph"; },
                     [&] { return readAligned(backend, file); });
}

Graph readGraphFile(const Backend& backend, const char* path) {
  const auto close = [](std::FILE* stream) { static_cast<void>(std::fclose(stream)); };
  const std::unique_ptr<std::FILE, decltype(close)> stream(std::fopen(path, "rbe"), close);
  if (!stream) failToRead(path);
  // In pieces, since a pipe has no size.
  constexpr size_t kPiece = 1 << 16;
  std::vector<std::byte> file;
  size_t size = 0;
  while (size == file.size() && size <= kLargestFile) {
    file.resize(size + std::max(kPiece, size / 2));
    size += std::fread(file.data() + size, 1, file.size() - size, stream.get());
  }
  if (std::ferror(stream.get()) != 0) failToRead(path);
  return withSubject([&] { return concat("'", path, "'"); },
                     [&] { return readGraph(backend, std::span(file).first(size)); });
}

}  // namespace opnum
