#include "formats/nd4j/array_reader.h"

#include <algorithm>

#include "formats/byte_order.h"
#include "formats/nd4j/file_codes.h"
#include "platform/pages.h"

namespace opnum {
namespace {

// Copies the elements out of the file. Discarding them there keeps only one copy in memory.
void fillFromFile(const FileImage::Gap& gap, std::span<const std::byte> file, bool discards) {
  constexpr size_t kChunkBytes = 4 << 20;
  const size_t bytes = gap.end() - gap.offset;
  for (size_t done = 0; done < bytes; done += kChunkBytes) {
    const std::span chunk = file.subspan(gap.offset + done, std::min(kChunkBytes, bytes - done));
    std::ranges::copy(chunk, gap.array.data() + done);
    if (gap.isBigEndian)
      swapBytes(gap.array.data() + done, std::ssize(chunk), gap.array.view().dtype);
    if (discards) discardPages(chunk);
  }
}

// Takes the offsets of `count` strings off the front of `content`. They are little-endian whatever
// the array says. Files from early 2019 start with the count instead of 0, and are big-endian.
std::vector<int64_t> takeStringOffsets(std::span<const std::byte>& content, int64_t count) {
  constexpr size_t kBytes = sizeof(int64_t);
  const auto take = [&](size_t length) {
    if (length > content.size() / kBytes)
      refuseFile("it ends inside the offsets of its ", count, " string(s)");
    std::vector<int64_t> numbers(length);
    std::memcpy(numbers.data(), content.data(), length * kBytes);
    content = content.subspan(length * kBytes);
    return numbers;
  };
  const bool isEarly = content.size() >= kBytes &&
                       std::memcmp(content.data(), std::array<char, kBytes>().data(), kBytes) != 0;
  std::vector<int64_t> offsets = take(count + (isEarly ? 2 : 1));
  if (isEarly) {
    swapBytes(reinterpret_cast<std::byte*>(offsets.data()),
              static_cast<int64_t>(offsets.size() * kBytes), DType::INT64);
    if (offsets[0] == count) offsets.erase(offsets.begin());
  }
  checkStringOffsets(offsets, std::ssize(content));
  return offsets;
}

}  // namespace

std::optional<DType> storedDTypeOf(int64_t code) {
  return isDTypeCode(code) ? std::optional(static_cast<DType>(code)) : std::nullopt;
}

ArrayReader::Header ArrayReader::headerOf(const flat::Array& stored) {
  const std::vector<int64_t> info = fields_.list<int64_t>(stored.shape_info());
  if (info.empty() || info[0] < 0 || info[0] > kMaxRank ||
      std::ssize(info) < OPNUM_SHAPE_INFO_LENGTH(info[0])) {
    refuseFile("its shapeInfo is malformed");
  }
  const int64_t rank = info[0];
  const bool isEmpty = (info[(2 * rank) + 1] & 8) != 0;
  return {isEmpty && rank == 0 ? Shape{0} : Shape(info.data() + 1, info.data() + 1 + rank), isEmpty,
          info[(2 * rank) + 3] == 'f'};
}

Layout ArrayReader::Header::layout(DType dtype) const {
  Layout dense(dtype, shape);
  if (isFortran && dense.view(nullptr).length > 0) {
    for (int64_t axis = 0, stride = 1; axis < dense.rank(); stride *= shape[axis++])
      dense.setStride(static_cast<int>(axis), stride);
  }
  return dense;
}

void ArrayReader::readValue(Variable& variable, const flat::Array& stored, StringTable& table) {
  const Header header = headerOf(stored);
  const bool isDeclared = variable.holdsStrings || variable.dtype;
  const bool holdsStrings =
      header.isEmpty && isDeclared ? variable.holdsStrings : stored.dtype() == kStringDType;
  if (variable.kind == OPNUM_VARIABLE_INPUT && holdsStrings != variable.holdsStrings)
    refuseFile("its dtype and its default value disagree on whether it holds strings");
  variable.holdsStrings = holdsStrings;
  variable.value = holdsStrings ? strings(stored, header, table) : numbers(stored, variable.dtype);
}

Tensor ArrayReader::numbers(const flat::Array& stored, std::optional<DType> declared) {
  const Header header = headerOf(stored);
  // Early files give an empty array the wrong dtype.
  const std::optional<DType> dtype =
      header.isEmpty && declared ? declared : storedDTypeOf(stored.dtype());
  if (!dtype) return {};
  const Layout layout = header.layout(*dtype);
  const int64_t bytes = layout.view(nullptr).endByte;
  const std::span<const std::byte> elements = elementsOf(stored);
  if (static_cast<size_t>(bytes) > elements.size()) {
    refuseFile("it has ", elements.size(), " bytes, but ", *dtype, " of shape ", header.shape,
               " needs ", bytes);
  }
  fields_.spend(bytes);
  Tensor tensor(backend_, layout);
  FileImage::Gap gap{static_cast<size_t>(elements.data() - fields_.file().data()), tensor,
                     stored.byte_order() == 1};
  if (bytes >= FileImage::kLargeArrayBytes) {
    gaps_.push_back(std::move(gap));
  } else {
    fillFromFile(gap, fields_.file(), false);
  }
  return tensor;
}

Tensor ArrayReader::strings(const flat::Array& stored, const Header& header, StringTable& table) {
  const Layout layout = header.layout(kStringCodeType);
  const int64_t count = layout.view(nullptr).length;
  if (count == 0) return {backend_, layout};
  std::span<const std::byte> content = elementsOf(stored);
  const std::vector<int64_t> offsets = takeStringOffsets(content, count);
  fields_.spend((offsets.size() * sizeof(int64_t)) + offsets.back());
  const auto bytes = std::make_shared<const std::string>(
      reinterpret_cast<const char*>(content.data()), offsets.back());
  table.keepAlive(bytes);
  Tensor tensor(backend_, layout);
  auto* codes = reinterpret_cast<int64_t*>(tensor.data());
  for (int64_t i = 0; i < count; ++i)
    codes[i] = table.codeOf({bytes->data() + offsets[i], bytes->data() + offsets[i + 1]});
  return tensor;
}

std::span<const std::byte> ArrayReader::elementsOf(const flat::Array& stored) const {
  const std::span<const std::byte> file = fields_.file();
  if (stored.buffer() != nullptr)
    return std::as_bytes(std::span(stored.buffer()->Data(), stored.buffer()->size()));
  const bool hasOffset = formatVersion_ >= kLargeFileVersion && stored.data_offset() != 0;
  return file.subspan(hasOffset ? std::min<size_t>(stored.data_offset(), file.size())
                                : file.size());
}

FileImage ArrayReader::finish(bool isDisposable) {
  const std::span<const std::byte> file = fields_.file();
  std::ranges::sort(gaps_, {}, &FileImage::Gap::offset);
  std::vector<std::byte> rest;
  std::vector<FileImage::Gap> apart;
  size_t done = 0;
  const auto keepUpTo = [&](size_t end) {
    rest.insert(rest.end(), file.data() + done, file.data() + end);
  };
  for (FileImage::Gap& gap : gaps_) {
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
  return {{false, formatVersion_}, std::move(rest), std::move(apart)};
}

}  // namespace opnum
