// Small functions that follow from the lane vocabulary.

template <Floating V>
OPNUM_INLINE V byPrecision(double forFloat, double forDouble) {
  return SinglePrecision<V> ? forFloat : forDouble;
}

// The polynomial in z whose coefficients are the first, third, fifth ... of those given.
template <Floating V>
OPNUM_INLINE V everyOtherTerm(V /*z*/, double lowest, double /*skipped*/ = 0) {
  return lowest;
}

template <Floating V, class... Higher>
OPNUM_INLINE V everyOtherTerm(V z, double lowest, double /*skipped*/, double next,
                              Higher... higher) {
  return fma(everyOtherTerm(z, next, higher...), z, lowest);
}

template <Floating V, class... Higher>
OPNUM_INLINE V evenAndOddTerms(V x, double lowest, Higher... higher) {
  return fma(everyOtherTerm(x * x, higher...), x, everyOtherTerm(x * x, lowest, higher...));
}

// Coefficients run from the constant term up. A long polynomial splits into two chains, which
// halves its latency. The constant term, which decides the error, still goes in last.
template <Floating V, class... Higher>
OPNUM_INLINE V horner([[maybe_unused]] V x, double lowest, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return lowest;
  } else if constexpr (sizeof...(higher) < 7) {
    return fma(horner(x, higher...), x, lowest);
  } else {
    return fma(evenAndOddTerms(x, higher...), x, lowest);
  }
}

OPNUM_INLINE auto square(auto x) { return x * x; }

template <Real V>
OPNUM_INLINE V oneIf(typename V::Mask mask) {
  return select(mask, V(1), V(0));
}

// A NaN x passes through.
template <Real V>
OPNUM_INLINE V clamp(V x, std::type_identity_t<V> low, std::type_identity_t<V> high) {
  return min(high, max(low, x));
}

OPNUM_INLINE auto isNan(Real auto x) { return x != x; }
OPNUM_INLINE auto isInf(Floating auto x) { return abs(x) == kInfinity; }
OPNUM_INLINE auto isFinite(Floating auto x) { return abs(x) < kInfinity; }
OPNUM_INLINE ScalarMask isInf(Integer auto /*x*/) { return {false}; }
OPNUM_INLINE ScalarMask isFinite(Integer auto /*x*/) { return {true}; }

template <Floating V>
OPNUM_INLINE auto signBit(V x) {
  return V::hasTopBit(toBits(x));
}
OPNUM_INLINE auto signBit(Integer auto x) { return x < 0; }

// `result`, unless x is NaN: for formulas whose comparisons would lose it.
template <Real V>
OPNUM_INLINE V keepNan(V x, V result) {
  return select(isNan(x), x, result);
}

// The absolute value in a type that holds it: that of the lowest int8 is the uint8 128.
OPNUM_INLINE auto magnitude(Floating auto x) { return abs(x); }
OPNUM_INLINE auto magnitude(Integer auto x) { return toBits(abs(x)); }

// NaN wins, and a tie gives y.
template <Real V>
OPNUM_INLINE V maximum(V x, V y) {
  return keepNan(x, max(x, y));
}

template <Real V>
OPNUM_INLINE V minimum(V x, V y) {
  return keepNan(x, min(x, y));
}

template <Real V>
OPNUM_INLINE V sign(V x) {
  return keepNan(x, oneIf<V>(x > 0) - oneIf<V>(x < 0));
}

// Ties go away from zero. Adding the last number below 1/2 carries just when a tie or more is left.
template <Floating V>
OPNUM_INLINE V roundAway(V x) {
  return trunc(x + copySign(V(0.5 - (Format<V>::kEpsilon / 4)), x));
}

// A power of 4 that brings `size` to where its square neither overflows nor underflows.
template <Floating V>
OPNUM_INLINE V rangeScale(V size) {
  V small = select(size < byPrecision<V>(0x1p-50, 0x1p-450), byPrecision<V>(0x1p90, 0x1p600), 1);
  return select(size > byPrecision<V>(0x1p50, 0x1p450), byPrecision<V>(0x1p-90, 0x1p-600), small);
}

// Within 1.5 ULP.
template <Floating V>
OPNUM_INLINE V hypot(V x, V y) {
  V larger = maximum(abs(x), abs(y));
  V scale = rangeScale(larger);
  V a = larger * scale;
  V b = min(abs(x), abs(y)) * scale;
  return select(isInf(x) || isInf(y), kInfinity, sqrt(fma(a, a, b * b)) / scale);
}
