// Activations whose second operand is a parameter, losses, and measures of error.

namespace simdOps::pairwise {

struct RELU : Cheap {
  OPNUM_OP auto op(auto x, auto y) { return max(y, x); }
};

struct RELU6 : Cheap {
  template <class V>
  OPNUM_OP V op(V x, V y) {
    return minimum(maximum(x, y), V(6));
  }
};

struct Step : Cheap {
  template <class V>
  OPNUM_OP V op(V x, V y) {
    return oneIf<V>(x > y);
  }
};

using RELUDerivative = Step;

struct LeakyRELU : Cheap {
  OPNUM_OP auto op(auto x, auto y) { return select(x < 0, y * x, x); }
};

struct LeakyRELUDerivative : Cheap {
  OPNUM_OP auto op(auto x, auto y) { return select(x >= 0, 1, y); }
};

struct ELU : Transcendental {
  OPNUM_OP auto op(Floating auto x, auto y) {
    return select(x >= 0, x, y * nearExpm1(clamp(x, -80, 0)));
  }

  // Only the negative side needs floats, so large integers stay exact.
  template <Integer V>
  OPNUM_OP V op(V x, V y) {
    if (all(x >= 0)) return x;
    return convert<typename V::Element>(op(Scalar<double>(x.value), Scalar<double>(y.value)).value);
  }
};

struct ELUDerivative : Transcendental {
  template <class V>
  OPNUM_OP V op(V x, V y) {
    // Halving a large y keeps its product with exp's fraction finite.
    V scale = select(abs(y) > 0x1p100, V(2), 1);
    return select(x >= 0, 1, exponential(min(V(0), x)).times(y / scale) * scale);
  }
};

struct SXELogitsSmoother : Cheap {
  OPNUM_OP auto op(auto x, auto y) { return fma(x, 1 - y, 0.5 * y); }
};

// x is the target, and y the logarithm of the prediction.
struct LogPoissonLoss : Transcendental {
  OPNUM_OP auto op(auto x, auto y) { return fma(-x, y, exp(y)); }
};

// Adds Stirling's formula for log(x!), which is 0 for x = 0.
struct LogPoissonLossFull : Composite {
  template <class V>
  OPNUM_OP V op(V x, V y) {
    V logarithm = log(x);
    V stirling =
        fma(x, logarithm - 1, fma(logarithm, 0.5, 0.91893853320467274 /* log(2 pi) / 2 */));
    return LogPoissonLoss::op(x, y) + select(x == 0, 0, stirling);
  }
};

// |x - y| / (|x| + |y|), or 0 if both are 0.
template <Floating V>
OPNUM_INLINE V relativeGap(V x, V y) {
  // Halving both keeps the sums finite.
  V scale = select(max(abs(x), abs(y)) > 2, V(0.5), 1);
  V a = x * scale;
  V b = y * scale;
  return select(x == 0 && y == 0, 0, abs(a - b) / (abs(a) + abs(b)));
}

template <Integer V>
OPNUM_INLINE Scalar<double> relativeGap(V x, V y) {
  using Wide = Scalar<double>;
  return distance(x, y).value / max(Wide(1), Wide(magnitude(x).value) + magnitude(y).value);
}

struct RelativeError : Dividing {
  OPNUM_OP auto op(Floating auto x, auto y) { return relativeGap(x, y); }

  // Truncated, it is 1 just where the signs differ.
  template <Integer V>
  OPNUM_OP V op(V x, V y) {
    return oneIf<V>(sign(x) != sign(y));
  }
};

struct BinaryRelativeError : Dividing {
  template <class V>
  OPNUM_OP V op(V x, V y, const Parameters<V>& p) {
    if constexpr (Integer<V>) {
      return oneIf<V>(relativeGap(x, y) > p.values[0].value);
    } else {
      return oneIf<V>(relativeGap(x, y) > p.values[0]);
    }
  }
};

struct BinaryMinimumAbsoluteRelativeError : Dividing {
  template <class V>
  OPNUM_OP V op(V x, V y, const Parameters<V>& p) {
    return select(compareSize(distance(x, y), p.values[1]).isBelow, 0,
                  BinaryRelativeError::op(x, y, p));
  }
};

}  // namespace simdOps::pairwise
