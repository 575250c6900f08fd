// The gamma function's logarithm and derivative, and the parts of it that distributions need. All
// in double precision.

// 1 / gamma(1 + a) - 1, for a from 0 to 1.
template <DoublePrecision V>
OPNUM_INLINE V inverseGammaExcess(V a) {
  return a * (1 - a) * inverseGammaTail(a);
}

// Stirling's remainder, for a from 8.
template <DoublePrecision V>
OPNUM_INLINE V stirlingTerm(V a) {
  V inverse = 1 / a;
  return stirlingRemainder(inverse * inverse) * inverse;
}

// Its derivative.
template <DoublePrecision V>
OPNUM_INLINE V stirlingSlope(V a) {
  V z = 1 / (a * a);
  return digammaRemainder(z) * z;
}

// a (a - 1) (a - 2) ... down to the last factor that is at least 1, and what is left of a below it.
template <DoublePrecision V>
struct FallingProduct {
  V product = 1;
  V rest;

  OPNUM_INLINE explicit FallingProduct(V a) : rest(a) {
    for (auto isWhole = rest >= 1; any(isWhole); isWhole = rest >= 1) {
      product = product * max(rest, V(1));
      rest = rest - oneIf<V>(isWhole);
    }
  }
};

// gamma(a + 1), in parts that cancel against a power without overflowing. For a large a it is
// a^a exp(remainder - a) / inverse. For a small one it is just 1 / inverse.
template <DoublePrecision V>
struct Factorial {
  V a;
  typename V::Mask isLarge;
  V remainder;
  V inverse;

  OPNUM_INLINE explicit Factorial(V value) : a(value), isLarge(value >= 8) {
    FallingProduct<V> falling(select(isLarge, 0, a));
    remainder = select(isLarge, stirlingTerm(a), 0);
    inverse = (1 + inverseGammaExcess(falling.rest)) /
              select(isLarge, sqrt(a) * 2.5066282746310002 /* sqrt(2 pi) */, falling.product);
  }

  // log(x^a), less log(a^a) for a large a.
  [[nodiscard]] OPNUM_INLINE DoubleWord<V> logPowerOver(DoubleWord<V> x) const {
    DoubleWord<V> ratio = x / DoubleWord<V>{select(isLarge, a, 1), 0};
    DoubleWord<V> logarithm = preciseLog(ratio.high);
    return (logarithm + DoubleWord<V>{ratio.low / max(V(0x1p-1000), ratio.high), 0}) * a;
  }
};

// The sine and cosine of pi x, up to a sign that both share.
template <DoublePrecision V>
OPNUM_INLINE SinCos<V> sinCosOfHalfTurns(V x) {
  V part = x - rint(x);
  auto isSteep = abs(part) > 0.25;
  SinCos<V> near = outlinedSinCos(kPi * select(isSteep, 0.5 - abs(part), part));
  return {select(isSteep, copySign(near.cos, part), near.sin), select(isSteep, near.sin, near.cos)};
}

// log |gamma(x)|. Below 0, the error is small beside the terms of the reflection, not the result.
template <DoublePrecision V>
OPNUM_INLINE V lgamma(V x) {
  V a = abs(x);
  auto isLarge = a >= 8;
  FallingProduct<V> falling(select(isLarge, 0, select(a < 1, a, a - 1)));
  V logarithm = log(select(isLarge || a < 1, a, falling.product));
  V stirling =
      fma(a - 0.5, logarithm - 1, 0.41893853320467274 /* (log(2 pi) - 1) / 2 */ + stirlingTerm(a));
  V small = select(a < 1, -logarithm, logarithm) - log1p(inverseGammaExcess(falling.rest));
  V result = select(isLarge, stirling, small);
  auto reflects = x < -0x1p-60;
  if (any(reflects)) {
    V reflected = -log(abs(sinCosOfHalfTurns(x).sin) * a / kPi) - result;
    result = select(reflects, select(x == rint(x), kInfinity, reflected), result);
  }
  return result;
}

// As in SciPy, NaN at the negative poles, and an infinity at 0 with the opposite sign.
template <DoublePrecision V>
OPNUM_INLINE V digamma(V x) {
  auto reflects = x < -1;
  V a = select(reflects, 1 - x, x);
  auto isLarge = a >= 8;
  // Steps to between 1 and 2, where the one positive root is.
  V near = select(isLarge, 1.5, a);
  V sum = 0;
  for (auto moves = near < 1 || near > 2; any(moves); moves = near < 1 || near > 2) {
    auto goesUp = near < 1;
    sum = sum + select(moves, 1 / select(goesUp, -near, near - 1), 0);
    near = select(moves, select(goesUp, near + 1, near - 1), near);
  }
  V fromRoot = (near - 0x1.762d86356be3fp+0) - 0x1.b86a722197829p-54;
  V result = select(isLarge, log(a) + (stirlingSlope(a) - 0.5 / a),
                    fma(fromRoot, digammaSlope(near - 1.5) / near, sum));
  if (any(reflects)) {
    SinCos<V> turn = sinCosOfHalfTurns(x);
    result = select(reflects, result - kPi * turn.cos / turn.sin, result);
  }
  return select(x < 0 && x == rint(x), kNan, result);
}
