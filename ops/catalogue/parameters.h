#pragma once

#include <array>
#include <cstdint>

#include "helpers/value.h"

namespace opnum {

inline constexpr int kMaxParameters = 4;

// ND4J's condition modes, in the order of their numbers. v is tested against c.
enum class Condition : uint8_t {
  kWithinEps,
  kBeyondEps,
  kLess,
  kGreater,
  kLessOrEqual,
  kGreaterOrEqual,
  kAbsLess,
  kAbsGreater,
  kInfinite,
  kIsNan,
  kEqual,
  kNotEqual,
  kAbsGreaterOrEqual,
  kAbsLessOrEqual,
  kFinite,
  kNotFinite,
};

// An op's parameters as a backend receives them: rounded to `dtype`, held in the compute type.
struct ParameterValues {
  std::array<Value, kMaxParameters> values;
  Condition condition = Condition::kWithinEps;
  DType dtype = DType::BOOL;  // of the operands, before they widen to the compute type

  [[nodiscard]] ParameterValues castTo(DType type) const {
    ParameterValues converted = *this;
    // A parameter that was not given is a 0 in every type.
    for (Value& value : converted.values) {
      if (value.type() != DType::BOOL || value.stored<uint8_t>() != 0) value = value.castTo(type);
    }
    return converted;
  }

  [[nodiscard]] bool isSet(int index) const { return values[index].as<Bool>().byte != 0; }
};

// The same as a functor receives them.
template <class V>
struct Parameters {
  V values[kMaxParameters];
  Condition condition;
  DType dtype;
};

}  // namespace opnum
