#include "helpers/dtype.h"

#include <algorithm>

#include "helpers/error.h"

namespace opnum {
namespace {

// Whether every value of `narrow` is a value of `wide`.
constexpr bool holds(DType wide, DType narrow) {
  if (wide == narrow || narrow == DType::BOOL) return true;
  if (kindOf(wide) < kindOf(narrow)) return false;
  if (contains(kUnsigned, wide) && contains(kSigned, narrow)) return false;
  return partTypeOf(wide) == narrow || sizeOf(partTypeOf(wide)) > sizeOf(partTypeOf(narrow));
}

constexpr std::array kNarrowestFirst = {
    DType::BOOL,     DType::INT8,    DType::UINT8,   DType::INT16,     DType::UINT16,
    DType::INT32,    DType::UINT32,  DType::INT64,   DType::UINT64,    DType::FLOAT16,
    DType::BFLOAT16, DType::FLOAT32, DType::FLOAT64, DType::COMPLEX64, DType::COMPLEX128};

}  // namespace

DType dtypeFromCode(int64_t code, std::string_view argument) {
  if (!isDTypeCode(code))
    fail(OPNUM_WRONG_DTYPE, argument, " is ", code, ", which is not a dtype code");
  return static_cast<DType>(code);
}

DType resultType(DType first, DType second) {
  if (holds(first, second)) return first;
  if (holds(second, first)) return second;
  for (const DType candidate : kNarrowestFirst) {
    if (holds(candidate, first) && holds(candidate, second)) return candidate;
  }
  const bool isComplex = std::max(kindOf(first), kindOf(second)) == Kind::kComplex;
  return isComplex ? DType::COMPLEX128 : DType::FLOAT64;
}

DType resultTypeWithLiteral(DType array, DType literal) {
  if (kindOf(literal) <= kindOf(array)) return array;
  return kindOf(array) == Kind::kFloat ? resultType(array, DType::COMPLEX64) : literal;
}

}  // namespace opnum
