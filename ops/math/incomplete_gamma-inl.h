// The regularised incomplete gamma functions P(a, x) and Q(a, x) = 1 - P(a, x), in double
// precision. Whichever is smaller is computed, so both tails keep their digits. A lane that has
// converged is frozen, and its result does not depend on how long its neighbours take.

// a log(x / a) - (x - a), for x / a between sqrt(1/2) and sqrt(2), where the two nearly cancel.
template <DoublePrecision V>
OPNUM_INLINE DoubleWord<V> nearGammaDeviance(V a, V x) {
  V gap = x - a;
  DoubleWord<V> s = DoubleWord<V>{gap * 0.5, 0} / exactSum(x * 0.5, a * 0.5);
  return orderedSum(s * -gap, atanhExcess(s) * a);
}

template <DoublePrecision V>
OPNUM_INLINE auto isNearGammaPeak(V a, V x) {
  return x >= a * kSqrtHalf && x * kSqrtHalf <= a;
}

// factor * x^a exp(-x) / gamma(a + 1)
template <DoublePrecision V>
OPNUM_OUTLINE V timesGammaDensity(V factor, V a, V x) {
  Factorial<V> factorial(a);
  DoubleWord<V> exponent =
      factorial.logPowerOver({x, 0}) + exactSum(select(factorial.isLarge, a, 0), -x);
  exponent = select(factorial.isLarge && isNearGammaPeak(a, x), nearGammaDeviance(a, x), exponent);
  exponent.low = exponent.low - factorial.remainder;
  return exponential(normalised(exponent)).times(factor * factorial.inverse);
}

// P over the density: 1 + x / (a + 1) + x^2 / ((a + 1) (a + 2)) + ...
template <DoublePrecision V>
OPNUM_INLINE V lowerGammaSeries(V a, V x, typename V::Mask isActive) {
  V sum = 1;
  V term = 1;
  for (V n = 1; any(isActive); n = n + 1) {
    term = select(isActive, term * (x / (a + n)), 0);
    sum = sum + term;
    isActive = term > sum * 0x1p-55;
  }
  return sum;
}

// Q over the density: Legendre's continued fraction, summed as the differences of its convergents.
template <DoublePrecision V>
OPNUM_INLINE V upperGammaFraction(V a, V x, typename V::Mask isActive) {
  V start = (x - a) + 1;
  V sum = 0;
  V term = 1;
  V ratio = 0;
  for (V k = 1; any(isActive); k = k + 1) {
    V next = fma(k, 2, start);
    V top = k * (a - k) * (1 + ratio);
    ratio = -top / fma(next, next - 2, top);
    term = select(isActive, term * ratio, 0);
    sum = sum + term;
    isActive = abs(term) > 0x1p-56;
  }
  return (1 + sum) * (a / start);
}

// Q for a and x under 1, where P is too close to 1 to subtract.
template <DoublePrecision V>
OPNUM_INLINE V upperGammaNearOrigin(V a, V x) {
  V sum = 0;
  V power = 1;
  for (int n = 1; n <= 19; ++n) {
    power = power * x * (-1.0 / n);
    sum = sum + power / (a + n);
  }
  V gammaExcess = inverseGammaExcess(a);
  V excess = fma(expm1(a * log(x)), 1 + gammaExcess, gammaExcess);
  return -fma((1 + excess) * a, sum, excess);
}

// The smaller tail for a large a and x near it, by Temme's uniform expansion.
template <DoublePrecision V>
OPNUM_INLINE V gammaTailNearPeak(V a, V x) {
  DoubleWord<V> deviance = nearGammaDeviance(a, x);
  V eta = copySign(sqrt(abs(deviance.high) / a * 2), x - a);
  V u = 1 / a;
  V sum = fma(fma(fma(temme8(eta), u, temme7(eta)), u, temme6(eta)), u, temme5(eta));
  sum = fma(fma(fma(sum, u, temme4(eta)), u, temme3(eta)), u, temme2(eta));
  sum = fma(fma(sum, u, temme1(eta)), u, temme0(eta)) * sqrt(u / (2 * kPi));
  V normal = timesErfcx(V(0.5), min(V(28), sqrt(abs(deviance.high))));
  return exponential(deviance).times(normal + select(x < a, -sum, sum));
}

template <DoublePrecision V>
struct GammaTails {
  V lower;
  V upper;
};

template <DoublePrecision V>
OPNUM_OUTLINE GammaTails<V> incompleteGamma(V a, V x) {
  auto isUsual = a > 0 && a < kInfinity && x > 0 && x < kInfinity;
  auto isLower = x < max(a, V(1));
  auto usesTemme = isUsual && a >= 50 && isNearGammaPeak(a, x);
  // So far out, the tail is 0, and the sums could overflow.
  auto isFarOut = max(a, x) > 0x1p40 && !usesTemme;
  auto isSummed = isUsual && !usesTemme && !isFarOut;

  V sum = select(isLower, lowerGammaSeries(a, x, isSummed && isLower),
                 upperGammaFraction(a, x, isSummed && !isLower));
  V tail = select(isSummed, min(V(1), timesGammaDensity(sum, select(isSummed, a, 1), x)), 0);
  if (any(usesTemme)) tail = select(usesTemme, gammaTailNearPeak(a, x), tail);
  V lower = select(isLower, tail, 1 - tail);
  V upper = select(isLower, 1 - tail, tail);
  auto isNearOrigin = isUsual && a < 1 && x < 1;
  if (any(isNearOrigin)) upper = select(isNearOrigin, upperGammaNearOrigin(a, x), upper);

  // SciPy's edges: all the mass is at 0 for a = 0, and at infinity for an infinite a.
  V edge = select(a >= 0 && x >= 0 && a != x, oneIf<V>(x > a), kNan);
  return {select(isUsual, lower, edge), select(isUsual, upper, 1 - edge)};
}
