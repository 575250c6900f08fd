// exp(x) = 2^n exp(r), with n the whole number nearest to x / ln 2 and so |r| <= 0.347.

// The first part is short enough for its products with any exponent to be exact.
template <Floating V>
OPNUM_INLINE DoubleWord<V> splitLn2() {
  return {byPrecision<V>(0x1.62e4p-1, 0x1.62e42fefa3p-1),
          byPrecision<V>(0x1.7f7d1cp-20, 0x1.3de6af278ece6p-42)};
}

// Up to here, exp(x) and exp(-x) are normal numbers.
template <Floating V>
OPNUM_INLINE V normalExpLimit() {
  return byPrecision<V>(87, 707);
}

// A whole number n, held as a float whose low bits are the exponent field of 2^n.
template <Floating V>
struct Exponent {
  static constexpr double kOffset = Format<V>::kRounder + Format<V>::kBias;

  V offsetValue;

  OPNUM_INLINE static Exponent nearest(V x, V factor) { return {fma(x, factor, kOffset)}; }
  [[nodiscard]] OPNUM_INLINE V value() const { return offsetValue - kOffset; }

  // 2^n, which must be a normal number.
  [[nodiscard]] OPNUM_INLINE V power() const {
    return V::fromBits(toBits(offsetValue) << Format<V>::kFractionBits);
  }
};

// v 2^n for a whole n, even where 2^n is no float. If it is one, the first two steps are by 1.
template <Floating V>
OPNUM_INLINE V timesTwoTo(V v, V n) {
  constexpr int kStep = Format<V>::kBias - 1;
  constexpr double kOffset = Exponent<V>::kOffset;
  V last = clamp(n, -kStep, kStep);
  V second = clamp(n - last, -kStep, kStep);
  V first = clamp(n - last - second, -kStep, kStep);
  return v * Exponent<V>{first + kOffset}.power() * Exponent<V>{second + kOffset}.power() *
         Exponent<V>{last + kOffset}.power();
}

// exp(x) with its power of two kept apart. A factor can then join in before the result overflows,
// or loses bits as a subnormal.
template <Floating V>
struct Exponential {
  V fraction;
  Exponent<V> exponent;
  bool hasFarLanes;

  // v 2^n
  [[nodiscard]] OPNUM_INLINE V scale(V v) const {
    if (OPNUM_RARELY(hasFarLanes)) return timesTwoTo(v, exponent.value());
    return v * exponent.power();
  }

  [[nodiscard]] OPNUM_INLINE V value() const { return scale(fraction); }
  [[nodiscard]] OPNUM_INLINE V times(V factor) const { return scale(fraction * factor); }
};

// `partial` is x less n times the first part of ln 2.
template <Floating V>
OPNUM_INLINE Exponential<V> finishExponential(V partial, Exponent<V> exponent, bool hasFarLanes) {
  V r = fma(exponent.value(), -splitLn2<V>().low, partial);
  return {fma(fma(expTail(r), r, 1), r, 1), exponent, hasFarLanes};
}

// x - n ln 2, of which `high` is exact.
template <Floating V>
struct ReducedExponent {
  V high;
  V low;
  Exponent<V> exponent;
  bool hasFarLanes;

  OPNUM_INLINE explicit ReducedExponent(DoubleWord<V> x)
      : hasFarLanes(any(abs(x.high) > normalExpLimit<V>())) {
    if (OPNUM_RARELY(hasFarLanes)) {
      // Beyond this, the product with any finite factor but 0 is 0 or infinite.
      V limit = byPrecision<V>(250, 2000);
      x = {clamp(x.high, -limit, limit), select(abs(x.high) > limit, 0, x.low)};
    }
    exponent = Exponent<V>::nearest(x.high, kLog2E);
    high = fma(exponent.value(), -splitLn2<V>().high, x.high);
    low = x.low;
  }
};

template <Floating V>
OPNUM_INLINE Exponential<V> exponential(V x) {
  ReducedExponent<V> reduced({x, 0});
  return finishExponential(reduced.high, reduced.exponent, reduced.hasFarLanes);
}

template <Floating V>
OPNUM_INLINE Exponential<V> exponential(DoubleWord<V> x) {
  ReducedExponent<V> reduced(x);
  return finishExponential(reduced.high + reduced.low, reduced.exponent, reduced.hasFarLanes);
}

// Errs by well under half an ULP before its last rounding, so a result that is a float is exact.
template <Floating V>
OPNUM_INLINE Exponential<V> preciseExponential(DoubleWord<V> x) {
  ReducedExponent<V> reduced(x);
  V low = fma(reduced.exponent.value(), -splitLn2<V>().low, reduced.low);
  V r = reduced.high + low;
  DoubleWord<V> head = exactOrderedSum(V(1), reduced.high);
  return {head.high + fma(r * r, expTail(r), head.low + low), reduced.exponent,
          reduced.hasFarLanes};
}

// Within 1 ULP.
OPNUM_INLINE auto exp(Floating auto x) { return exponential(x).value(); }

// 2^n exp(r) - 1, without cancellation.
template <Floating V>
OPNUM_INLINE V expm1FromParts(V r, Exponent<V> exponent) {
  V power = exponent.power();
  return fma(fma(r * r, expm1Tail(r), r), power, power - 1);
}

// For |x| within normalExpLimit.
template <Floating V>
OPNUM_INLINE V nearExpm1(V x) {
  auto exponent = Exponent<V>::nearest(x, kLog2E);
  V n = exponent.value();
  return expm1FromParts(fma(n, -splitLn2<V>().low, fma(n, -splitLn2<V>().high, x)), exponent);
}

// Within 2 ULP.
template <Floating V>
OPNUM_INLINE V expm1(V x) {
  V result = copySign(nearExpm1(max(V(-80), x)), x);
  auto isLarge = x > normalExpLimit<V>();
  if (OPNUM_RARELY(any(isLarge))) return select(isLarge, exp(x), result);
  return result;
}
