// ND4J's conditions. Distances and absolute values of integers are exact: they do not wrap.

OPNUM_INLINE auto distance(Floating auto a, Floating auto b) { return abs(a - b); }
OPNUM_INLINE auto distance(Integer auto a, Integer auto b) { return toBits(max(a, b) - min(a, b)); }

template <Real V>
struct Comparison {
  typename V::Mask isBelow;
  typename V::Mask isEqual;
  typename V::Mask isAbove;
};

// Of a magnitude or a distance, which for integers is unsigned, with a bound that may be negative.
template <Real V>
OPNUM_INLINE Comparison<V> compareSize(auto size, V bound) {
  auto limit = magnitude(bound);
  auto isNegative = bound < 0;
  return {size < limit && !isNegative, size == limit && !isNegative,
          size > limit || (isNegative && !isNan(size))};
}

template <Real V>
OPNUM_INLINE typename V::Mask matches(V v, V c, V eps, Condition condition) {
  Comparison<V> gap = compareSize(distance(v, c), eps);
  Comparison<V> size = compareSize(magnitude(v), c);
  switch (condition) {
    case Condition::kWithinEps:
      return gap.isBelow || gap.isEqual;
    case Condition::kBeyondEps:
      return gap.isAbove;
    case Condition::kLess:
      return v < c;
    case Condition::kGreater:
      return v > c;
    case Condition::kLessOrEqual:
      return v <= c;
    case Condition::kGreaterOrEqual:
      return v >= c;
    case Condition::kAbsLess:
      return size.isBelow;
    case Condition::kAbsGreater:
      return size.isAbove;
    case Condition::kInfinite:
      return isInf(v);
    case Condition::kIsNan:
      return isNan(v);
    case Condition::kEqual:
      return v == c;
    case Condition::kNotEqual:
      return v != c;
    case Condition::kAbsGreaterOrEqual:
      return size.isAbove || size.isEqual;
    case Condition::kAbsLessOrEqual:
      return size.isBelow || size.isEqual;
    case Condition::kFinite:
      return isFinite(v);
    case Condition::kNotFinite:
      break;
  }
  return !isFinite(v);
}
