#include "ops/catalogue/call_types.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "helpers/error.h"

namespace opnum {
namespace {

enum class ResultRule : uint8_t { kSame, kBool, kAnyFloat, kAny, kCount };

ResultRule resultRuleOf(const OpInfo& op) {
  switch (op.family) {
    case Family::ALONG_AXIS:
      return op.number == opnumAlongAxisArgSort ? ResultRule::kCount : ResultRule::kSame;
    case Family::TRANSFORM_BOOL:
    case Family::SCALAR_BOOL:
    case Family::PAIRWISE_BOOL:
    case Family::BROADCAST_BOOL:
    case Family::REDUCE_BOOL:
      return ResultRule::kBool;
    case Family::TRANSFORM_FLOAT:
    case Family::REDUCE_FLOAT:
    case Family::SUMMARY_STATS:
    case Family::REDUCE3:
      return ResultRule::kAnyFloat;
    case Family::REDUCE_LONG:
    case Family::INDEX_REDUCE:
      return ResultRule::kCount;
    case Family::TRANSFORM_ANY:
      return ResultRule::kAny;
    default:
      return ResultRule::kSame;
  }
}

// The condition of `where` only chooses.
size_t firstValueInput(const Call& call) {
  if (isWhere(call.op) && call.promotes && call.inputs[0].dtype != DType::BOOL) {
    fail(OPNUM_WRONG_DTYPE, "the condition has dtype ", call.inputs[0].dtype, ", but must be bool");
  }
  return isWhere(call.op) && call.inputs[0].dtype == DType::BOOL ? 1 : 0;
}

DType commonType(const Call& call) {
  const size_t first = firstValueInput(call);
  const DType type = call.inputs[first].dtype;
  for (size_t i = first + 1; i < call.inputs.size(); ++i) {
    if (call.inputs[i].dtype != type) {
      fail(OPNUM_WRONG_DTYPE, kInputNames[i], " has dtype ", call.inputs[i].dtype,
           ", but must have ", kInputNames[first], "'s, ", type);
    }
  }
  return type;
}

DType promotedType(const Call& call) {
  DType arrays = DType::BOOL;
  DType literals = DType::BOOL;
  for (size_t i = firstValueInput(call); i < call.inputs.size(); ++i) {
    const DType type = call.inputs[i].dtype;
    if (!call.isLiteral(i)) {
      arrays = resultType(arrays, type);
    } else if (kindOf(type) > kindOf(literals) || type == DType::UINT64) {
      literals = kindOf(literals) > Kind::kInteger ? resultType(literals, type) : type;
    }
  }
  const DType type = resultTypeWithLiteral(arrays, literals);
  const DTypeSet accepted = call.op.types.accepted;
  const bool needsFloat = !contains(accepted, type) && kindOf(type) < Kind::kFloat &&
                          contains(accepted, DType::FLOAT64);
  return needsFloat ? DType::FLOAT64 : type;
}

// The literal, if it is an integer that `type` cannot hold.
std::optional<Value> overflowingLiteral(const Call& call, size_t input, DType type) {
  const ArrayView& literal = call.inputs[input];
  if (!call.isLiteral(input) || kindOf(type) != Kind::kInteger || literal.length != 1) return {};
  const Value value(literal.data, literal.dtype);
  return value.fitsInteger(type) ? std::nullopt : std::optional(value);
}

bool isNamedAmong(const OpInfo& op, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, op.name) != names.end();
}

void refuseSignedArithmetic(const OpInfo& op) {
  if (isSignedArithmetic(op)) {
    fail(OPNUM_WRONG_DTYPE,
         "bools cannot be subtracted or negated; cast them to an integer dtype, "
         "or use logical_xor or logical_not");
  }
}

DType operandType(const Call& call) {
  DType type = call.promotes ? promotedType(call) : commonType(call);
  if (!contains(call.op.types.accepted, type))
    refuseDType(call.op, call.promotes ? "the operands have" : "x has", type);
  if (type == DType::BOOL && call.promotes) refuseSignedArithmetic(call.op);
  for (size_t i = 0; call.literals != 0 && i < call.inputs.size(); ++i) {
    if (const auto value = overflowingLiteral(call, i, type)) {
      // A comparison has an answer all the same. See literalValue.
      if (resultRuleOf(call.op) == ResultRule::kBool) return DType::FLOAT64;
      fail(OPNUM_OVERFLOW, "the number ",
           value->type() == DType::UINT64 ? toText(value->as<uint64_t>())
                                          : toText(value->as<int64_t>()),
           " is out of range for ", type);
    }
  }
  return type;
}

bool allowsResult(const Call& call, const CallTypes& types, DType z) {
  switch (resultRuleOf(call.op)) {
    case ResultRule::kAny:
      return true;
    case ResultRule::kAnyFloat:
      return kindOf(z) >= kindOf(types.result) && contains(call.op.types.accepted, z);
    case ResultRule::kCount:
      return z == (call.op.family == Family::REDUCE_LONG ? DType::UINT64 : DType::INT32);
    case ResultRule::kSame:
      if (z == types.operand) return true;
      break;
    default:
      break;
  }
  return call.promotes && kindOf(z) >= kindOf(types.result);
}

}  // namespace

CallTypes resolveTypes(const Call& call) {
  const DType operand = operandType(call);
  CallTypes types{operand, call.op.types.computeType(operand), operand};
  const ResultRule rule = resultRuleOf(call.op);
  if (rule == ResultRule::kBool) types.result = DType::BOOL;
  if (rule == ResultRule::kAnyFloat && kindOf(operand) < Kind::kFloat)
    types.result = DType::FLOAT64;
  if (rule == ResultRule::kCount) types.result = DType::INT64;
  if (call.op.types.widensIntegers && kindOf(operand) < Kind::kFloat) {
    types.result = contains(kUnsigned, operand) ? DType::UINT64 : DType::INT64;
  }
  if (call.op.types.hasRealResult) types.result = partTypeOf(types.result);
  return types;
}

CallTypes resolveTypes(const Call& call, DType z) {
  CallTypes types = resolveTypes(call);
  const bool isAnyFloat = resultRuleOf(call.op) == ResultRule::kAnyFloat;
  if (z != types.result && !allowsResult(call, types, z)) {
    fail(OPNUM_WRONG_DTYPE, "the output z has dtype ", z, ", but the result is ",
         isAnyFloat && kindOf(types.result) == Kind::kFloat ? "a float" : nameOf(types.result));
  }
  // A wider z asks for wider arithmetic.
  const bool accumulatesInZ = call.op.types.widensIntegers && kindOf(z) >= Kind::kFloat;
  if ((isAnyFloat && kindOf(types.compute) >= Kind::kFloat) || accumulatesInZ) {
    types.operand = resultType(types.operand, z);
    types.compute = call.op.types.computeType(types.operand);
  }
  return types;
}

bool isSignedArithmetic(const OpInfo& op) {
  return isNamedAmong(op, {"subtract", "reverse_subtract", "negative"});
}

bool isComparison(const OpInfo& op) {
  return isNamedAmong(op, {"equal", "not_equal", "less", "less_equal", "greater", "greater_equal"});
}

std::optional<size_t> signedInputOfMixedComparison(const Call& call, const CallTypes& types) {
  const bool isMixed = types.operand == DType::FLOAT64 && types.result == DType::BOOL &&
                       call.inputs.size() == 2 && call.literals == 0 &&
                       kindOf(call.inputs[0].dtype) == Kind::kInteger &&
                       kindOf(call.inputs[1].dtype) == Kind::kInteger && isComparison(call.op);
  if (!isMixed) return {};
  return call.inputs[0].dtype == DType::UINT64 ? 1 : 0;
}

void refuseDType(const OpInfo& op, std::string_view subject, DType dtype) {
  std::string accepted;
  for (const DType each : kAllDTypes) {
    if (contains(op.types.accepted, each)) accepted += concat(accepted.empty() ? "" : ", ", each);
  }
  fail(OPNUM_WRONG_DTYPE, subject, " dtype ", dtype, ", but the op takes ", accepted);
}

void checkIndexType(DType z, int64_t length) {
  if (z == DType::INT32 && length - 1 > INT32_MAX) {
    fail(OPNUM_WRONG_DTYPE, "the output z is int32, which cannot index ", length, " elements");
  }
}

Value literalValue(const Call& call, size_t input, DType operandType) {
  const ArrayView& literal = call.inputs[input];
  if (literal.length != 1) {
    fail(OPNUM_WRONG_SHAPE, kInputNames[input], " is a literal, but has shape ", literal.shape);
  }
  const Value value(literal.data, literal.dtype);
  if (call.promotes && overflowingLiteral(call, input, promotedType(call))) {
    // It lies beyond every element, and an infinity says so without rounding.
    return Value(std::copysign(HUGE_VAL, value.as<double>()));
  }
  return input < firstValueInput(call) ? value : value.castTo(operandType);
}

}  // namespace opnum
