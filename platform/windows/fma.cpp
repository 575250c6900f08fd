// The baseline instruction set calls these, and must give the bits of a processor's own
// instruction. Those of the C runtime do not: Wine's, for one, loses the sign of a product that
// underflows.

#include <bit>
#include <cmath>
#include <cstdint>

namespace {

// Wide holds the product exactly. An inexact sum is rounded to an odd number, so that narrowing it
// gives what one rounding would (Boldo and Melquiond's method).
template <class Wide, class Bits, class T>
T fusedInWider(T a, T b, T c) {
  const Wide product = Wide{a} * b;
  const Wide sum = product + c;
  if (!std::isfinite(a) || !std::isfinite(b) || !std::isfinite(c)) return static_cast<T>(sum);
  const Wide partOfC = sum - product;
  const Wide error = (product - (sum - partOfC)) + (c - partOfC);
  auto bits = std::bit_cast<Bits>(sum);
  if (error != 0 && bits % 2 == 0) (error > 0) == (sum > 0) ? ++bits : --bits;
  return static_cast<T>(std::bit_cast<Wide>(bits));
}

}  // namespace

extern "C" double fma(double a, double b, double c) {
  return fusedInWider<__float128, unsigned __int128>(a, b, c);
}

extern "C" float fmaf(float a, float b, float c) { return fusedInWider<double, uint64_t>(a, b, c); }
