// A number as the sum of two floats, for about twice the precision. exp multiplies the relative
// error of its argument by that argument's size, so arguments that are computed need this.

template <Floating V>
struct DoubleWord {
  V high;
  V low;

  // The constant high + low, which are doubles.
  OPNUM_INLINE static DoubleWord constant(double high, double low) {
    return {high, (high - static_cast<typename V::Element>(high)) + low};
  }
};

template <Floating V>
OPNUM_INLINE DoubleWord<V> exactSum(V a, V b) {
  V sum = a + b;
  V fromB = sum - a;
  return {sum, (a - (sum - fromB)) + (b - fromB)};
}

// For |a| >= |b|, or a = 0.
template <Floating V>
OPNUM_INLINE DoubleWord<V> exactOrderedSum(V a, V b) {
  V sum = a + b;
  return {sum, b - (sum - a)};
}

template <Floating V>
OPNUM_INLINE DoubleWord<V> exactProduct(V a, V b) {
  V product = a * b;
  return {product, fma(a, b, -product)};
}

template <Floating V>
OPNUM_INLINE DoubleWord<V> operator-(DoubleWord<V> a) {
  return {-a.high, -a.low};
}

template <Floating V>
OPNUM_INLINE DoubleWord<V> operator+(DoubleWord<V> a, DoubleWord<V> b) {
  DoubleWord<V> sum = exactSum(a.high, b.high);
  return {sum.high, sum.low + (a.low + b.low)};
}

// For |a| >= |b|, or a = 0.
template <Floating V>
OPNUM_INLINE DoubleWord<V> orderedSum(DoubleWord<V> a, DoubleWord<V> b) {
  DoubleWord<V> sum = exactOrderedSum(a.high, b.high);
  return {sum.high, sum.low + (a.low + b.low)};
}

template <Floating V>
OPNUM_INLINE DoubleWord<V> operator*(DoubleWord<V> a, V b) {
  DoubleWord<V> product = exactProduct(a.high, b);
  return {product.high, fma(a.low, b, product.low)};
}

template <Floating V>
OPNUM_INLINE DoubleWord<V> operator*(DoubleWord<V> a, DoubleWord<V> b) {
  DoubleWord<V> product = a * b.high;
  return {product.high, fma(a.high, b.low, product.low)};
}

template <Floating V>
OPNUM_INLINE DoubleWord<V> operator/(DoubleWord<V> a, DoubleWord<V> b) {
  V quotient = a.high / b.high;
  return {quotient, fma(-quotient, b.low, fma(-quotient, b.high, a.high) + a.low) / b.high};
}

template <Floating V>
OPNUM_INLINE DoubleWord<V> select(typename V::Mask mask, DoubleWord<V> yes, DoubleWord<V> no) {
  return {select(mask, yes.high, no.high), select(mask, yes.low, no.low)};
}

// With `low` as small as it can be.
template <Floating V>
OPNUM_INLINE DoubleWord<V> normalised(DoubleWord<V> a) {
  return select(isNan(a.low), DoubleWord<V>{a.high, 0}, exactSum(a.high, a.low));
}

// The nearest float. An infinite `high` leaves a NaN in `low`, which is ignored.
template <Floating V>
OPNUM_INLINE V rounded(DoubleWord<V> a) {
  return select(isNan(a.low), a.high, a.high + a.low);
}
