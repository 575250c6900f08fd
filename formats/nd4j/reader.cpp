#include "formats/nd4j/reader.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <map>
#include <memory>

#include "flat_graph_generated.h"
#include "formats/byte_order.h"
#include "formats/nd4j/file_codes.h"
#include "helpers/error.h"
#include "helpers/host_resources.h"

namespace opnum {
namespace {

constexpr const char* kIsDamaged = "it is damaged, cut short or in another format";
constexpr size_t kLargestFlatBuffer = FLATBUFFERS_MAX_BUFFER_SIZE - 1;
constexpr size_t kMostNodes = size_t{1} << 22;

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  fail(OPNUM_INVALID_FILE, parts...);
}

template <class T>
size_t countOf(const flatbuffers::Vector<T>* items) {
  return items != nullptr ? items->size() : 0;
}

// Java reports a two-operand transform under a transform's op type.
const OpInfo* legacyOpOf(const flat::Node& node, int32_t formatVersion) {
  int64_t family = node.op_type();
  if (family >= OPNUM_TRANSFORM_FLOAT && family <= OPNUM_TRANSFORM_ANY &&
      countOf(node.inputs()) == 2) {
    family = family == OPNUM_TRANSFORM_BOOL ? OPNUM_PAIRWISE_BOOL : OPNUM_PAIRWISE;
  }
  const bool isOurs = family > OPNUM_RANDOM || node.op_number() >= OPNUM_FIRST_OWN_OP;
  return (isOurs && formatVersion == 0) || family == OPNUM_STATELESS
             ? nullptr
             : tryFindOp(family, node.op_number());
}

struct FlowOp {
  NodeKind kind;
  int64_t logicNumber;  // 0 for a custom op
  std::array<std::string_view, 2> names;
  size_t leastInputs;
};

constexpr auto kFlowOps = std::to_array<FlowOp>({
    {NodeKind::kSwitch, 30, {"switch"}, 2},
    {NodeKind::kMerge, 60, {"merge"}, 1},
    {NodeKind::kLoopCondition, 70, {"loop_cond"}, 1},
    {NodeKind::kNextIteration, 80, {"next_iteration"}, 1},
    {NodeKind::kExit, 90, {"exit"}, 1},
    {NodeKind::kEnter, 100, {"enter"}, 1},
    {NodeKind::kCreateList, 0, {"create_list", "tensorarrayv3"}, 0},
    {NodeKind::kWriteList, 0, {"write_list", "tensorarraywritev3"}, 2},
    {NodeKind::kReadList, 0, {"read_list", "tensorarrayreadv3"}, 1},
    {NodeKind::kScatterList, 0, {"scatter_list", "tensorarrayscatterv3"}, 3},
    {NodeKind::kSplitList, 0, {"split_list", "tensorarraysplitv3"}, 3},
    {NodeKind::kGatherList, 0, {"gather_list", "tensorarraygatherv3"}, 2},
    {NodeKind::kListSize, 0, {"size_list", "tensorarraysizev3"}, 1},
});

void identify(Node& node, const flat::Node& stored, int32_t formatVersion) {
  const bool isCustom = stored.op_type() == kCustomOpType;
  for (const FlowOp& op : kFlowOps) {
    const bool hasNumber = stored.op_type() == kLogicOpType && op.logicNumber != 0 &&
                           op.logicNumber == stored.op_number();
    if (!hasNumber && !(isCustom && std::ranges::count(op.names, node.opName) > 0)) continue;
    if (node.inputs.size() < op.leastInputs)
      refuse("node '", node.name, "' (", node.opName, ") has too few inputs");
    node.kind = op.kind;
    return;
  }
  node.namedOp = isCustom ? findNamedOp(node.opName) : nullptr;
  node.legacyOp = isCustom ? nullptr : legacyOpOf(stored, formatVersion);
  if (node.namedOp != nullptr) node.kind = NodeKind::kNamed;
  if (node.legacyOp != nullptr) node.kind = NodeKind::kLegacy;
}

const Signature& signatureOf(const Node& node) {
  static constexpr Signature kLegacy = "B keep_dims";
  static constexpr Signature kEnter = "I frame=0 B is_constant";
  static constexpr Signature kCreateList = "I size=0";
  static constexpr Signature kOtherList = "I index";
  if (node.namedOp != nullptr) return node.namedOp->signature;
  if (node.legacyOp != nullptr) return kLegacy;
  if (node.kind == NodeKind::kEnter) return kEnter;
  return node.kind == NodeKind::kCreateList ? kCreateList : kOtherList;
}

const flat::Property* findProperty(const flat::Node& node, std::string_view name) {
  for (size_t i = 0; i < countOf(node.properties()); ++i) {
    const flat::Property* property = node.properties()->Get(i);
    if (property->name() != nullptr && property->name()->string_view() == name) return property;
  }
  return nullptr;
}

bool boolProperty(const flat::Node& node, std::string_view name, bool fallback) {
  const flat::Property* property = findProperty(node, name);
  return property != nullptr && countOf(property->bools()) > 0 ? property->bools()->Get(0) != 0
                                                               : fallback;
}

int32_t formatVersionOf(std::span<const std::byte> file) {
  if (file.size() < 8) refuse("it has only ", file.size(), " bytes");
  const std::string_view identifier(reinterpret_cast<const char*>(file.data()) + 4, 4);
  if (!identifier.starts_with(kFormatPrefix)) return 0;
  const int32_t version = identifier[3] - '0';
  if (version < 1 || version > kLatestFormatVersion) {
    refuse("its format, '", identifier,
           "', is not one of this version of opnum, which reads up to ", kFormatPrefix,
           kLatestFormatVersion);
  }
  return version;
}

// Gives the whole pages among those bytes back to the system.
void discard(std::span<const std::byte> bytes) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t skipped = -reinterpret_cast<uintptr_t>(bytes.data()) % page;
  if (bytes.size() >= skipped + page) {
    madvise(const_cast<std::byte*>(bytes.data()) + skipped, (bytes.size() - skipped) / page * page,
            MADV_DONTNEED);
  }
}

// Copies the elements out of the file. Discarding them there keeps only one copy in memory.
void fillFromFile(const FileImage::Gap& gap, std::span<const std::byte> file, bool discards) {
  constexpr size_t kChunkBytes = 4 << 20;
  const size_t bytes = gap.end() - gap.offset;
  for (size_t done = 0; done < bytes; done += kChunkBytes) {
    const std::span chunk = file.subspan(gap.offset + done, std::min(kChunkBytes, bytes - done));
    std::ranges::copy(chunk, gap.array.data() + done);
    if (gap.isBigEndian)
      swapBytes(gap.array.data() + done, std::ssize(chunk), gap.array.view().dtype);
    if (discards) discard(chunk);
  }
}

// Fills the gaps' arrays too.
FileImage imageOf(std::span<const std::byte> file, std::vector<FileImage::Gap> gaps,
                  bool isDisposable) {
  const int32_t formatVersion = formatVersionOf(file);
  std::ranges::sort(gaps, {}, &FileImage::Gap::offset);
  std::vector<std::byte> rest;
  std::vector<FileImage::Gap> apart;
  size_t done = 0;
  const auto keepUpTo = [&](size_t end) {
    rest.insert(rest.end(), file.data() + done, file.data() + end);
  };
  for (FileImage::Gap& gap : gaps) {
    if (gap.offset < done) {
      fillFromFile(gap, file, false);
      continue;
    }
    keepUpTo(gap.offset);
    done = gap.end();
    apart.push_back(std::move(gap));
  }
  keepUpTo(file.size());
  for (const FileImage::Gap& gap : apart) fillFromFile(gap, file, isDisposable);
  return {formatVersion, std::move(rest), std::move(apart)};
}

class Reader {
 public:
  Reader(const Backend& backend, std::span<const std::byte> file,
         const flatbuffers::Verifier& verifier)
      : backend_(backend),
        file_(file),
        verifier_(verifier),
        formatVersion_(formatVersionOf(file)),
        bytesLeft_((16 * file.size()) + (1 << 20)) {}

  GraphFile read(const flat::Graph& root, bool isDisposable) {
    constexpr flatbuffers::voffset_t kSequencesField = 4 + (2 * 9);
    // ND4J lists no outputs, and opnum always does. Only M2.1 writes the sequences.
    isFromNd4j_ = countOf(root.outputs()) == 0;
    declaresResultTypes_ =
        reinterpret_cast<const flatbuffers::Table&>(root).CheckField(kSequencesField);
    if (countOf(root.variables()) == 0) refuse("it holds no variables");
    if (countOf(root.nodes()) > kMostNodes)
      refuse("it has ", countOf(root.nodes()), " nodes, which passes the node limit of ",
             kMostNodes);
    spend((countOf(root.variables()) * sizeof(Variable)) + (countOf(root.nodes()) * sizeof(Node)));
    graph_.variables.reserve(countOf(root.variables()));
    graph_.variableByName.reserve(countOf(root.variables()));
    graph_.nodes.reserve(countOf(root.nodes()));
    for (const flat::Variable* variable : *root.variables()) addVariable(*variable);
    for (size_t i = 0; i < countOf(root.nodes()); ++i) addNode(*root.nodes()->Get(i));
    addControlDependencies(root);
    markOutputs(root);
    markLoopInvariants();
    return {std::move(graph_), imageOf(file_, std::move(gaps_), isDisposable)};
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

  std::string textAt(const flatbuffers::Vector<uint32_t>& offsets, size_t index) {
    spend(sizeof(uint32_t));
    const uint8_t* entry = offsets.Data() + (index * sizeof(uint32_t));
    const auto left = reinterpret_cast<const uint8_t*>(file_.data() + file_.size()) - entry;
    const uint32_t offset = offsets.Get(index);
    const auto* string =
        reinterpret_cast<const flatbuffers::String*>(entry + (offset < left ? offset : 0));
    if (offset >= left || !verifier_.VerifyString(string)) refuse(kIsDamaged);
    return text(string);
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
    const std::span<const std::byte> elements = elementsOf(stored);
    if (static_cast<size_t>(bytes) > elements.size()) {
      refuse("it has ", elements.size(), " bytes, but ", *dtype, " of shape ", shape, " needs ",
             bytes);
    }
    if (info[(2 * rank) + 3] == 'f' && bytes > 0) {
      for (int64_t axis = 0, stride = 1; axis < layout.rank(); stride *= shape[axis++]) {
        layout.setStride(static_cast<int>(axis), stride);
      }
    }
    spend(bytes);
    Tensor tensor(backend_, layout);
    FileImage::Gap gap{static_cast<size_t>(elements.data() - file_.data()), tensor,
                       stored.byte_order() == 1};
    if (bytes >= FileImage::kLargeArrayBytes) {
      gaps_.push_back(std::move(gap));  // It is filled when the tables have been read.
    } else {
      fillFromFile(gap, file_, false);
    }
    return tensor;
  }

  // They may be followed by other bytes.
  [[nodiscard]] std::span<const std::byte> elementsOf(const flat::Array& stored) const {
    if (stored.buffer() != nullptr)
      return std::as_bytes(std::span(stored.buffer()->Data(), stored.buffer()->size()));
    const bool hasOffset = formatVersion_ >= kLargeFileVersion && stored.data_offset() != 0;
    return file_.subspan(hasOffset ? std::min<size_t>(stored.data_offset(), file_.size())
                                   : file_.size());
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
    if (stored.kind() == kResultKind) return;

    variable.kind =
        stored.kind() == kPlaceholderKind ? OPNUM_VARIABLE_INPUT : OPNUM_VARIABLE_STORED;
    if (stored.shape() != nullptr) variable.shape = list<int64_t>(stored.shape());
    if (stored.required_shape() != nullptr && variable.kind == OPNUM_VARIABLE_INPUT)
      variable.requiredShape = list<int64_t>(stored.required_shape());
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
    connect(node, index, stored);
    identify(node, stored, formatVersion_);
    Arguments arguments{
        list<double>(stored.float_arguments()), list<int64_t>(stored.integer_arguments()),
        list<bool>(stored.bool_arguments()), list<int64_t>(stored.dtype_arguments())};
    if (node.legacyOp != nullptr) node.parameters = std::move(arguments.floats);
    node.attributes = Attributes(signatureOf(node), std::move(arguments));
    node.takesDeclaredTypes = declaresResultTypes_ && node.kind == NodeKind::kNamed;
    node.startsFromLimit = isFromNd4j_;
    node.dimensions = list<int32_t>(stored.dimensions());
    if (stored.scalar() != nullptr) {
      node.scalar = withSubject([&] { return concat("the scalar of node '", node.name, "'"); },
                                [&] { return array(*stored.scalar(), std::nullopt); });
    }
    if (node.legacyOp != nullptr)
      node.keepsDims = node.attributes.has("keep_dims") ? node.attributes.flag("keep_dims")
                                                        : boolProperty(stored, "keepDims", false);
    node.isBiasCorrected = boolProperty(stored, "biasCorrected", true);
    if (const flat::Property* shape = node.isRandom() ? findProperty(stored, "shape") : nullptr) {
      node.randomShape =
          countOf(shape->ints()) > 0 ? list<int64_t>(shape->ints()) : list<int64_t>(shape->longs());
    }
    if (node.kind == NodeKind::kEnter) readFrame(node, stored);
  }

  void readFrame(Node& node, const flat::Node& stored) {
    const flat::Property* property = findProperty(stored, "frameName");
    const auto* names = property != nullptr && countOf(property->strings()) > 0
                            ? property->strings()
                            : stored.string_arguments();
    node.frameName =
        countOf(names) > 0 ? textAt(*names, 0) : toText(node.attributes.integer("frame"));
    node.isLoopInvariant = boolProperty(stored, "isConstant", node.attributes.flag("is_constant"));
  }

  // A name is a variable's, or else a node's.
  void addControlDependencies(const flat::Graph& root) {
    std::unordered_map<std::string_view, int32_t> nodeByName;
    const auto resolve = [&](const std::string& name) {
      if (const auto found = graph_.variableByName.find(name); found != graph_.variableByName.end())
        return found->second;
      for (auto i = static_cast<int32_t>(nodeByName.empty() ? graph_.nodes.size() : 0); i-- > 0;)
        nodeByName[graph_.nodes[i].name] = i;
      const auto found = nodeByName.find(name);
      if (found == nodeByName.end())
        refuse("a control dependency names '", name, "', which does not exist");
      return resultOf(found->second);
    };
    const auto add = [&](const auto* names, const auto& target) {
      for (size_t i = 0; i < countOf(names); ++i) {
        const int32_t variable = resolve(textAt(*names, i));
        target().push_back(variable);
      }
    };
    for (size_t i = 0; i < countOf(root.variables()); ++i) {
      const int32_t producer = graph_.variables[i].producer;
      add(root.variables()->Get(i)->control_dependencies(), [&]() -> auto& {
        return producer >= 0 ? graph_.nodes[producer].controlInputs
                             : graph_.variables[i].controlInputs;
      });
    }
    for (size_t i = 0; i < graph_.nodes.size(); ++i) {
      const flat::Node& stored = *root.nodes()->Get(i);
      for (const auto* names :
           {stored.control_dependencies(), stored.variable_control_dependencies()}) {
        add(names, [&]() -> auto& { return graph_.nodes[i].controlInputs; });
      }
    }
  }

  // M2.1's importer loses TensorFlow's mark. A value that changes reaches its loop through a merge.
  void markLoopInvariants() {
    std::vector<bool> isMerged(graph_.variables.size());
    for (const Node& node : graph_.nodes) {
      if (node.kind != NodeKind::kMerge) continue;
      for (const int32_t input : node.inputs) isMerged[input] = true;
    }
    for (Node& node : graph_.nodes) {
      if (node.kind == NodeKind::kEnter && !node.outputs.empty() && !isMerged[node.outputs[0]])
        node.isLoopInvariant = true;
    }
  }

  void markOutputs(const flat::Graph& root) {
    bool isListed = false;
    for (size_t i = 0; i < countOf(root.outputs()); ++i) {
      const flat::IntPair& id = *root.outputs()->Get(i);
      const auto found = variableById_.find({id.first(), id.second()});
      if (found != variableById_.end()) isListed = graph_.variables[found->second].isOutput = true;
    }
    if (isListed) return;
    for (Variable& variable : graph_.variables)
      variable.isOutput = variable.kind == OPNUM_VARIABLE_COMPUTED;
    const auto markRead = [&](const std::vector<int32_t>& inputs) {
      for (const int32_t input : inputs) graph_.variables[input].isOutput = false;
    };
    for (const Variable& variable : graph_.variables) markRead(variable.controlInputs);
    for (const Node& node : graph_.nodes) {
      markRead(node.inputs);
      markRead(node.controlInputs);
    }
  }

  // A node without results gets one, for others to wait for.
  int32_t resultOf(int32_t index) {
    Node& node = graph_.nodes[index];
    if (node.outputs.empty()) {
      node.outputs.push_back(static_cast<int32_t>(graph_.variables.size()));
      Variable& variable = graph_.variables.emplace_back();
      variable.name = node.name;
      variable.producer = index;
    }
    return node.outputs[0];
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

  const Backend& backend_;
  std::span<const std::byte> file_;
  const flatbuffers::Verifier& verifier_;
  int32_t formatVersion_;
  size_t bytesLeft_;
  std::vector<FileImage::Gap> gaps_;
  Graph graph_;
  bool isFromNd4j_ = false;
  bool declaresResultTypes_ = false;
  std::map<ValueId, int32_t> variableById_;
};

// `start` is the file's first bytes.
void checkFileSize(std::span<const std::byte> start, size_t size) {
  if (size <= kLargestFlatBuffer) return;
  if (formatVersionOf(start) < kLargeFileVersion)
    refuse("it has ", size, " bytes or more, which passes its format's file size limit of 2 GB");
  if (size > static_cast<size_t>(usableMemoryBytes()))
    fail(OPNUM_OUT_OF_MEMORY, "it has ", size, " bytes or more, which the memory cannot hold");
}

// An archive lists the names of its entries as plain text.
void refuseArchive(std::string_view file) {
  if (!file.starts_with("PK\3\4")) return;
  const auto lists = [&](std::string_view name) {
    return file.rfind(name) != std::string_view::npos;
  };
  if (lists("coefficients.bin") && lists("configuration.json")) {
    refuse(
        "it is a Deeplearning4j model, which holds layers and not a graph; restore it with "
        "ModelSerializer, and run it with the opnum-nd4j jar");
  }
  refuse("it is a zip archive, and a graph is one plain file, as Graph.save and SameDiff write");
}

// The bytes of a disposable file are lost.
GraphFile readAligned(const Backend& backend, std::span<const std::byte> file, bool isDisposable) {
  return withSubject(
      [] { return "not a valid FlatGraph"; },
      [&] {
        const auto* bytes = reinterpret_cast<const uint8_t*>(file.data());
        static_cast<void>(formatVersionOf(file));
        refuseArchive({reinterpret_cast<const char*>(bytes), file.size()});
        const size_t size = std::min(file.size(), kLargestFlatBuffer);
        // A table takes at least 4 bytes, unless it is visited more than once.
        flatbuffers::Verifier verifier(bytes, size, 8,
                                       static_cast<flatbuffers::uoffset_t>(size / 4));
        if (!flat::VerifyGraphBuffer(verifier)) refuse(kIsDamaged);
        return Reader(backend, file, verifier).read(*flat::GetGraph(bytes), isDisposable);
      });
}

[[noreturn]] void failToRead(const char* path) {
  const int number = errno;
  throw Error(concat("cannot read '", path, "'"), systemError(number));
}

}  // namespace

GraphFile readGraph(const Backend& backend, std::span<const std::byte> file) {
  checkFileSize(file, file.size());
  return reinterpret_cast<uintptr_t>(file.data()) % 8 == 0
             ? readAligned(backend, file, false)
             : readAligned(backend, std::vector(file.begin(), file.end()), true);
}

GraphFile readGraphFile(const Backend& backend, const char* path) {
  const auto close = [](std::FILE* stream) { static_cast<void>(std::fclose(stream)); };
  const std::unique_ptr<std::FILE, decltype(close)> stream(std::fopen(path, "rbe"), close);
  if (!stream) failToRead(path);
  const auto subject = [&] { return concat("'", path, "'"); };
  struct stat facts{};
  if (fstat(fileno(stream.get()), &facts) != 0) failToRead(path);
  // In pieces, since a pipe has no size, and the first tells how large the file may be.
  std::vector<std::byte> file;
  size_t size = 0;
  while (size == file.size()) {
    const size_t known = size > 0 ? std::max<size_t>(size, facts.st_size) : 0;
    withSubject(subject, [&] { checkFileSize(file, known); });
    file.resize(known > size ? known + 1 : size + std::max<size_t>(size / 2, 1 << 16));
    size += std::fread(file.data() + size, 1, file.size() - size, stream.get());
  }
  if (std::ferror(stream.get()) != 0) failToRead(path);
  return withSubject(subject, [&] {
    checkFileSize(file, size);
    return readAligned(backend, std::span(file).first(size), true);
  });
}

}  // namespace opnum
