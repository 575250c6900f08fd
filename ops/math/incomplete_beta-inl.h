// The regularised incomplete beta function I_x(a, b), in double precision. Past the mean it is
// 1 - I_(1-x)(b, a), so the routines below see only a lower tail.

template <DoublePrecision V>
struct BetaTail {
  V a;
  V b;
  V x;
  V y;    // 1 - x
  V gap;  // a - (a + b) x, which is small near the mean and so is formed exactly
};

// I over x^a y^b / (a B(a, b)): DiDonato and Morris's continued fraction, summed as the differences
// of its convergents.
template <DoublePrecision V>
OPNUM_INLINE V betaFraction(const BetaTail<V>& t, typename V::Mask isActive) {
  constexpr int kMostTerms = 500;
  V start = t.gap + 1;
  V inverse = 1 / (t.a + 1);
  V first = start * inverse;
  // The first denominator's factor a cancels against the second numerator's, and may be tiny.
  V previous = first;
  V rising = 1;
  V sum = 1;
  V term = 1;
  V ratio = 0;
  for (int n = 1; n < kMostTerms && any(isActive); ++n) {
    V weight = (t.b - n) * t.x * n * inverse;
    V top = rising * inverse * ((t.a + t.b + (n - 1)) * t.x) * weight * (1 + ratio);
    rising = t.a + n;
    inverse = 1 / (rising + (n + 1));
    V bottom = fma(rising * inverse, fma(t.y + 1, n, start), weight + n);
    ratio = -top / fma(previous, bottom, top);
    previous = bottom;
    term = select(isActive, term * ratio, 0);
    sum = sum + term;
    isActive = abs(term) > sum * 0x1p-54;
  }
  return sum / first;
}

// e - log(1 + e), for a small e.
template <DoublePrecision V>
OPNUM_INLINE V log1pShortfall(V e) {
  V s = e / (2 + e);
  return s * fma(-s * s, logTail(s * s), e);
}

// I over the normal density, for large a and b near the mean, where the fraction is slow. In the
// normal deviate z that has the same density, the integrand gains a factor z / u(z), where
// u u' = z (1 + skew u - u^2 / (a + b)). Its power series is integrated term by term.
template <DoublePrecision V>
OPNUM_OUTLINE V betaNearMean(const BetaTail<V>& t) {
  constexpr int kTerms = 18;
  V total = t.a + t.b;
  V skew = (t.b - t.a) / sqrt(t.a) / sqrt(t.b) / sqrt(total);
  V deviance = t.a * log1pShortfall(-t.gap / t.a) + t.b * log1pShortfall(t.gap / t.b);
  V z = copySign(min(V(39), sqrt(deviance + deviance)), -t.gap);

  V u[kTerms];        // of u / z
  V squared[kTerms];  // of (u / z)^2
  V factor[kTerms];   // of z / u
  u[0] = squared[0] = factor[0] = 1;
  V mills = timesErfcx(V(1.2533141373155003 /* sqrt(pi / 2) */), abs(z) * kSqrtHalf);
  V older = 0;
  V moment = select(z > 0, 2.5066282746310002 * exp(deviance) - mills, mills);
  V power = 1;
  V sum = moment;
  for (int k = 1; k < kTerms; ++k) {
    squared[k] = (skew * u[k - 1] - (k > 1 ? squared[k - 2] / total : V(0))) * (2.0 / (k + 2));
    V cross = 0;
    for (int j = 1; j < k; ++j) cross = fma(u[j], u[k - j], cross);
    u[k] = (squared[k] - cross) * 0.5;
    factor[k] = 0;
    for (int j = 1; j <= k; ++j) factor[k] = fma(-u[j], factor[k - j], factor[k]);
    V next = fma(older, k - 1, -power);
    older = moment;
    moment = next;
    power = power * z;
    sum = fma(factor[k], moment, sum);
  }
  return sum * 0.3989422804014327 /* 1 / sqrt(2 pi) */;
}

// 1 - I for an a under 1, where I is too close to 1 to subtract: from the power series, with every
// term of its logarithm small in proportion to a.
template <DoublePrecision V>
OPNUM_OUTLINE V betaComplement(const BetaTail<V>& t, typename V::Mask isActive) {
  V sum = 0;
  V term = 1;
  for (int n = 1; any(isActive); ++n) {
    term = select(isActive, term * ((n - t.b) * t.x / n), 0);
    sum = sum + term / (t.a + n);
    isActive = abs(term) > 0x1p-56;
  }
  // lgamma(a + b) - lgamma(b), by stepping b up to where Stirling's formula holds.
  V growth = 0;
  for (int k = 0; k < 8; ++k) growth = fma(t.a / (t.b + k), growth + 1, growth);
  V c = t.b + 8;
  V remainders = select(t.a < 1e-4, t.a * stirlingSlope(fma(t.a, 0.5, c)),
                        stirlingTerm(c + t.a) - stirlingTerm(c));
  V e = t.a / c;
  V rest = -c * log1pShortfall(e) - 0.5 * log1p(e) + remainders - log1p(growth);
  return -expm1(fma(t.a, log(t.x * (c + t.a)), rest) + log1p(inverseGammaExcess(t.a)) +
                log1p(t.a * sum));
}

// For finite a, b > 0 and 0 < x < 1.
template <DoublePrecision V>
OPNUM_INLINE V usualIncompleteBeta(V a, V b, V x) {
  DoubleWord<V> total = exactSum(a, b);
  DoubleWord<V> y = exactOrderedSum(V(1), -x);
  V gap = rounded(DoubleWord<V>{a, 0} + -(total * x));
  auto reflects = gap < x - y.high;
  BetaTail<V> tail{select(reflects, b, a), select(reflects, a, b), select(reflects, y.high, x),
                   select(reflects, x, y.high), select(reflects, -gap, gap)};

  // x^a y^b / B(a, b), with the large terms of its logarithm cancelling in double words.
  Factorial<V> ofA(a);
  Factorial<V> ofB(b);
  Factorial<V> ofTotal(total.high);
  DoubleWord<V> base = select(ofTotal.isLarge, total, DoubleWord<V>{1, 0});
  DoubleWord<V> unmatched = exactSum(select(ofTotal.isLarge && !ofA.isLarge, -a, 0),
                                     select(ofTotal.isLarge && !ofB.isLarge, -b, 0));
  DoubleWord<V> exponent = ofA.logPowerOver(base * x) + ofB.logPowerOver(base * y) + unmatched;
  exponent.low = exponent.low + (ofTotal.remainder - ofA.remainder - ofB.remainder);
  exponent = normalised(exponent);

  V least = min(a, b);
  auto isNearMean = least > 100 && abs(gap) < 0.03 * least;
  auto vanishes = exponent.high < -1500;
  V factor =
      betaFraction(tail, !isNearMean && !vanishes) *
      (select(reflects, ofB.inverse, ofA.inverse) *
       (select(reflects, ofA.inverse, ofB.inverse) / ofTotal.inverse) * (tail.b / total.high));
  if (any(isNearMean)) factor = select(isNearMean, betaNearMean(tail), factor);
  V lower = select(vanishes, 0, clamp(exponential(exponent).times(factor), 0, 1));

  V upper = 1 - lower;
  auto cancels = reflects && b < 1 && upper < 0.05;
  if (any(cancels)) upper = select(cancels, betaComplement(tail, cancels), upper);
  return select(reflects, upper, lower);
}

// With SciPy's edges: a = 0 or an infinite b puts all the mass at 0, and the reverse at 1.
template <DoublePrecision V>
OPNUM_OUTLINE V incompleteBeta(V a, V b, V x) {
  auto isUsual = a > 0 && b > 0 && isFinite(a) && isFinite(b) && x > 0 && x < 1;
  // Where the sum would overflow, the distribution is a point either way.
  V scale = select(max(a, b) > 0x1p1020 && min(a, b) > 0x1p900, V(0.25), 1);
  V usual = usualIncompleteBeta(select(isUsual, a * scale, 1), select(isUsual, b * scale, 1),
                                select(isUsual, x, 0.5));
  auto isDefined = a >= 0 && b >= 0 && x >= 0 && x <= 1 && !(a == b && (a == 0 || isInf(a)));
  V edge = oneIf<V>(x == 1 || (x > 0 && (a == 0 || isInf(b))));
  return select(isUsual, usual, select(isDefined, edge, kNan));
}
