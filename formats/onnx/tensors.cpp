#include "formats/onnx/tensors.h"

#include <charconv>
#include <cstring>
#include <protozero/varint.hpp>

#include "helpers/rounding.h"
#include "ops/library/onnx/call.h"
#include "ops/planners/elementwise.h"
#include "platform/resources.h"

namespace opnum::onnx {
namespace {

// Of TensorProto.
enum TensorField : uint8_t {
  kDims = 1,
  kDataType,
  kSegment,
  kFloatData,
  kInt32Data,
  kStringData,
  kInt64Data,
  kTensorName,
  kRawData,
  kDoubleData,
  kUint64Data,
  kExternalData = 13,
  kDataLocation
};

constexpr int64_t kUint4 = 21;
constexpr int64_t kInt4 = 22;

// From this size on, a tensor is copied once it is known how it will be read.
constexpr int64_t kLargeBytes = 16 << 10;

int64_t bytesOf(const StoredTensor& tensor) {
  const Layout layout(tensor.dtype.value_or(DType::UINT8), tensor.shape);
  const int64_t bytes = layout.view(nullptr).endByte;
  return tensor.hasFourBits() ? divideUp(bytes, 2) : bytes;
}

// The low half of each byte comes first.
Tensor widenedFromFourBits(const Backend& backend, const Tensor& packed, const Layout& layout) {
  Tensor wide(backend, layout);
  const int64_t length = wide.view().length;
  for (int64_t i = 0; i < length; ++i) {
    const int bits = (static_cast<int>(packed.data()[i / 2]) >> (4 * (i % 2))) & 15;
    wide.data()[i] = static_cast<std::byte>(layout.dtype() == DType::INT8 ? (bits ^ 8) - 8 : bits);
  }
  return wide;
}

}  // namespace

bool StoredTensor::hasFourBits() const { return typeCode == kUint4 || typeCode == kInt4; }

StoredTensor& TensorReader::read(std::string_view message) {
  const auto [found, isNew] = tensors_.try_emplace(message.data());
  StoredTensor& tensor = found->second;
  if (!isNew) return tensor;
  budget_.spend(sizeof(StoredTensor));
  tensor.message = message;
  try {
    parse(tensor);
  } catch (const Error& error) {
    const bool isOfFile =
        error.status() == OPNUM_WRONG_SHAPE || error.status() == OPNUM_INVALID_ARGUMENT;
    throw Error(isOfFile ? OPNUM_INVALID_FILE : error.status(),
                concat("tensor '", tensor.name, "': ", error.what()), error.systemError());
  }
  return tensor;
}

void TensorReader::parse(StoredTensor& tensor) {
  std::vector<std::string_view> entries;
  bool isExternal = false;
  for (Fields fields(tensor.message, budget_); fields.next() != 0;) {
    const uint32_t number = fields.number();
    if (number == kDims) {
      fields.forEachInteger([&](int64_t size) {
        if (tensor.shape.size() == kMaxRank) refuseFile("it has more than ", kMaxRank, " axes");
        tensor.shape.push_back(size);
      });
    }
    if (number == kDataType) tensor.typeCode = fields.integer();
    if (number == kSegment) fail(OPNUM_UNSUPPORTED, "tensors in segments are not supported");
    if (number == kTensorName) tensor.name = fields.name();
    if (number == kRawData) tensor.parts.push_back(fields.bytes());
    if (number == kFloatData || number == kDoubleData)
      tensor.parts.push_back(fields.floatBytes(number == kFloatData ? 4 : 8));
    if (number == kExternalData) entries.push_back(fields.bytes());
    if (number == kDataLocation) isExternal = fields.integer() == 1;
  }
  tensor.dtype = tensor.hasFourBits() ? (tensor.typeCode == kInt4 ? DType::INT8 : DType::UINT8)
                                      : dtypeOfCode(tensor.typeCode);
  if (!tensor.dtype) return;
  const int64_t bytes = bytesOf(tensor);
  int64_t given = 0;
  for (const std::string_view part : tensor.parts) given += std::ssize(part);
  if (given > 0 && (given != bytes || isExternal))
    refuseFile("it has ", given, " bytes, but ", nameOfTypeCode(tensor.typeCode), " of shape ",
               tensor.shape, " needs ", isExternal ? 0 : bytes);
  if (isExternal) readExternal(tensor, entries, bytes);
  if (isExternal || given == 0) tensor.parts.clear();
  if (bytes >= kLargeBytes && !tensor.hasFourBits() && (isExternal || tensor.parts.size() == 1))
    return;
  Tensor elements;
  if (isExternal || given == bytes) {
    elements = Tensor(backend_, Layout(DType::UINT8, {&bytes, 1}));
    copyBytes(tensor, 0, {elements.data(), static_cast<size_t>(bytes)});
    leaveOutOfImage(tensor, elements);
  } else {
    elements = fromIntegers(tensor, bytes);
  }
  const Layout layout(*tensor.dtype, tensor.shape);
  tensor.value = tensor.hasFourBits() ? widenedFromFourBits(backend_, elements, layout)
                                      : elements.viewedAs(layout);
}

void TensorReader::readExternal(StoredTensor& tensor, std::span<const std::string_view> entries,
                                int64_t bytes) {
  std::map<std::string_view, std::string_view> values;
  for (const std::string_view entry : entries) {
    std::array<std::string_view, 2> pair;
    for (Fields fields(entry, budget_); fields.next() != 0;) {
      const uint32_t number = fields.number();
      if (number <= pair.size()) pair[number - 1] = fields.name();
    }
    values[pair[0]] = pair[1];
  }
  const auto countOr = [&](std::string_view key, int64_t count) {
    if (!values.contains(key)) return count;
    const std::string_view text = values[key];
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    if (error != std::errc() || end != text.data() + text.size() || count < 0)
      refuseFile("its ", key, " is '", text, "'");
    return count;
  };
  if (countOr("length", bytes) != bytes)
    refuseFile("its length is ", values["length"], ", but ", nameOfTypeCode(tensor.typeCode),
               " of shape ", tensor.shape, " needs ", bytes, " bytes");
  tensor.external = files_.find(values["location"], countOr("offset", 0), bytes);
}

// Each varint has one element in its low bytes, or two of 4 bits.
Tensor TensorReader::fromIntegers(const StoredTensor& tensor, int64_t bytes) const {
  const int64_t size = sizeOf(tensor.dtype.value_or(DType::UINT8));
  const auto refuse = [&] { refuseFile("its elements do not fill its shape, ", tensor.shape); };
  if (bytes / size > std::ssize(tensor.message) || size > 8) refuse();
  Tensor elements(backend_, Layout(DType::UINT8, {&bytes, 1}));
  int64_t done = 0;
  for (Fields fields(tensor.message, budget_); fields.next() != 0;) {
    const uint32_t number = fields.number();
    if (number != kInt32Data && number != kInt64Data && number != kUint64Data) continue;
    fields.forEachInteger([&](int64_t value) {
      if (done == bytes) refuse();
      std::memcpy(elements.data() + std::exchange(done, done + size), &value, size);
    });
  }
  if (done != bytes) refuse();
  return elements;
}

// One in several parts is copied whole.
void TensorReader::copyBytes(const StoredTensor& tensor, int64_t skipped,
                             std::span<std::byte> to) const {
  if (tensor.external) return tensor.external->copy(skipped, to);
  for (const std::string_view part : tensor.parts) {
    const size_t count = std::min(part.size(), to.size());
    model_.copy(part, skipped, to.first(count));
    to = to.subspan(count);
  }
}

// In parts of some rows, which threads share: most of the time goes to fresh pages.
void TensorReader::fill(std::span<const StoredTensor* const> tensors) const {
  constexpr int64_t kPartBytes = 1 << 20;
  struct Part {
    const StoredTensor* tensor;
    int64_t skipped;
    Ref rows;
  };
  std::vector<Part> parts;
  for (const StoredTensor* tensor : tensors) {
    const ArrayView array = tensor->value.view();
    const Ref whole(0,
                    array.isRowMajor() ? Layout(array.dtype, Shape{array.length}) : Layout(array));
    const int64_t rowBytes = array.endByte / whole.shape[0];
    for (int64_t row = 0; row < whole.shape[0]; row += parts.back().rows.shape[0])
      parts.push_back(
          {tensor, row * rowBytes,
           whole.sliced(0, row, std::min(divideUp(kPartBytes, rowBytes), whole.shape[0] - row))});
  }
  backend_.forEachBlock(
      std::ssize(parts), backend_.workerLimit(),
      [&](const Backend& backend, int64_t index, int /*worker*/) {
        const auto& [tensor, skipped, rows] = parts[index];
        const Tensor place = tensor->value.viewedAs(Layout(rows.view()), rows.offset);
        const Tensor plain =
            rows.view().isRowMajor() ? place : Tensor(backend, Layout(rows.dtype, rows.shape));
        copyBytes(*tensor, skipped, {plain.data(), static_cast<size_t>(plain.view().endByte)});
        if (plain.data() != place.data()) assign(backend, plain.view(), place.view());
      });
}

// The image shares the array, and has it in the place of any reference to another file.
void TensorReader::leaveOutOfImage(const StoredTensor& tensor, const Tensor& array) {
  const int64_t bytes = array.view().endByte;
  if (tensor.parts.size() == 1 && bytes >= kLargeBytes) {
    edits_.push_back({tensor.parts[0], {}, array});
    model_.forget(tensor.parts[0]);
  }
  if (!tensor.external) return;
  std::string inlined;
  for (Fields fields(tensor.message, budget_); fields.next() != 0;) {
    const uint32_t number = fields.number();
    if (number != kExternalData && number != kDataLocation && number != kRawData)
      inlined += fields.whole();
  }
  protozero::write_varint(std::back_inserter(inlined), (kRawData << 3) | 2);
  protozero::write_varint(std::back_inserter(inlined), bytes);
  edits_.push_back({tensor.message, std::move(inlined), array});
}

// The large ones share one block, which gets huge pages.
std::vector<FieldEdit> TensorReader::finish(Graph& graph) {
  constexpr int64_t kAlignment = 64;
  std::multimap<int32_t, Read> reads;
  for (const Node& node : graph.nodes) {
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const Variable& input = graph.variables[node.inputs[i]];
      if (input.kind == OPNUM_VARIABLE_STORED && !input.value.exists())
        reads.emplace(node.inputs[i], Read(&node, i));
    }
  }
  const auto isWaiting = [](const StoredTensor& tensor) {
    return tensor.dtype && !tensor.value.exists();
  };
  int64_t total = 0;
  for (const auto& [start, tensor] : tensors_)
    total = plus(total, isWaiting(tensor) ? roundUp(bytesOf(tensor), kAlignment) : 0);
  if (total > usableMemoryBytes())
    fail(OPNUM_OUT_OF_MEMORY, "its weights have ", total, " bytes, which the memory cannot hold");
  const Tensor block(backend_, Layout(DType::UINT8, {&total, 1}));
  std::vector<const StoredTensor*> waiting;
  for (int64_t offset = 0; auto& [start, tensor] : tensors_) {
    if (!isWaiting(tensor)) continue;
    std::vector<Read> own;
    for (const int32_t variable : tensor.variables) {
      for (auto [read, end] = reads.equal_range(variable); read != end; ++read)
        own.push_back(read->second);
    }
    const auto [layout, panelAxis] = chooseWeightLayout(tensor.dtype.value_or(DType::UINT8),
                                                        tensor.shape, own, backend_.panelColumns());
    tensor.value = block.viewedAs(layout, offset);
    offset += roundUp(bytesOf(tensor), kAlignment);
    waiting.push_back(&tensor);
    for (const int32_t variable : tensor.variables) {
      graph.variables[variable].value = tensor.value;
      graph.variables[variable].panelAxis = panelAxis;
    }
  }
  fill(waiting);
  for (const StoredTensor* tensor : waiting) leaveOutOfImage(*tensor, tensor->value);
  return std::move(edits_);
}

}  // namespace opnum::onnx
