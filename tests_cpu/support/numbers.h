// The 15 dtypes as the tests see them. Nothing here uses the library's conversions.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <string>

#include "opnum/NativeOps.h"

namespace opnum::test {

// Holds every value of every real dtype exactly.
using Real = long double;
using Number = std::complex<Real>;
__extension__ using Whole = __int128;

struct Type {
  int32_t code;
  const char* name;
  char kind;  // b, i, u, f or c
  int bytes;
  int digits;       // of the significand, or of an integer without its sign
  int minExponent;  // of the smallest normal float

  [[nodiscard]] bool isInexact() const { return kind == 'f' || kind == 'c'; }
  [[nodiscard]] Real lowest() const { return kind == 'i' ? -std::ldexp(1.0L, digits) : 0; }
  [[nodiscard]] Real highest() const { return std::ldexp(1.0L, digits) - 1; }

  // The spacing of floats at that size.
  template <class R>
  [[nodiscard]] R ulp(R size) const {
    return std::ldexp(
        R{1}, std::max(size == 0 ? minExponent : std::ilogb(size), minExponent) - digits + 1);
  }

  // What a cast from a float gives.
  [[nodiscard]] Number round(Number value) const;
  // What a cast from an integer gives.
  [[nodiscard]] Number wrap(Whole value) const;

  // The value is one that the type has.
  void store(std::byte* to, Number value) const;
  [[nodiscard]] Number load(const std::byte* from) const;

  // Special values, small whole numbers, moderate ones, and ones from the whole range.
  [[nodiscard]] Number draw(std::mt19937_64& random) const;
};

std::span<const Type> allTypes();
const Type& typeOf(int32_t code);

// In units of the last place of max(|want|, floor). It is 0 or infinite for NaN and exact types.
double errorInUlps(const Type& type, Number got, Number want, Real floor = 0);

std::string toString(Number value);

}  // namespace opnum::test
