// Hyperbolic functions and their inverses, built on expm1 and log1p so that nothing cancels.

// q / (q + 2) with q = expm1(2 |x|). Within 3 ULP.
template <Floating V>
OPNUM_INLINE V tanh(V x) {
  V a = min(byPrecision<V>(10, 20), abs(x));
  V twice = a + a;
  auto exponent = Exponent<V>::nearest(a, 2 * kLog2E);
  // One word of ln 2 will do: its error grows with x, but the slope shrinks faster.
  V q = expm1FromParts(fma(exponent.value(), -kLn2, twice), exponent);
  return copySign(q / (q + 2), x);
}

template <Floating V>
OPNUM_INLINE V sinh(V x) {
  V a = abs(x);
  V q = nearExpm1(a);
  V result = 0.5 * (q + q / (q + 1));
  auto isLarge = a > normalExpLimit<V>();
  if (OPNUM_RARELY(any(isLarge))) result = select(isLarge, exponential(a).times(0.5), result);
  return copySign(result, x);
}

template <Floating V>
OPNUM_INLINE V cosh(V x) {
  V half = exponential(abs(x)).times(0.5);
  return half + 0.25 / half;
}

// log1p(excess), or log(2 a) where a is so large that the two agree and `excess` may overflow.
template <Floating V>
OPNUM_INLINE V log1pOrLogOfTwice(V excess, V a) {
  auto isLarge = a > 0x1p28;
  return log1p(select(isLarge, a, excess)) + select(isLarge, V(kLn2), 0);
}

template <Floating V>
OPNUM_INLINE V asinh(V x) {
  V a = abs(x);
  V excess = fma(a, a / (1 + sqrt(fma(a, a, 1))), a);
  return copySign(log1pOrLogOfTwice(excess, a - 1), x);
}

template <Floating V>
OPNUM_INLINE V acosh(V x) {
  V t = x - 1;
  return select(t < 0, kNan, log1pOrLogOfTwice(t + sqrt(fma(t, t, t + t)), t));
}

template <Floating V>
OPNUM_INLINE V atanh(V x) {
  V a = abs(x);
  return select(a <= 1, copySign(0.5 * log1p((a + a) / (1 - a)), x), kNan);
}
