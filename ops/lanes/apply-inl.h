// How a backend feeds stored elements to a functor, one lane at a time.

template <class T>
OPNUM_INLINE Scalar<T> toLane(T element) {
  return element;
}

// Bools compute as the integers 0 and 1, and any result but 0 is true.
OPNUM_INLINE Scalar<int8_t> toLane(Bool element) { return element.byte != 0; }

template <class T>
OPNUM_INLINE Complex<Scalar<T>> toLane(ComplexOf<T> element) {
  return {element.re, element.im};
}

template <class T>
using LaneOf = decltype(toLane(T{}));

// T is the type that the functor's inputs are stored in.
template <class T>
OPNUM_INLINE Bool fromLane(ScalarMask mask) {
  return {mask.isSet};
}

template <class T, class U>
OPNUM_INLINE auto fromLane(Scalar<U> lane) {
  return convert<std::conditional_t<std::is_same_v<T, Bool>, Bool, U>>(lane.value);
}

template <class T, class U>
OPNUM_INLINE ComplexOf<U> fromLane(Complex<Scalar<U>> lane) {
  return {lane.re.value, lane.im.value};
}

// Functors that need no parameters do not name them.
template <class Op, class V, class... Operands>
OPNUM_INLINE auto applyFunctor([[maybe_unused]] const Parameters<V>& parameters,
                               Operands... operands) {
  if constexpr (requires { Op::op(operands...); }) {
    return Op::op(operands...);
  } else {
    return Op::op(operands..., parameters);
  }
}
