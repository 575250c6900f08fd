#include "cli/npy.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace opnum::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr uint32_t kLongestHeader = 1 << 20;

struct TypeCode {
  std::string_view code;
  int32_t dtype;
};

constexpr auto kTypeCodes = std::to_array<TypeCode>({{"b1", OPNUM_BOOL},
                                                     {"i1", OPNUM_INT8},
                                                     {"i2", OPNUM_INT16},
                                                     {"i4", OPNUM_INT32},
                                                     {"i8", OPNUM_INT64},
                                                     {"u1", OPNUM_UINT8},
                                                     {"u2", OPNUM_UINT16},
                                                     {"u4", OPNUM_UINT32},
                                                     {"u8", OPNUM_UINT64},
                                                     {"f2", OPNUM_FLOAT16},
                                                     {"V2", OPNUM_BFLOAT16},
                                                     {"f4", OPNUM_FLOAT32},
                                                     {"f8", OPNUM_FLOAT64},
                                                     {"c8", OPNUM_COMPLEX64},
                                                     {"c16", OPNUM_COMPLEX128}});

[[noreturn]] void refuse(const std::string& cause) { throw std::runtime_error(cause); }

std::string lastSystemError() { return std::generic_category().message(errno); }

// The header is a Python dict with three keys.
class Header {
 public:
  explicit Header(std::string_view text) : rest_(text) {
    int seen = 0;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = quoted();
      expect(":");
      if (key == "descr") {
        readDescription();
        seen |= 1;
      } else if (key == "fortran_order") {
        isFortran = accept("True");
        if (!isFortran) expect("False");
        seen |= 2;
      } else if (key == "shape") {
        readShape();
        seen |= 4;
      } else {
        refuse("its header has the unknown key '" + std::string(key) + "'");
      }
      accept(",");
    }
    if (seen != 7) refuse("its header lacks descr, fortran_order or shape");
  }

  int32_t dtype = 0;
  bool isBigEndian = false;
  bool isFortran = false;
  std::vector<int64_t> shape;

 private:
  bool accept(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\r\n")));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) refuse("its header is malformed: expected " + std::string(token));
  }

  std::string_view quoted() {
    const char quote = accept("\"") ? '"' : '\'';
    if (quote == '\'') expect("'");
    const std::string_view text = rest_.substr(0, rest_.find(quote));
    rest_.remove_prefix(text.size());
    expect({&quote, 1});
    return text;
  }

  void readDescription() {
    if (accept("[")) refuse("it holds records, not numbers");
    const std::string_view description = quoted();
    isBigEndian = description.starts_with('>');
    const bool hasOrder = description.find_first_of("<>|=") == 0;
    const auto* found =
        std::ranges::find(kTypeCodes, description.substr(hasOrder ? 1 : 0), &TypeCode::code);
    if (found == kTypeCodes.end())
      refuse("its dtype '" + std::string(description) + "' is not supported");
    dtype = found->dtype;
  }

  void readShape() {
    shape.clear();
    expect("(");
    while (!accept(")")) {
      const char* first = std::to_address(rest_.begin());
      const auto parsed =
          std::from_chars(first, std::to_address(rest_.end()), shape.emplace_back());
      if (parsed.ec != std::errc{}) refuse("its header is malformed: expected a size");
      rest_.remove_prefix(parsed.ptr - first);
      accept("L");  // Python 2's long integers
      accept(",");
    }
  }

  std::string_view rest_;
};

std::string readBytes(std::istream& stream, size_t count) {
  std::string bytes(count, 0);
  if (!stream.read(bytes.data(), static_cast<std::streamsize>(count)))
    refuse("it ends inside its header");
  return bytes;
}

Header readHeader(std::istream& stream) {
  const std::string start = readBytes(stream, kMagic.size() + 2);
  if (start.starts_with("PK")) refuse("it is a zip archive (.npz); save one array with numpy.save");
  if (!start.starts_with(kMagic)) refuse("it is not a .npy file");
  const int version = static_cast<unsigned char>(start[kMagic.size()]);
  if (version < 1 || version > 3)
    refuse("its format version is " + std::to_string(version) + ", not 1 to 3");
  uint32_t length = 0;
  const std::string lengthBytes = readBytes(stream, version == 1 ? 2 : 4);
  for (size_t i = 0; i < lengthBytes.size(); ++i)
    length |= uint32_t{static_cast<unsigned char>(lengthBytes[i])} << (8 * i);
  if (length > kLongestHeader) refuse("its header claims " + std::to_string(length) + " bytes");
  return Header(readBytes(stream, length));
}

ShapeInfo shapeInfoOf(const Header& header) {
  const auto rank = static_cast<int32_t>(header.shape.size());
  ShapeInfo info{};
  check(opnumMakeShapeInfo(header.dtype, rank, header.shape.data(), nullptr, info.data()));
  if (header.isFortran) {
    std::vector<int64_t> strides;
    strides.reserve(rank);
    int64_t stride = 1;
    for (const int64_t size : header.shape) strides.push_back(std::exchange(stride, stride * size));
    check(opnumMakeShapeInfo(header.dtype, rank, header.shape.data(), strides.data(), info.data()));
  }
  return info;
}

Array readFile(const std::string& path) {
  std::ifstream stream(path, std::ios::binary);
  if (!stream) refuse(lastSystemError());
  if (fs::is_directory(path)) refuse("it is a folder");
  const Header header = readHeader(stream);
  const ShapeInfo info = shapeInfoOf(header);
  opnumLayout layout{};
  check(opnumDescribeShapeInfo(info.data(), &layout));
  const std::string cutShort =
      "it is cut short: its shape needs " + std::to_string(layout.endByte) + " bytes of data";
  if (fs::is_regular_file(path) && fs::file_size(path) < static_cast<uintmax_t>(layout.endByte))
    refuse(cutShort);

  Array array(info.data());
  if (!stream.read(array.data(), layout.endByte)) refuse(cutShort);
  const bool isComplex = header.dtype == OPNUM_COMPLEX64 || header.dtype == OPNUM_COMPLEX128;
  const int64_t word = opnumDtypeSize(header.dtype) / (isComplex ? 2 : 1);
  for (int64_t i = 0; header.isBigEndian && i < layout.endByte; i += word)
    std::reverse(array.data() + i, array.data() + i + word);
  return array;
}

void writeFile(const fs::path& path, const Array& given) {
  const int32_t dtype = given.layout().dtype;
  const Array array = given.layout().isRowMajor != 0 ? given : given.as(dtype);
  std::string header = opnumDtypeSize(dtype) == 1 ? "{'descr': '|" : "{'descr': '<";
  header += std::ranges::find(kTypeCodes, dtype, &TypeCode::dtype)->code;
  header += "', 'fortran_order': False, 'shape': (";
  for (const int64_t size : array.shape()) header += std::to_string(size) + ", ";
  header += ")}";
  const size_t prefixSize = kMagic.size() + 4;
  header.append(63 - ((prefixSize + header.size()) % 64), ' ').append("\n");

  std::ofstream stream(path, std::ios::binary);
  stream << kMagic << '\1' << '\0' << static_cast<char>(header.size() % 256)
         << static_cast<char>(header.size() / 256) << header;
  stream.write(array.data(), array.layout().endByte);
  stream.close();
  if (!stream) refuse(lastSystemError());
}

}  // namespace

Array readNpy(const std::string& path) {
  try {
    return readFile(path);
  } catch (const std::runtime_error& error) {
    refuse("cannot read '" + path + "': " + error.what());
  }
}

void writeNpyFiles(const std::vector<NpyFile>& files) {
  std::vector<std::pair<fs::path, fs::path>> renames;
  for (const NpyFile& file : files) {
    try {
      if (fs::is_directory(file.path)) refuse("it is a folder");
      // A pipe or a device is written to, not replaced.
      if (fs::exists(file.path) && !fs::is_regular_file(file.path)) {
        writeFile(file.path, file.array);
        continue;
      }
      const fs::path target = fs::weakly_canonical(fs::absolute(file.path));
      if (std::ranges::count(renames, target, &std::pair<fs::path, fs::path>::second) > 0)
        refuse("two outputs name it");
      renames.emplace_back(target.string() + "." + std::to_string(getpid()) + ".part", target);
      writeFile(renames.back().first, file.array);
    } catch (const std::runtime_error& error) {
      std::error_code ignored;
      for (const auto& [temporary, target] : renames) fs::remove(temporary, ignored);
      refuse("cannot write '" + file.path + "': " + error.what());
    }
  }
  for (const auto& [temporary, target] : renames) fs::rename(temporary, target);
}

}  // namespace opnum::cli
