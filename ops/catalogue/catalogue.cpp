#include "ops/catalogue/catalogue.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <unordered_map>

#include "helpers/error.h"
#include "helpers/lasting.h"

namespace opnum {
namespace {

constexpr ParameterSpec parseParameters(const char* names) {
  ParameterSpec spec{names};
  for (std::string_view rest = names; !rest.empty(); ++spec.count) {
    const std::string_view name = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(rest.size(), name.size() + 1));
    if (name == "mode") spec.modeIndex = spec.count;
    if (!name.ends_with("=0")) ++spec.requiredCount;
  }
  return spec;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names, not expressions
#define OPNUM_COUNT_ROW(...) +1
#define OPNUM_COUNT_FAMILY(constant, ...) OPNUM_##constant##_OPS(OPNUM_COUNT_ROW)
constexpr size_t kOpCount = OPNUM_FAMILIES(OPNUM_COUNT_FAMILY);

constexpr auto kOps = [] {
  std::array<OpInfo, kOpCount> ops{};
  size_t next = 0;
  OpInfo shared{};
  const auto add = [&](int32_t number, const char* functor, const char* name, TypeRule types,
                       const char* parameters) {
    ops[next++] = {shared.family, number, shared.operandCount,        shared.familyName, functor,
                   name,          types,  parseParameters(parameters)};
  };
#define OPNUM_ADD_ROW(number, functor, name, dtypes, parameters) \
  add(number, #functor, name, rules::dtypes, parameters);
#define OPNUM_ADD_FAMILY(constant, code, name, operands) \
  shared.family = Family::constant;                      \
  shared.familyName = name;                              \
  shared.operandCount = operands;                        \
  OPNUM_##constant##_OPS(OPNUM_ADD_ROW)
  OPNUM_FAMILIES(OPNUM_ADD_FAMILY)
  return ops;
}();
// NOLINTEND(bugprone-macro-parentheses)

// An open-addressed table of positions in kOps, plus 1.
constexpr size_t kSlotCount = 2048;

constexpr size_t firstSlot(int64_t familyCode, int64_t number) {
  return ((static_cast<size_t>(familyCode) * 67) + static_cast<size_t>(number)) % kSlotCount;
}

constexpr auto kSlots = [] {
  std::array<uint16_t, kSlotCount> slots{};
  for (size_t i = 0; i < kOps.size(); ++i) {
    size_t slot = firstSlot(static_cast<int64_t>(kOps[i].family), kOps[i].number);
    while (slots[slot] != 0) slot = (slot + 1) % kSlotCount;
    slots[slot] = static_cast<uint16_t>(i + 1);
  }
  return slots;
}();

Family familyNamed(std::string_view name) {
  std::string known;
  for (const OpInfo& op : kOps) {
    if (op.familyName == name) return op.family;
    if (&op == kOps.data() || (&op - 1)->family != op.family) known += concat(" ", op.familyName);
  }
  fail(OPNUM_UNKNOWN_OP, "there is no op family '", name, "'; the families are", known);
}

}  // namespace

std::span<const OpInfo> allOps() { return kOps; }

const OpInfo* tryFindOp(int64_t familyCode, int64_t number) {
  for (size_t slot = firstSlot(familyCode, number); kSlots[slot] != 0;
       slot = (slot + 1) % kSlotCount) {
    const OpInfo& op = kOps[kSlots[slot] - 1];
    if (op.number == number && static_cast<int64_t>(op.family) == familyCode) return &op;
  }
  return nullptr;
}

const OpInfo& findOp(int64_t familyCode, int64_t number) {
  if (const OpInfo* op = tryFindOp(familyCode, number)) return *op;
  for (const OpInfo& op : kOps) {
    if (static_cast<int64_t>(op.family) == familyCode) {
      fail(OPNUM_UNKNOWN_OP, "unknown op number ", number, " in family ", op.familyName);
    }
  }
  fail(OPNUM_UNKNOWN_OP, "there is no op family with code ", familyCode);
}

const OpInfo& findOp(std::string_view familyName, int64_t number) {
  return findOp(familyNamed(familyName), number);
}

const OpInfo& findOpByName(std::string_view name) {
  const auto& firstRows = lastingObject([] {
    std::unordered_map<std::string_view, const OpInfo*> byName;
    for (const OpInfo& op : kOps) byName.emplace(op.name, &op);
    return byName;
  });
  if (const auto found = firstRows.find(name); found != firstRows.end()) return *found->second;
  const size_t dot = name.find_first_of(".:");
  const bool hasFamily = dot != std::string_view::npos;
  const Family family = hasFamily ? familyNamed(name.substr(0, dot)) : Family{};
  const std::string_view rest = hasFamily ? name.substr(dot + 1) : name;
  int64_t number = 0;
  const char* end = std::to_address(rest.end());
  const auto parsed = std::from_chars(std::to_address(rest.begin()), end, number);
  if (hasFamily && parsed.ec == std::errc{} && parsed.ptr == end) return findOp(family, number);
  for (const OpInfo& op : kOps) {
    if (hasFamily && op.family == family && op.name == rest) return op;
  }
  fail(OPNUM_UNKNOWN_OP, "unknown op '", name, "'");
}

std::string describe(const OpInfo& op, bool promotes) {
  if (promotes || op.number >= OPNUM_FIRST_OWN_OP) return op.name;
  return concat(op.familyName, " ", op.number, " (", op.name, ")");
}

}  // namespace opnum
