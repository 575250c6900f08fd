#include "ops/library/attributes.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "helpers/error.h"

namespace opnum {
namespace {

constexpr std::array kTypeNames = {"float", "integer", "bool", "dtype"};

std::array<size_t, 4> countsOf(const Arguments& given) {
  return {given.floats.size(), given.integers.size(), given.bools.size(), given.dtypes.size()};
}

[[noreturn]] void refuseMissing(const Signature::Entry& entry, size_t index = 0) {
  fail(OPNUM_INVALID_ARGUMENT, kTypeNames[entry.type], " argument ", entry.first + index, " (",
       entry.name, ") is missing");
}

double defaultOf(const Signature::Entry& entry) {
  double value = 0;
  std::from_chars(entry.fallback.data(), entry.fallback.data() + entry.fallback.size(), value);
  return value;
}

}  // namespace

void Signature::refuseSurplus(const Arguments& given) const {
  const std::array counts = countsOf(given);
  for (size_t type = 0; type < counts.size(); ++type) {
    const int most = mostArguments_[type];
    if (std::cmp_less_equal(counts[type], most)) continue;
    fail(OPNUM_INVALID_ARGUMENT, "it takes ", most == 0 ? "no" : concat("at most ", most), " ",
         kTypeNames[type], " argument(s), but got ", counts[type]);
  }
}

Signature::Entry Attributes::find(std::string_view name) const {
  const std::array counts = countsOf(given_);
  Signature::Entry found{};
  signature_->forEach([&](const Signature::Entry& entry) {
    if (entry.name == name &&
        (found.name.empty() || (counts[found.type] == 0 && counts[entry.type] > 0)))
      found = entry;
  });
  if (found.name.empty()) fail(OPNUM_INVALID_ARGUMENT, "it has no attribute '", name, "'");
  return found;
}

size_t Attributes::countOf(const Signature::Entry& entry) const {
  const size_t given = countsOf(given_)[entry.type];
  return std::min<size_t>(given - std::min<size_t>(given, entry.first), entry.count);
}

bool Attributes::hasFloat(std::string_view name) const {
  const Signature::Entry entry = find(name);
  return entry.type == Signature::kFloat && countOf(entry) > 0;
}

double Attributes::number(std::string_view name) const {
  const Signature::Entry entry = find(name);
  if (countOf(entry) == 0) {
    if (entry.fallback.empty()) refuseMissing(entry);
    return defaultOf(entry);
  }
  if (entry.type == Signature::kFloat) return given_.floats[entry.first];
  if (entry.type == Signature::kBool) return given_.bools[entry.first] ? 1 : 0;
  return static_cast<double>(integer(name));
}

int64_t Attributes::integer(std::string_view name) const {
  const Signature::Entry entry = find(name);
  if (countOf(entry) > 0 && entry.type == Signature::kInteger) return given_.integers[entry.first];
  if (countOf(entry) > 0 && entry.type == Signature::kDType) return given_.dtypes[entry.first];
  if (entry.fallback.empty()) refuseMissing(entry);
  return static_cast<int64_t>(defaultOf(entry));
}

bool Attributes::flag(std::string_view name) const {
  const Signature::Entry entry = find(name);
  return (countOf(entry) > 0 ? number(name) : defaultOf(entry)) != 0;
}

int64_t Attributes::choice(std::string_view name, int64_t last) const {
  const int64_t value = has(name) ? integer(name) : 0;
  if (value < 0 || value > last)
    fail(OPNUM_INVALID_ARGUMENT, name, " is ", value, ", but must be from 0 to ", last);
  return value;
}

DType Attributes::dtype() const { return dtypeFromCode(integer("dtype"), "the dtype argument"); }

Sizes Attributes::integers(std::string_view name) const {
  const Signature::Entry entry = find(name);
  const size_t count = entry.type == Signature::kInteger ? countOf(entry) : 0;
  return count > 0 ? Sizes(given_.integers).subspan(entry.first, count) : Sizes();
}

std::span<const double> Attributes::numbers(std::string_view name) const {
  const Signature::Entry entry = find(name);
  if (entry.type != Signature::kFloat || countOf(entry) == 0) return {};
  return std::span(given_.floats).subspan(entry.first, countOf(entry));
}

int64_t Attributes::integer(std::string_view name, size_t index) const {
  const Sizes list = integers(name);
  if (index >= list.size()) refuseMissing(find(name), index);
  return list[index];
}

Attributes& Attributes::set(std::string_view name, Sizes values) {
  const Signature::Entry target = find(name);
  std::vector<int64_t>& integers = given_.integers;
  signature_->forEach([&](const Signature::Entry& entry) {
    const int end = entry.first + std::min(entry.count, target.first - entry.first);
    if (entry.type == Signature::kInteger && std::ssize(integers) < end)
      integers.resize(end, static_cast<int64_t>(defaultOf(entry)));
  });
  integers.resize(std::max(integers.size(), target.first + values.size()));
  std::ranges::copy(values, integers.begin() + target.first);
  return *this;
}

}  // namespace opnum
