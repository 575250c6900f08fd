#include "cli/printing.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <iomanip>
#include <sstream>

namespace opnum::cli {
namespace {

// The shortest text that reads back as the same value.
template <class T>
std::string numberAt(const Array& array, int64_t index) {
  T value;
  std::memcpy(&value, array.data() + (index * sizeof(T)), sizeof(T));
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

template <class T>
std::string complexAt(const Array& array, int64_t index) {
  const std::string imaginary = numberAt<T>(array, (2 * index) + 1);
  return numberAt<T>(array, 2 * index) + (imaginary[0] == '-' ? "" : "+") + imaginary + "j";
}

std::string boolAt(const Array& array, int64_t index) {
  return array.data()[index] != 0 ? "true" : "false";
}

struct Style {
  int32_t dtype;
  std::string (*textAt)(const Array&, int64_t);
};

Style styleFor(int32_t dtype) {
  switch (dtype) {
    case OPNUM_BOOL:
      return {dtype, boolAt};
    case OPNUM_UINT64:
      return {dtype, numberAt<uint64_t>};
    case OPNUM_FLOAT16:
    case OPNUM_BFLOAT16:
    case OPNUM_FLOAT32:
      return {OPNUM_FLOAT32, numberAt<float>};
    case OPNUM_FLOAT64:
      return {dtype, numberAt<double>};
    case OPNUM_COMPLEX64:
      return {dtype, complexAt<float>};
    case OPNUM_COMPLEX128:
      return {dtype, complexAt<double>};
    default:
      return {OPNUM_INT64, numberAt<int64_t>};
  }
}

void printAxis(std::ostream& out, const Array& array, const Style& style, size_t axis,
               int64_t index) {
  constexpr int64_t kMostInFull = 1000;
  constexpr int64_t kEdge = 5;
  const std::span<const int64_t> shape = array.shape();
  if (axis == shape.size()) {
    out << style.textAt(array, index);
    return;
  }
  const std::string separator =
      axis + 1 == shape.size() ? ", " : ",\n" + std::string(axis + 1, ' ');
  out << '[';
  for (int64_t i = 0; i < shape[axis]; ++i) {
    if (i > 0) out << separator;
    if (i == kEdge && shape[axis] > 2 * kEdge && array.layout().length > kMostInFull) {
      out << "..." << separator;
      i = shape[axis] - kEdge;
    }
    printAxis(out, array, style, axis + 1, (index * shape[axis]) + i);
  }
  out << ']';
}

}  // namespace

std::string printable(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string safe;
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    if (byte < 0x20 || byte == 0x7F) {
      safe += {'\\', 'x', kDigits[byte / 16], kDigits[byte % 16]};
    } else {
      safe += character;
    }
  }
  return safe;
}

std::string describeType(std::string_view name, std::span<const int64_t> shape) {
  std::string sizes;
  for (const int64_t size : shape) {
    sizes.append(sizes.empty() ? "" : ", ").append(std::to_string(size));
  }
  return std::string(name) + " [" + sizes + "]";
}

std::string describeType(int32_t dtype, std::span<const int64_t> shape) {
  const char* name = opnumDtypeName(dtype);
  return describeType(name != nullptr ? name : "other", shape);
}

std::string describeBytes(int64_t bytes) {
  constexpr std::array kUnits = {" B", " kB", " MB", " GB"};
  auto amount = static_cast<double>(bytes);
  size_t unit = 0;
  for (; amount >= 1000 && unit + 1 < kUnits.size(); ++unit) amount /= 1000;
  std::ostringstream text;
  text << std::fixed << std::setprecision(unit > 0 ? 1 : 0) << amount << kUnits[unit];
  return text.str();
}

void printValues(std::ostream& out, const Array& array) {
  if (array.layout().length == 0) {
    out << "[]\n";
    return;
  }
  const Style style = styleFor(array.layout().dtype);
  printAxis(out, array.as(style.dtype), style, 0, 0);
  out << '\n';
}

void printTable(std::ostream& out, const Table& rows, std::string_view indent) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const auto& row : rows) {
    std::string line(indent);
    for (size_t i = 0; i < row.size(); ++i)
      line.append(row[i]).append(widths[i] - row[i].size() + 2, ' ');
    line.erase(line.find_last_not_of(' ') + 1);
    out << printable(line) << '\n';
  }
}

std::string dtypeNames(uint64_t codes) {
  std::string names;
  for (int32_t code = 0; code < kDtypeCodes; ++code) {
    if (((codes >> code) & 1) != 0 && opnumDtypeName(code) != nullptr)
      names.append(" ").append(opnumDtypeName(code));
  }
  return names;
}

}  // namespace opnum::cli
