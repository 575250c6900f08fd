// Complex numbers over any float lanes. Errors are small beside the result's modulus; special cases
// are those of the array API standard, which follows C99's Annex G.

template <Floating V>
struct Complex {
  using Element = ComplexOf<typename V::Element>;
  using Mask = typename V::Mask;

  V re;
  V im;

  Complex() = default;
  OPNUM_INLINE Complex(V real, V imaginary) : re(real), im(imaginary) {}
  OPNUM_INLINE Complex(double real) : re(real), im(0) {}

  OPNUM_INLINE friend Complex operator-(Complex a) { return {-a.re, -a.im}; }
  OPNUM_INLINE friend Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  OPNUM_INLINE friend Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }

  // Not fused, so that products commute and z conj(z) is real.
  OPNUM_INLINE friend Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }

  // Smith's method, on operands scaled away from both ends of the range.
  OPNUM_INLINE friend Complex operator/(Complex a, Complex b) {
    V topScale = a.safeScale();
    V bottomScale = b.safeScale();
    Mask isFlat = abs(b.re) >= abs(b.im);
    Complex top = select(isFlat, a, Complex(a.im, -a.re)).scaled(topScale);
    Complex bottom = select(isFlat, b, Complex(b.im, -b.re)).scaled(bottomScale);
    V slope = select(b == 0, 0, bottom.im / bottom.re);
    V divisor = select(b == 0, 0, fma(bottom.im, slope, bottom.re));
    Complex quotient(fma(top.im, slope, top.re) / divisor, fma(-top.re, slope, top.im) / divisor);
    return select(topScale == bottomScale, quotient,
                  quotient.scaled(bottomScale).scaled(1 / topScale));
  }

  OPNUM_INLINE friend Mask operator==(Complex a, Complex b) { return a.re == b.re && a.im == b.im; }
  OPNUM_INLINE friend Mask operator!=(Complex a, Complex b) { return a.re != b.re || a.im != b.im; }

  // By real part, then by imaginary part, as in NumPy. A NaN anywhere is unordered.
  OPNUM_INLINE friend Mask operator<(Complex a, Complex b) {
    return (a.re < b.re && !isNan(a.im) && !isNan(b.im)) || (a.re == b.re && a.im < b.im);
  }
  OPNUM_INLINE friend Mask operator<=(Complex a, Complex b) { return a < b || a == b; }
  OPNUM_INLINE friend Mask operator>(Complex a, Complex b) { return b < a; }
  OPNUM_INLINE friend Mask operator>=(Complex a, Complex b) { return b <= a; }

  OPNUM_INLINE friend Complex select(Mask m, Complex yes, Complex no) {
    return {select(m, yes.re, no.re), select(m, yes.im, no.im)};
  }

  [[nodiscard]] OPNUM_INLINE Complex scaled(V factor) const { return {re * factor, im * factor}; }
  [[nodiscard]] OPNUM_INLINE V safeScale() const { return rangeScale(max(abs(re), abs(im))); }
};

template <class V>
OPNUM_INLINE auto isNan(Complex<V> z) {
  return isNan(z.re) || isNan(z.im);
}

template <class V>
OPNUM_INLINE auto isInf(Complex<V> z) {
  return isInf(z.re) || isInf(z.im);
}

template <class V>
OPNUM_INLINE auto isFinite(Complex<V> z) {
  return isFinite(z.re) && isFinite(z.im);
}

template <class V>
OPNUM_INLINE V abs(Complex<V> z) {
  return hypot(z.re, z.im);
}

template <class V>
OPNUM_INLINE Complex<V> sign(Complex<V> z) {
  Complex<V> safe = z.scaled(z.safeScale());
  V length = abs(safe);
  return select(z == 0, 0, Complex<V>(safe.re / length, safe.im / length));
}

template <class V>
OPNUM_INLINE Complex<V> sqrt(Complex<V> z) {
  V scale = z.safeScale();
  Complex<V> safe = z.scaled(scale);
  V root = sqrt(0.5 * (abs(safe.re) + abs(safe))) / sqrt(scale);
  V larger = select(isInf(z.im), kInfinity, root);
  V smaller = select(z == 0, 0, select(isInf(z.im), kInfinity, abs(z.im) / (root + root)));
  auto isLeft = z.re < 0;
  return {select(isLeft, smaller, larger), copySign(select(isLeft, larger, smaller), z.im)};
}

template <class V>
OPNUM_OUTLINE Complex<V> exp(Complex<V> z) {
  Exponential<V> length = exponential(z.re);
  SinCos<V> turn = sinCos(z.im);
  Complex<V> usual(length.times(turn.cos), select(z.im == 0, z.im, length.times(turn.sin)));
  // A product that is subnormal would lose bits before its power of two makes it large.
  auto isTiny = z.im != 0 && abs(z.im) < 2 * Format<V>::kSmallestNormal;
  if (OPNUM_RARELY(any(isTiny))) {
    V lifted = length.fraction * 0x1p60 * z.im;
    usual.im = select(isTiny, timesTwoTo(lifted, length.exponent.value() - 60), usual.im);
  }
  Complex<V> limit = select(z.re < 0, 0, Complex<V>(kInfinity, kNan));
  return select(isInf(z.re) && !isFinite(z.im), limit, usual);
}

template <class V>
OPNUM_INLINE Complex<V> expm1(Complex<V> z) {
  Complex<V> power = exp(z);
  SinCos<V> turn = outlinedSinCos(z.im);
  // Subtracted from 0, not negated, so that the real part of expm1(-0) is +0.
  V cosMinusOne = (0 - square(turn.sin)) / (1 + turn.cos);
  auto isNearOne = abs(z.re) < 1 && turn.cos > 0;
  return {select(isNearOne, fma(expm1(z.re), turn.cos, cosMinusOne), power.re - 1), power.im};
}

// log(z), given |z|^2 - 1 as well: near the unit circle, only that has the real part's digits.
template <class V>
OPNUM_OUTLINE Complex<V> logWithExcess(Complex<V> z, V excess) {
  V scale = z.safeScale();
  V scaleLog = select(scale == 1, 0, copySign(byPrecision<V>(90 * kLn2, 600 * kLn2), scale - 1));
  V far = log(abs(z.scaled(scale))) - scaleLog;
  return {select(excess > -0.75 && excess < 3, 0.5 * log1p(excess), far), atan2(z.im, z.re)};
}

// first + |z|^2, with little lost to cancellation.
template <class V>
OPNUM_INLINE V plusSquaredModulus(V first, Complex<V> z) {
  return rounded(DoubleWord<V>{first, 0} + exactProduct(z.re, z.re) + exactProduct(z.im, z.im));
}

template <class V>
OPNUM_INLINE Complex<V> log(Complex<V> z) {
  return logWithExcess(z, plusSquaredModulus(V(-1), z));
}

template <class V>
OPNUM_INLINE Complex<V> log1p(Complex<V> z) {
  return logWithExcess(Complex<V>(z.re + 1, z.im), plusSquaredModulus(z.re + z.re, z));
}

template <class V>
OPNUM_INLINE Complex<V> log2(Complex<V> z) {
  return log(z).scaled(kLog2E);
}

template <class V>
OPNUM_INLINE Complex<V> log10(Complex<V> z) {
  return log(z).scaled(kLog10E);
}

// z^n for a whole n >= 0, by squaring.
template <class V>
OPNUM_INLINE Complex<V> wholePower(Complex<V> z, V n) {
  Complex<V> power = 1;
  // Multiplying an infinity by 1 + 0i would make a NaN, so the first factor is copied.
  auto isFirst = n == n;
  while (any(n > 0)) {
    V half = floor(n * 0.5);
    auto isOdd = n != half + half;
    power = select(isOdd, select(isFirst, z, power * z), power);
    isFirst = isFirst && !isOdd;
    z = z * z;
    n = half;
  }
  return power;
}

// Small whole powers are products, so that i^2 is exactly -1. Others are exp(w log z), whose
// error grows with |w log z|, and which also decides the special cases.
template <class V>
OPNUM_OUTLINE Complex<V> pow(Complex<V> z, Complex<V> w) {
  auto isSmallWhole = w.im == 0 && abs(w.re) <= 100 && trunc(w.re) == w.re;
  Complex<V> power = wholePower(z, select(isSmallWhole, abs(w.re), 0));
  if (any(w.re < 0)) power = select(w.re < 0, 1 / power, power);
  auto isDone = isSmallWhole && (isFinite(power) || w.re == 1);
  if (!all(isDone)) power = select(isDone, power, exp(w * log(z)));
  return power;
}
