// The logistic function and what is built on it, arranged so that exp neither overflows nor loses
// a subnormal's bits before the last step.

// Within 3 ULP.
template <Floating V>
OPNUM_INLINE V sigmoid(V x) {
  Exponential<V> e = exponential(-x);
  V result = 1 / (1 + e.value());
  if (OPNUM_RARELY(e.hasFarLanes)) return select(x < -normalExpLimit<V>(), exp(x), result);
  return result;
}

// log(1 + exp(x))
template <Floating V>
OPNUM_INLINE V softplus(V x) {
  return max(V(0), x) + log1p(exp(-abs(x)));
}

// factor * sigmoid'(x)
template <Floating V>
OPNUM_INLINE V timesSigmoidSlope(V factor, V x) {
  Exponential<V> e = exponential(-abs(x));
  V small = e.value();
  return e.scale(e.fraction * factor / fma(small, small + 2, 1));
}

// Every gate has saturated by here, and products with it stay finite.
template <Floating V>
OPNUM_INLINE V clampToGateRange(V x) {
  return clamp(x, -1000, 1000);
}

// sigmoid(u) and its slope, for activations of the form x sigmoid(u(x)).
template <Floating V>
class Gate {
 public:
  OPNUM_INLINE explicit Gate(DoubleWord<V> u)
      : isOpen_(u.high > 0),
        e_(exponential(DoubleWord<V>{-abs(u.high), select(isOpen_, -u.low, u.low)})),
        small_(e_.value()) {}

  // x sigmoid(u)
  [[nodiscard]] OPNUM_INLINE V times(V x) const {
    V quotient = select(isOpen_, x, clampToGateRange(x) * e_.fraction) / (1 + small_);
    return select(isOpen_, quotient, e_.scale(quotient));
  }

  // sigmoid(u) + g sigmoid'(u): the activation's derivative, if g is x u'(x).
  [[nodiscard]] OPNUM_INLINE V derivative(V g) const {
    V top = select(isOpen_, fma(g + 1, small_, 1), ((g + 1) + small_) * e_.fraction);
    V quotient = top / fma(small_, small_ + 2, 1);
    return select(isOpen_, quotient, e_.scale(quotient));
  }

 private:
  typename V::Mask isOpen_;
  Exponential<V> e_;
  V small_;
};

// x tanh(softplus(x)), in which the tanh is e (e + 2) / (e (e + 2) + 2) with e = exp(x).
template <Floating V>
OPNUM_INLINE V mish(V x) {
  V near = clamp(x, -1000, 25);
  Exponential<V> power = exponential(near);
  V e = power.value();
  V ratio = power.fraction * (e + 2) / fma(e, e + 2, 2);
  return select(x > 25, x, select(x > 0, x * power.scale(ratio), power.scale(near * ratio)));
}

template <Floating V>
OPNUM_INLINE V mishDerivative(V x) {
  V near = clamp(x, -1000, 25);
  Exponential<V> power = exponential(near);
  V e = power.value();
  V bottom = fma(e, e + 2, 2);
  V slope = 4 * near * ((e + 1) / bottom);
  return select(x > 0, 1 + fma(slope, e, -2) / bottom,
                power.scale(power.fraction * (slope + (e + 2)) / bottom));
}
