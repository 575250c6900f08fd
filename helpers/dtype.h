#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "opnum/types.h"

namespace opnum {

enum class DType : uint8_t {
#define OPNUM_ROW(constant, code, ...) constant = (code),
  OPNUM_DTYPES(OPNUM_ROW)
#undef OPNUM_ROW
};

inline constexpr std::array kAllDTypes = {
#define OPNUM_ROW(constant, ...) DType::constant,
    OPNUM_DTYPES(OPNUM_ROW)
#undef OPNUM_ROW
};

struct DTypeFacts {
  const char* name = nullptr;
  int32_t bytes = 0;
  int32_t flags = 0;
};

// Indexed by code.
inline constexpr auto kDTypeFacts = [] {
  std::array<DTypeFacts, 64> facts{};
#define OPNUM_ROW(constant, code, name, bytes, flags) facts[code] = {name, bytes, flags};
  OPNUM_DTYPES(OPNUM_ROW)
#undef OPNUM_ROW
  return facts;
}();

constexpr int32_t codeOf(DType type) { return static_cast<int32_t>(type); }
constexpr int64_t sizeOf(DType type) { return kDTypeFacts[codeOf(type)].bytes; }
constexpr const char* nameOf(DType type) { return kDTypeFacts[codeOf(type)].name; }
inline std::string toText(DType type) { return nameOf(type); }

constexpr bool isDTypeCode(int64_t code) {
  return code >= 0 && code < std::ssize(kDTypeFacts) && kDTypeFacts[code].bytes != 0;
}

// Refuses an unknown code, naming `argument`.
DType dtypeFromCode(int64_t code, std::string_view argument);

// One bit for each dtype code.
using DTypeSet = uint64_t;

template <class... Types>
constexpr DTypeSet setOf(Types... types) {
  return ((DTypeSet{1} << codeOf(types)) | ...);
}

constexpr bool contains(DTypeSet set, DType type) { return (set & setOf(type)) != 0; }

inline constexpr DTypeSet kBool = setOf(DType::BOOL);
inline constexpr DTypeSet kSigned = setOf(DType::INT8, DType::INT16, DType::INT32, DType::INT64);
inline constexpr DTypeSet kUnsigned =
    setOf(DType::UINT8, DType::UINT16, DType::UINT32, DType::UINT64);
inline constexpr DTypeSet kIntegers = kSigned | kUnsigned;
inline constexpr DTypeSet kHalves = setOf(DType::FLOAT16, DType::BFLOAT16);
inline constexpr DTypeSet kFloats = kHalves | setOf(DType::FLOAT32, DType::FLOAT64);
inline constexpr DTypeSet kComplexes = setOf(DType::COMPLEX64, DType::COMPLEX128);
inline constexpr DTypeSet kReals = kBool | kIntegers | kFloats;

// In order: each kind can stand for the values of those before it.
enum class Kind : uint8_t { kBool, kInteger, kFloat, kComplex };

constexpr Kind kindOf(DType type) {
  if (contains(kFloats, type)) return Kind::kFloat;
  if (contains(kIntegers, type)) return Kind::kInteger;
  return type == DType::BOOL ? Kind::kBool : Kind::kComplex;
}

// The dtype of a complex number's parts. A real dtype is its own.
constexpr DType partTypeOf(DType type) {
  if (type == DType::COMPLEX64) return DType::FLOAT32;
  return type == DType::COMPLEX128 ? DType::FLOAT64 : type;
}

// The smallest dtype that holds the values of both, or float64 where none does.
DType resultType(DType first, DType second);

// The same for an array and a literal, which adds its kind but not its precision.
DType resultTypeWithLiteral(DType array, DType literal);

}  // namespace opnum
