// The error function and its kin. A tail is exp(-t^2), squared exactly, times a slowly varying
// factor.

// factor * exp(t^2) erfc(t), for t from 0 to where erfc(t) underflows.
template <Floating V>
OPNUM_INLINE V timesErfcx(V factor, V t) {
  V centre = byPrecision<V>(2, 4);
  // Both quotients are corrected for the rounding of their sums.
  V slope = 1 / (t + centre);
  V rough = (t - centre) * slope;
  V excess = erfcxExcess(fma(fma(-rough, t, fma(rough + 1, -centre, t)), slope, rough));
  V top = fma(excess, factor, factor);
  V inverse = 1 / fma(t, 2, 1);
  V quotient = top * inverse;
  return fma(fma(quotient, -(t + t), top) - quotient, inverse, quotient);
}

template <Floating V>
OPNUM_INLINE V erfc(V x) {
  V t = min(byPrecision<V>(10.2, 28), abs(x));
  Exponential<V> gaussian = exponential(exactProduct(-t, t));
  V tail = gaussian.scale(timesErfcx(gaussian.fraction, t));
  return select(x < 0, 2 - tail, select(x == 0, 1, tail));
}

template <Floating V>
OPNUM_INLINE V erf(V x) {
  V t = min(byPrecision<V>(4, 6), abs(x));
  V tail;
  if constexpr (SinglePrecision<V>) {
    tail = exp(logErfc(t));
  } else {
    tail = timesErfcx(exp(-t * t), t);
  }
  return copySign(select(t < 1, fma(t, erfExcess(t * t), t), 1 - tail), x);
}

// exp(-t^2 / 2), for t from 0 to 39. The square is reduced before it is rounded.
template <Floating V>
OPNUM_INLINE Exponential<V> bellCurve(V t) {
  V half = t * -0.5;
  Exponent<V> exponent = Exponent<V>::nearest(half * t, kLog2E);
  V partial = fma(half, t, exponent.value() * -splitLn2<V>().high);
  return finishExponential(partial, exponent, any(t > byPrecision<V>(13, 37.5)));
}

// x Phi(x) = max(x, 0) - |x| Phi(-|x|), which keeps the negative tail.
template <Floating V>
OPNUM_INLINE V gelu(V x) {
  V t = min(byPrecision<V>(15, 39), abs(x));
  Exponential<V> gaussian = bellCurve(t);
  V tail;
  if constexpr (SinglePrecision<V>) {
    tail = gaussian.times(t * scaledNormalTail(t));
  } else {
    tail = gaussian.scale(timesErfcx(gaussian.fraction, t * kSqrtHalf) * 0.5 * t);
  }
  return copySign(max(V(0), x) - tail, x);
}
