// Circular functions and their inverses.

// x, negated where the lowest of `bits` is set.
template <Floating V>
OPNUM_INLINE V negateIfOdd(V x, typename V::Bits bits) {
  return V::fromBits(toBits(x) ^ (bits << Format<V>::kSignBit));
}

template <Floating V>
OPNUM_INLINE V timesSignOf(V x, V sign) {
  return V::fromBits(toBits(x) ^ (toBits(sign) & toBits(V(-0.0))));
}

template <Floating V>
struct SinCos {
  V sin;
  V cos;
};

template <bool kIsNear = false, Floating V>
OPNUM_INLINE SinCos<V> sinCos(V x) {
  ReducedAngle<V, kIsNear> angle(abs(x));
  V r = angle.rest;
  V z = r * r;
  V sine = fma(r * z, sinTail(z), r);
  V cosine = fma(z, fma(z, cosTail(z), -0.5), 1);
  auto quarters = toBits(angle.quarters);
  auto isOdd = V::hasTopBit(quarters << Format<V>::kSignBit);
  return {timesSignOf(negateIfOdd(select(isOdd, cosine, sine), quarters >> 1), x),
          negateIfOdd(select(isOdd, sine, cosine), (quarters + 1) >> 1)};
}

// It makes calls itself, so a GPU would need a stack to call it.
template <Floating V>
#ifdef __CUDACC__
OPNUM_INLINE
#else
OPNUM_OUTLINE
#endif
SinCos<V> outlinedSinCos(V x) {
  return sinCos(x);
}

// sin(angle - turns * pi), where that difference is within pi/2. One long polynomial costs less
// than choosing between two short ones.
template <Floating V>
OPNUM_INLINE V sinAfterHalfTurns(V angle, V turns) {
  V r = subtractHalfTurns(angle, turns);
  V z = r * r;
  // Rounding can overshoot the peak by an ULP.
  return clamp(fma(r * z, wideSinTail(z), r), -1, 1);
}

// Within 2 ULP.
template <Floating V>
OPNUM_INLINE V sin(V x) {
  V angle = abs(x);
  V turns = fma(angle, 1 / kPi, Format<V>::kRounder);
  V sine = sinAfterHalfTurns(angle, turns - Format<V>::kRounder);
  V result = timesSignOf(negateIfOdd(sine, toBits(turns)), x);
  auto isFar = angle > nearAngleLimit<V>();
  if (OPNUM_RARELY(any(isFar))) return select(isFar, outlinedSinCos(x).sin, result);
  return result;
}

// Within 2 ULP.
template <Floating V>
OPNUM_INLINE V cos(V x) {
  V angle = abs(x);
  V turns = fma(angle, 1 / kPi, 0.5) + Format<V>::kRounder;
  V sine = sinAfterHalfTurns(angle, turns - Format<V>::kRounder - 0.5);
  // Rounding can also fall short of the peak, and callers rely on cos(0) = 1.
  V bounded = select(angle < byPrecision<V>(0x1p-12, 0x1p-27), 1, negateIfOdd(sine, toBits(turns)));
  auto isFar = angle > nearAngleLimit<V>();
  if (OPNUM_RARELY(any(isFar))) return select(isFar, outlinedSinCos(x).cos, bounded);
  return bounded;
}

template <Floating V>
OPNUM_INLINE V tan(V x) {
  SinCos<V> both = sinCos(x);
  return both.sin / both.cos;
}

// The arc tangent of opposite / adjacent, neither of which is negative.
template <Floating V>
OPNUM_INLINE V firstQuadrantAngle(V opposite, V adjacent) {
  V t = min(adjacent, opposite) / max(adjacent, opposite);
  V z = t * t;
  V angle = fma(t * z, atanTail(z), t);
  return select(opposite > adjacent, kPi / 2 - angle, angle);
}

template <Floating V>
OPNUM_INLINE V atan(V x) {
  return copySign(firstQuadrantAngle(abs(x), V(1)), x);
}

template <Floating V>
OPNUM_INLINE V atan2(V y, V x) {
  V onDiagonal = select(x == 0, V(0), kPi / 4);
  V angle = select(abs(x) == abs(y), onDiagonal, firstQuadrantAngle(abs(y), abs(x)));
  return keepNan(x, copySign(select(signBit(x), kPi - angle, angle), y));
}

// asin(a) up to a = 1/2. Above that, asin(sqrt((1 - a) / 2)), which is half of acos(a).
template <Floating V>
OPNUM_INLINE V foldedAsin(V a) {
  auto isSteep = a > 0.5;
  V z = select(isSteep, fma(a, -0.5, 0.5), a * a);
  V t = select(isSteep, sqrt(z), a);
  return fma(t * z, asinTail(z), t);
}

template <Floating V>
OPNUM_INLINE V asin(V x) {
  V folded = foldedAsin(abs(x));
  return copySign(select(abs(x) > 0.5, fma(folded, -2, kPi / 2), folded), x);
}

template <Floating V>
OPNUM_INLINE V acos(V x) {
  V folded = foldedAsin(abs(x));
  V steep = select(x < 0, fma(folded, -2, kPi), folded + folded);
  return select(abs(x) > 0.5, steep, kPi / 2 - copySign(folded, x));
}
