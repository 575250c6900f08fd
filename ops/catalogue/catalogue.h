// The op lists as run-time data.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "opnum/ops.h"
#include "ops/catalogue/type_rule.h"

namespace opnum {

enum class Family : uint8_t {
#define OPNUM_ROW(constant, code, ...) constant = (code),
  OPNUM_FAMILIES(OPNUM_ROW)
#undef OPNUM_ROW
};

constexpr bool isReduction(Family family) {
  return (family >= Family::REDUCE_FLOAT && family <= Family::INDEX_REDUCE) ||
         family == Family::REDUCE3 || family == Family::SUMMARY_STATS;
}

constexpr bool isElementwise(Family family) {
  using enum Family;
  return !isReduction(family) && family != ALONG_AXIS && family != MATRIX && family != RANDOM &&
         family != STATELESS;
}

// Whether the family is element-wise, and its results have the dtype of its operands.
constexpr bool mapsWithinDType(Family family) {
  using enum Family;
  return family == PAIRWISE || family == SCALAR || family == TRANSFORM_STRICT ||
         family == TRANSFORM_SAME || family == BROADCAST || family == PAIRWISE_INT ||
         family == SCALAR_INT;
}

constexpr bool isScalarFamily(Family family) {
  return family == Family::SCALAR || family == Family::SCALAR_BOOL || family == Family::SCALAR_INT;
}

constexpr bool isBroadcastFamily(Family family) {
  return family == Family::BROADCAST || family == Family::BROADCAST_BOOL ||
         family == Family::BROADCAST_INT;
}

struct ParameterSpec {
  const char* names;
  int8_t count = 0;
  int8_t requiredCount = 0;
  int8_t modeIndex = -1;  // of the parameter that selects a Condition
};

struct OpInfo {
  Family family;
  int32_t number;
  int32_t operandCount;
  const char* familyName;
  const char* functor;
  const char* name;
  TypeRule types;
  ParameterSpec parameters;
};

constexpr bool isWhere(const OpInfo& op) {
  return op.family == Family::TERNARY && op.number == opnumTernaryWhere;
}

std::span<const OpInfo> allOps();

// Null if there is none.
const OpInfo* tryFindOp(int64_t familyCode, int64_t number);

const OpInfo& findOp(int64_t familyCode, int64_t number);
const OpInfo& findOp(std::string_view familyName, int64_t number);

inline const OpInfo& findOp(Family family, int64_t number) {
  return findOp(static_cast<int64_t>(family), number);
}

// The copy or cast.
inline const OpInfo& assignOp() { return findOp(Family::TRANSFORM_ANY, opnumTransformAnyAssign); }

// "tanh", "scalar.add" or "transform_strict.29"
const OpInfo& findOpByName(std::string_view name);

// The op as its caller knows it: "transform_strict 29 (tanh)" under ND4J's rules, and else "tanh".
std::string describe(const OpInfo& op, bool promotes);

}  // namespace opnum
