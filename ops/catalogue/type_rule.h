#pragma once

#include <algorithm>

#include "helpers/dtype.h"

namespace opnum {

// The dtypes column of an op's row: what the op accepts, and what its functor computes in.
struct TypeRule {
  DTypeSet accepted = 0;
  DTypeSet asDouble = 0;  // these compute in float64, or complex128
  DTypeSet asInt64 = 0;
  bool hasRealResult = false;
  bool widensIntegers = false;  // the result of bools and integers has 64 bits

  [[nodiscard]] constexpr DType computeType(DType operand) const {
    if (contains(asInt64, operand)) return DType::INT64;
    if (contains(asDouble, operand)) {
      return contains(kComplexes, operand) ? DType::COMPLEX128 : DType::FLOAT64;
    }
    return contains(kHalves, operand) ? DType::FLOAT32 : operand;
  }

  // Whether a kernel for this type is needed.
  [[nodiscard]] constexpr bool computesIn(DType type) const {
    return std::ranges::any_of(kAllDTypes, [&](DType operand) {
      return contains(accepted, operand) && computeType(operand) == type;
    });
  }
};

namespace rules {

inline constexpr TypeRule All{kReals | kComplexes};
inline constexpr TypeRule Real{kReals};
inline constexpr TypeRule Inexact{kFloats | kComplexes};
inline constexpr TypeRule Float{kFloats};
inline constexpr TypeRule Integer{kIntegers};
inline constexpr TypeRule Bits{kIntegers | kBool};

inline constexpr TypeRule AllAsFloat{All.accepted, Bits.accepted};
inline constexpr TypeRule AllToReal{.accepted = All.accepted, .hasRealResult = true};
inline constexpr TypeRule AllWideComplex{All.accepted, kComplexes};
inline constexpr TypeRule AllWidening{
    .accepted = All.accepted, .asInt64 = kIntegers, .widensIntegers = true};
inline constexpr TypeRule AllAccumulating{.accepted = All.accepted,
                                          .asDouble = Inexact.accepted,
                                          .asInt64 = Bits.accepted,
                                          .widensIntegers = true};
inline constexpr TypeRule FloatAsDouble{kFloats, kFloats};
inline constexpr TypeRule RealAsFloat{kReals, Bits.accepted};
inline constexpr TypeRule RealAsDouble{kReals, kReals};
inline constexpr TypeRule RealAsInteger{.accepted = kReals, .asInt64 = kFloats};

}  // namespace rules
}  // namespace opnum
