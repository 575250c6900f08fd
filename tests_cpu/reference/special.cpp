#include "tests_cpu/reference/special.h"

#include <numbers>

namespace opnum::test {
namespace {

constexpr int kDepth = 600;

bool isGammaEdge(Real a, Real x) {
  return !std::isfinite(a) || !std::isfinite(x) || a <= 0 || x <= 0;
}

}  // namespace

Real logGamma(Real x) {
#ifdef _WIN32
  return std::lgamma(x);
#else
  int sign = 0;  // or else threads would race for signgam
  return lgammal_r(x, &sign);
#endif
}

Real lowerGamma(Real a, Real x) {
  if (isGammaEdge(a, x)) return a >= 0 && x >= 0 && a != x ? static_cast<Real>(x > a) : NAN;
  if (x > a + 1) return 1 - upperGamma(a, x);
  Real sum = 1;
  for (int n = kDepth; n > 0; --n) sum = 1 + (sum * x / (a + n));
  return sum * std::exp((a * std::log(x)) - x - logGamma(a + 1));
}

Real upperGamma(Real a, Real x) {
  if (isGammaEdge(a, x) || x <= a + 1) return 1 - lowerGamma(a, x);
  Real rest = 0;
  for (int n = kDepth; n > 0; --n) rest = n * (a - n) / (x - a + (2 * n) + 1 + rest);
  return std::exp((a * std::log(x)) - x - logGamma(a)) / (x - a + 1 + rest);
}

// DLMF 8.17.22
Real regularisedBeta(Real a, Real b, Real x) {
  const bool isDefined =
      a >= 0 && b >= 0 && x >= 0 && x <= 1 && (a != b || (a != 0 && std::isfinite(a)));
  if (!isDefined) return NAN;
  if (x == 0 || x == 1) return std::abs(x);
  if (a == 0 || std::isinf(b)) return 1;
  if (b == 0 || std::isinf(a)) return 0;
  if (x > (a + 1) / (a + b + 2)) return 1 - regularisedBeta(b, a, 1 - x);
  Real rest = 0;
  for (int m = kDepth / 4; m >= 0; --m) {
    const Real odd = -(a + m) * (a + b + m) * x / ((a + (2 * m)) * (a + (2 * m) + 1)) / (1 + rest);
    rest = m == 0 ? odd : m * (b - m) * x / ((a + (2 * m) - 1) * (a + (2 * m))) / (1 + odd);
  }
  return std::exp((a * std::log(x)) + (b * std::log1p(-x)) + logGamma(a + b) - logGamma(a + 1) -
                  logGamma(b)) /
         (1 + rest);
}

Real digamma(Real x) {
  constexpr Real kPi = std::numbers::pi_v<Real>;
  if (x == 0) return -1 / x;
  if (x < 0)
    return x == std::rint(x) ? NAN : digamma(1 - x) - (kPi / std::tan(kPi * (x - std::rint(x))));
  Real sum = 0;
  const int steps = x < 40 ? 40 : 0;
  for (int k = 0; k < steps; ++k) sum -= 1 / (x + k);
  x += steps;
  const Real z = 1 / (x * x);
  return sum + std::log(x) - (0.5L / x) -
         (z * ((1.0L / 12) -
               (z * ((1.0L / 120) - (z * ((1.0L / 252) - (z * ((1.0L / 240) - (z / 132)))))))));
}

}  // namespace opnum::test
