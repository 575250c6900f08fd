#include "helpers/value.h"

#include "helpers/convert.h"

namespace opnum {
namespace {

template <class Wide>
Value narrowed(Wide wide, DType type) {
  return visitDType(type, [&]<class To>(To) { return Value(convert<To>(wide)); });
}

}  // namespace

// It goes by way of the widest type of the value's kind, which is exact. That takes 3 cases for
// each target dtype, where a direct cast would take 15.
Value Value::castTo(DType type) const {
  if (type == type_) return *this;
  return visitDType(type_, [&]<class From>(From from) {
    std::memcpy(&from, data(), sizeof(From));
    if constexpr (std::is_same_v<From, uint64_t>) {
      return narrowed(from, type);
    } else if constexpr (std::is_integral_v<From>) {
      return narrowed(convert<int64_t>(from), type);
    } else {
      return narrowed(convert<Complex128>(from), type);
    }
  });
}

bool Value::fitsInteger(DType type) const {
  const Value narrow = castTo(type);
  return narrow.as<int64_t>() == as<int64_t>() && (narrow.as<double>() < 0) == (as<double>() < 0);
}

}  // namespace opnum
