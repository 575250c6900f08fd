#include "tests_cpu/support/numbers.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <sstream>

namespace opnum::test {
namespace {

constexpr auto kTypes = std::to_array<Type>({{OPNUM_BOOL, "bool", 'b', 1, 1, 0},
                                             {OPNUM_INT8, "int8", 'i', 1, 7, 0},
                                             {OPNUM_INT16, "int16", 'i', 2, 15, 0},
                                             {OPNUM_INT32, "int32", 'i', 4, 31, 0},
                                             {OPNUM_INT64, "int64", 'i', 8, 63, 0},
                                             {OPNUM_UINT8, "uint8", 'u', 1, 8, 0},
                                             {OPNUM_UINT16, "uint16", 'u', 2, 16, 0},
                                             {OPNUM_UINT32, "uint32", 'u', 4, 32, 0},
                                             {OPNUM_UINT64, "uint64", 'u', 8, 64, 0},
                                             {OPNUM_FLOAT16, "float16", 'f', 2, 11, -14},
                                             {OPNUM_BFLOAT16, "bfloat16", 'f', 2, 8, -126},
                                             {OPNUM_FLOAT32, "float32", 'f', 4, 24, -126},
                                             {OPNUM_FLOAT64, "float64", 'f', 8, 53, -1022},
                                             {OPNUM_COMPLEX64, "complex64", 'c', 8, 24, -126},
                                             {OPNUM_COMPLEX128, "complex128", 'c', 16, 53, -1022}});

const Type& partOf(const Type& type) {
  return typeOf(type.bytes == 8 ? OPNUM_FLOAT32 : OPNUM_FLOAT64);
}

// The first power of 2 that a float type cannot hold.
Real overflowPoint(const Type& type) { return std::ldexp(1.0L, 2 - type.minExponent); }

Real roundFloat(const Type& type, Real value) {
  if (!std::isfinite(value)) return value;
  const Real unit = type.ulp(value);
  const Real nearest = std::nearbyint(value / unit) * unit;
  return std::abs(nearest) < overflowPoint(type) ? nearest : std::copysign(HUGE_VALL, value);
}

uint64_t encodeHalf(const Type& type, Real value) {
  const int fractionBits = type.digits - 1;
  const uint64_t infinity = 0x7FFF >> fractionBits << fractionBits;
  if (std::isnan(value)) return 0x7FFF;
  const uint64_t sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isinf(value)) return sign | infinity;
  const Real unit = type.ulp(value);
  const auto binade = static_cast<uint64_t>(std::ilogb(unit) + fractionBits - type.minExponent);
  return sign | ((binade << fractionBits) + static_cast<uint64_t>(std::abs(value) / unit));
}

Real decodeHalf(const Type& type, uint64_t bits) {
  const int fractionBits = type.digits - 1;
  const auto field = static_cast<int>((bits & 0x7FFF) >> fractionBits);
  const uint64_t fraction = bits & ((1U << fractionBits) - 1);
  Real size = std::ldexp(static_cast<Real>(fraction + (field > 0 ? 1U << fractionBits : 0)),
                         std::max(field, 1) - 1 + type.minExponent - fractionBits);
  if (field == 0x7FFF >> fractionBits) size = fraction == 0 ? HUGE_VALL : NAN;
  return (bits & 0x8000) != 0 ? -size : size;
}

Real drawFloat(const Type& type, std::mt19937_64& random) {
  const auto uniform = [&] { return std::ldexp(static_cast<Real>(random()), -64); };
  const Real sign = random() % 2 == 0 ? 1 : -1;
  const Real smallest = type.ulp(0.0L);
  const Real largest = overflowPoint(type) - type.ulp(overflowPoint(type) / 2);
  const std::array<Real, 10> special = {
      0, 1, 2, 0.5, 2.5, HUGE_VALL, NAN, smallest, largest, std::ldexp(1.0L, type.minExponent)};
  const int binades = 1 - (2 * type.minExponent) + type.digits;
  switch (random() % 8) {
    case 0:
      return sign * special[random() % special.size()];
    case 1:
      return sign * static_cast<Real>(random() % 20) / 2;
    case 2:
      return sign * smallest * std::exp2(uniform() * binades);
    case 3:
      return sign * std::exp2((uniform() * 60) - 30);
    case 4:
      // Around where exp leaves the range.
      return sign * uniform() * (type.digits - type.minExponent) * 0.75L;
    case 5:
      return sign * (1 + ((uniform() - 0.5L) * std::exp2(-uniform() * type.digits)));
    default:
      return sign * uniform() * (random() % 2 == 0 ? 1 : 8);
  }
}

}  // namespace

std::span<const Type> allTypes() { return kTypes; }

const Type& typeOf(int32_t code) { return *std::ranges::find(kTypes, code, &Type::code); }

Number Type::round(Number value) const {
  if (kind == 'b') return value != Number(0) ? 1 : 0;
  if (isInexact())
    return {roundFloat(*this, value.real()), kind == 'c' ? roundFloat(*this, value.imag()) : 0};
  return std::isnan(value.real()) ? 0
                                  : std::clamp(std::trunc(value.real()), lowest(), highest()) + 0;
}

Number Type::wrap(Whole value) const {
  if (kind != 'i' && kind != 'u') return round(static_cast<Real>(value));
  const Whole modulus = Whole{1} << (8 * bytes);
  const Whole low = value & (modulus - 1);
  return static_cast<Real>(kind == 'i' && low >= modulus / 2 ? low - modulus : low);
}

void Type::store(std::byte* to, Number value) const {
  if (kind == 'c') {
    partOf(*this).store(to, value.real());
    partOf(*this).store(to + (bytes / 2), value.imag());
  } else if (code == OPNUM_FLOAT32) {
    const auto element = static_cast<float>(value.real());
    std::memcpy(to, &element, sizeof(element));
  } else if (code == OPNUM_FLOAT64) {
    const auto element = static_cast<double>(value.real());
    std::memcpy(to, &element, sizeof(element));
  } else {
    const auto bits = kind == 'f' ? encodeHalf(*this, value.real())
                                  : static_cast<uint64_t>(static_cast<Whole>(value.real()));
    std::memcpy(to, &bits, bytes);
  }
}

Number Type::load(const std::byte* from) const {
  if (kind == 'c')
    return {partOf(*this).load(from).real(), partOf(*this).load(from + (bytes / 2)).real()};
  uint64_t bits = 0;
  std::memcpy(&bits, from, bytes);
  if (code == OPNUM_FLOAT32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (code == OPNUM_FLOAT64) return std::bit_cast<double>(bits);
  // A bool comes back as its byte, so that tests notice any but 0 and 1.
  if (kind == 'b') return static_cast<Real>(bits);
  return kind == 'f' ? decodeHalf(*this, bits) : wrap(bits);
}

Number Type::draw(std::mt19937_64& random) const {
  if (kind == 'b') return static_cast<Real>(random() % 2);
  if (isInexact())
    return round({drawFloat(*this, random), kind == 'c' ? drawFloat(*this, random) : 0});
  const Whole small = static_cast<Whole>(random() % 19) - 9;
  switch (random() % 5) {
    case 0:
      return wrap(static_cast<Whole>(highest()) + (small / 4));
    case 1:
      return wrap(random());
    case 2:
      return wrap(static_cast<int64_t>(random()) >> (random() % 64));
    default:
      return wrap(kind == 'u' && small < 0 ? -small * 7 : small);
  }
}

double errorInUlps(const Type& type, Number got, Number want, Real floor) {
  if (type.kind == 'c') {
    const Real size = std::isfinite(std::abs(want)) ? std::max(std::abs(want), floor) : floor;
    return std::max(errorInUlps(partOf(type), got.real(), want.real(), size),
                    errorInUlps(partOf(type), got.imag(), want.imag(), size));
  }
  Real a = got.real();
  Real b = want.real();
  if (type.kind != 'f') return a == type.round(b).real() ? 0 : HUGE_VAL;
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) && std::isnan(b) ? 0 : HUGE_VAL;
  // An infinity counts as the float after the largest.
  const Real limit = overflowPoint(type);
  a = std::clamp(a, -limit, limit);
  b = std::clamp(b, -limit, limit);
  const Real size = std::min(std::max(std::abs(b), floor), limit * 0.75L);
  return static_cast<double>(std::abs(a - b) / type.ulp(size));
}

std::string toString(Number value) {
  std::ostringstream text;
  text.precision(20);
  text << value.real();
  if (value.imag() != 0) text << std::showpos << value.imag() << 'j';
  return text.str();
}

}  // namespace opnum::test
