#pragma once

#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "cli/array.h"

namespace opnum::cli {

// With control characters escaped, so that a name from a file cannot steer the terminal.
std::string printable(std::string_view text);

// "float32 [32, 784]"
std::string describeType(int32_t dtype, std::span<const int64_t> shape);
std::string describeType(std::string_view name, std::span<const int64_t> shape);

// "1.5 MB"
std::string describeBytes(int64_t bytes);

// The middle of a large array is left out.
void printValues(std::ostream& out, const Array& array);

using Table = std::vector<std::vector<std::string>>;

// In aligned columns.
void printTable(std::ostream& out, const Table& rows, std::string_view indent = "");

inline constexpr int32_t kDtypeCodes = 64;

// Of the codes whose bits are set, each after a space.
std::string dtypeNames(uint64_t codes);

}  // namespace opnum::cli
