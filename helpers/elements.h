// The C++ type that stores each dtype.
#pragma once

#include <cstdint>
#include <type_traits>

#include "helpers/dtype.h"

namespace opnum {

// Any byte but 0 is true, which C++'s bool does not allow.
struct Bool {
  uint8_t byte;
};

struct Float16 {
  uint16_t bits;
};

struct BFloat16 {
  uint16_t bits;
};

template <class T>
struct ComplexOf {
  T re;
  T im;
};

using Complex64 = ComplexOf<float>;
using Complex128 = ComplexOf<double>;

template <class T>
inline constexpr bool kIsComplexElement =
    std::is_same_v<T, Complex64> || std::is_same_v<T, Complex128>;

template <class T>
inline constexpr bool kIsHalfElement = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

// clang-format off
#define OPNUM_ELEMENTS(X) \
  X(BOOL, Bool) \
  X(INT8, int8_t) X(INT16, int16_t) X(INT32, int32_t) X(INT64, int64_t) \
  X(UINT8, uint8_t) X(UINT16, uint16_t) X(UINT32, uint32_t) X(UINT64, uint64_t) \
  X(FLOAT16, Float16) X(BFLOAT16, BFloat16) X(FLOAT32, float) X(FLOAT64, double) \
  X(COMPLEX64, Complex64) X(COMPLEX128, Complex128)
// clang-format on

template <class T>
inline constexpr DType kDTypeOf = T::kHasNoDType;

#define OPNUM_ROW(constant, Element) \
  template <>                        \
  inline constexpr DType kDTypeOf<Element> = DType::constant;
OPNUM_ELEMENTS(OPNUM_ROW)
#undef OPNUM_ROW

// Calls `visitor` with a zero of the dtype's element type.
template <class Visitor>
decltype(auto) visitDType(DType type, const Visitor& visitor) {
  switch (type) {
#define OPNUM_ROW(constant, Element) \
  case DType::constant:              \
    return visitor(std::type_identity_t<Element>{});
    OPNUM_ELEMENTS(OPNUM_ROW)
#undef OPNUM_ROW
  }
  __builtin_unreachable();
}

}  // namespace opnum
