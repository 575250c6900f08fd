// Hyperbolic and circular functions of complex numbers, and their inverses, with the special cases
// of the array API standard. No formula subtracts terms that matter, so each part of a result is
// within 8 ULP of its own size, however small it is beside the other.

// For an odd f that commutes with conjugation, -i f(i z) is f between two of these.
template <class V>
OPNUM_INLINE Complex<V> swapped(Complex<V> z) {
  return {z.im, z.re};
}

// p sinh(x) + i q cosh(x), for p and q up to 1. A factor of 0 wins over an infinity or a NaN.
template <Floating V>
OPNUM_OUTLINE Complex<V> weightedSinhCosh(V x, V p, V q) {
  V a = abs(x);
  V excess = nearExpm1(a);
  V ratio = excess / (excess + 1);
  Complex<V> both(0.5 * (excess + ratio) * p, fma(0.5 * excess, ratio, 1) * q);
  auto isLarge = a > normalExpLimit<V>();
  if (OPNUM_RARELY(any(isLarge))) {
    // The products may be finite where exp(a) is not. 2^60 keeps the bits of a subnormal factor.
    Exponential<V> growth = exponential(a);
    V lifted = growth.fraction * 0x1p60;
    V n = growth.exponent.value() - 61;
    both = select(isLarge, Complex<V>(timesTwoTo(lifted * p, n), timesTwoTo(lifted * q, n)), both);
  }
  V odd = select(p == 0, p, select(x == 0 && isNan(p), 0, both.re));
  return {timesSignOf(odd, x), select(q == 0, q, both.im)};
}

template <class V>
OPNUM_OUTLINE Complex<V> sinh(Complex<V> z) {
  SinCos<V> turn = outlinedSinCos(z.im);
  Complex<V> usual = weightedSinhCosh(z.re, turn.cos, turn.sin);
  return {select(isInf(z.re) && !isFinite(z.im), kInfinity, usual.re), usual.im};
}

template <class V>
OPNUM_OUTLINE Complex<V> cosh(Complex<V> z) {
  SinCos<V> turn = outlinedSinCos(z.im);
  Complex<V> usual = swapped(weightedSinhCosh(z.re, turn.sin, turn.cos));
  return {select(isInf(z.re) && !isFinite(z.im), kInfinity, usual.re), usual.im};
}

// With e = exp(-2 |x|), it is (1 - e^2 + 4 i e sin y cos y) / ((1 - e)^2 + 4 e cos^2 y), in which
// nothing overflows.
template <class V>
OPNUM_OUTLINE Complex<V> tanh(Complex<V> z) {
  SinCos<V> turn = outlinedSinCos(z.im);
  V power = -2 * abs(z.re);
  Exponential<V> decay = exponential(power);
  V e = decay.value();
  V rest = -nearExpm1(max(V(-80), power));
  V divisor = fma(4 * e * turn.cos, turn.cos, rest * rest);
  Complex<V> usual(select(z.re == 0, z.re, copySign(fma(rest, e, rest) / divisor, z.re)),
                   select(z.im == 0, z.im, decay.times(4 * turn.sin * turn.cos / divisor)));
  return select(isInf(z.re), Complex<V>(copySign(V(1), z.re), copySign(V(0), z.im)), usual);
}

template <class V>
OPNUM_INLINE Complex<V> sin(Complex<V> z) {
  return swapped(sinh(swapped(z)));
}

template <class V>
OPNUM_INLINE Complex<V> cos(Complex<V> z) {
  return cosh(Complex<V>(-z.im, z.re));
}

template <class V>
OPNUM_INLINE Complex<V> tan(Complex<V> z) {
  return swapped(tanh(swapped(z)));
}

// The real part of asin(z) or of acos(z), and the size of the imaginary part, which they share.
// After Kahan, both come from sqrt(1 - z) and sqrt(1 + z), whose products add terms of one sign.
template <class V>
OPNUM_OUTLINE Complex<V> arcAndHeight(Complex<V> z, bool isCosine) {
  // Far out, a quarter of z has the same arc and a height of ln 4 less, and cannot overflow.
  auto isFar = max(abs(z.re), abs(z.im)) > 0x1p60;
  Complex<V> safe = z.scaled(select(isFar, V(0.25), 1));
  V x = abs(safe.re);
  V y = abs(safe.im);
  Complex<V> minus = sqrt(Complex<V>(1 - x, y));
  Complex<V> plus = sqrt(Complex<V>(1 + x, y));
  V height = asinh(fma(minus.re, plus.im, minus.im * plus.re)) + select(isFar, V(2 * kLn2), 0);
  // The arc sine is the angle of leg + i x. On the imaginary axis it is 0, even if y is NaN.
  V leg = select(x == 0, 1, select(isInf(z), y, fma(minus.re, plus.re, minus.im * plus.im)));
  return {atan2(isCosine ? leg : safe.re, isCosine ? safe.re : leg),
          select(isInf(z), kInfinity, height)};
}

template <class V>
OPNUM_INLINE Complex<V> asin(Complex<V> z) {
  Complex<V> parts = arcAndHeight(z, false);
  return {parts.re, copySign(parts.im, z.im)};
}

template <class V>
OPNUM_INLINE Complex<V> acos(Complex<V> z) {
  Complex<V> parts = arcAndHeight(z, true);
  return {parts.re, -copySign(parts.im, z.im)};
}

template <class V>
OPNUM_INLINE Complex<V> asinh(Complex<V> z) {
  return swapped(asin(swapped(z)));
}

template <class V>
OPNUM_INLINE Complex<V> acosh(Complex<V> z) {
  Complex<V> parts = arcAndHeight(z, true);
  return {parts.im, copySign(parts.re, z.im)};
}

// log1p(4 x / |1 - z|^2) / 4 + i atan2(2 y, 1 - |z|^2) / 2, in the first quadrant.
template <class V>
OPNUM_OUTLINE Complex<V> atanh(Complex<V> z) {
  // Lengths are in a unit that keeps their squares finite.
  V one = min(V(1), z.safeScale());
  V x = abs(z.re) * one;
  V y = abs(z.im) * one;
  V gap = one - x;
  // Beside the pole y^2 underflows, and the fourth root of 4 / y^2 stands in for it.
  auto isAtPole = gap == 0 && abs(z.im) < byPrecision<V>(0x1p-60, 0x1p-120);
  V ratio = 4 * x / fma(gap, gap, y * y) * one;
  if (OPNUM_RARELY(any(isAtPole))) ratio = select(isAtPole, 1 / sqrt(y + y) * 2, ratio);
  V length = log1p(ratio) * select(isAtPole, V(1), 0.25);
  V angle = 0.5 * atan2((y + y) * one, fma(gap, one + x, -y * y));
  return {copySign(select(isInf(z) || z.re == 0, 0, length), z.re),
          copySign(select(isInf(z), keepNan(y, V(kPi / 2)), angle), z.im)};
}

template <class V>
OPNUM_INLINE Complex<V> atan(Complex<V> z) {
  return swapped(atanh(swapped(z)));
}
