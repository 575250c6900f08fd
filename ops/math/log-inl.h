// log(x) = e ln 2 + log(1 + f), with 1 + f between sqrt(1/2) and sqrt(2). With s = f / (2 + f),
// log(1 + f) = 2 atanh(s), whose series is short.

template <Floating V>
struct LogParts {
  V e;  // for 0, infinity, NaN or a negative x, the logarithm itself, and then f is 0
  V f;

  OPNUM_INLINE explicit LogParts(V x) {
    using Facts = Format<V>;
    if (OPNUM_RARELY(!all(x >= Facts::kSmallestNormal && x <= Facts::kLargest))) {
      auto isSubnormal = x < Facts::kSmallestNormal;
      auto hasLogarithm = x > 0 && x < kInfinity;
      split(select(hasLogarithm, x * select(isSubnormal, V(0x1p54), 1), 1));
      V special = select(x == 0, -kInfinity, select(x < 0, kNan, x));
      e = select(hasLogarithm, e - select(isSubnormal, V(54), 0), special);
    } else {
      split(x);
    }
  }

  // log(1 + f) - f
  [[nodiscard]] OPNUM_INLINE V correction() const {
    V s = f / (f + 2);
    V z = s * s;
    return s * fma(z, logTail(z), -f);
  }

 private:
  OPNUM_INLINE void split(V x) {
    constexpr int kShift = Format<V>::kFractionBits;
    constexpr double kUnit = 1 / Format<V>::kEpsilon;  // from here, floats count in ones
    auto lowest = toBits(V(kSqrtHalf));
    auto carried = toBits(x) + (toBits(V(1)) - lowest);
    e = V::fromBits((carried >> kShift) | toBits(V(kUnit))) - (kUnit + Format<V>::kBias);
    f = V::fromBits((carried & ((uint64_t{1} << kShift) - 1)) + lowest) - 1;
  }
};

// Within 1.5 ULP.
template <Floating V>
OPNUM_INLINE V log(V x) {
  LogParts<V> parts(x);
  return fma(parts.e, kLn2, parts.f + parts.correction());
}

// Exact for powers of 2.
template <Floating V>
OPNUM_INLINE V log2(V x) {
  LogParts<V> parts(x);
  return fma(parts.f + parts.correction(), kLog2E, parts.e);
}

// Exact for powers of 10.
template <Floating V>
OPNUM_INLINE V log10(V x) {
  LogParts<V> parts(x);
  V high = byPrecision<V>(0x1.344p-2, 0x1.34413509f6p-2);
  V low = byPrecision<V>(0x1.3509f8p-18, 0x1.9fef311f12b36p-42);
  return fma(parts.e, high, fma(parts.f, kLog10E, fma(parts.correction(), kLog10E, parts.e * low)));
}

// Within 2 ULP.
template <Floating V>
OPNUM_INLINE V log1p(V x) {
  V sum = x + 1;
  LogParts<V> parts(sum);
  V lost = (x - (sum - 1)) / sum;
  V small = parts.correction() + select(isNan(lost), 0, lost);
  return copySign(fma(parts.e, kLn2, parts.f + small), x);
}

// 2 atanh(s) - 2 s, for |s| <= 0.1716.
template <Floating V>
OPNUM_INLINE DoubleWord<V> atanhExcess(DoubleWord<V> s) {
  auto twoThirds = DoubleWord<V>::constant(2.0 / 3, 0x1.5555555555555p-55);
  DoubleWord<V> z = exactProduct(s.high, s.high);
  DoubleWord<V> cube = z * s.high;
  V factor = fma(z.high, logFarTail(z.high), twoThirds.high);
  V lost = fma(z.high, logFarTail(z.high), twoThirds.high - factor) + twoThirds.low;
  DoubleWord<V> excess = cube * DoubleWord<V>{factor, lost};
  // The slope, 2 z / (1 - z), carries the low word of s.
  return {excess.high, fma(fma(z.high, z.high, z.high), s.low + s.low, excess.low)};
}

// About 10 bits better than log. Where the logarithm is not finite, `low` is meaningless.
template <Floating V>
OPNUM_INLINE DoubleWord<V> preciseLog(V x) {
  LogParts<V> parts(x);
  V f = parts.f;
  V inverse = 1 / (f + 2);
  V s = f * inverse;
  V sLow = fma(-s, f, fma(s, -2, f)) * inverse;
  DoubleWord<V> fraction = orderedSum({s + s, sLow + sLow}, atanhExcess<V>({s, sLow}));
  return orderedSum({parts.e * splitLn2<V>().high, parts.e * splitLn2<V>().low}, fraction);
}

// Exact where x is a whole power of the base.
template <Floating V>
OPNUM_INLINE V logBase(V x, V base) {
  DoubleWord<V> top = preciseLog(x);
  DoubleWord<V> bottom = preciseLog(base);
  V plain = top.high / bottom.high;
  V refined =
      rounded(exactOrderedSum(top.high, top.low) / exactOrderedSum(bottom.high, bottom.low));
  return select(isNan(refined) || plain == 0, plain, refined);
}
