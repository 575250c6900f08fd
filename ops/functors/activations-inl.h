// Activations of one operand, each followed by its derivative.

namespace simdOps::transform {

struct Sigmoid : Transcendental {
  OPNUM_OP auto op(auto x) { return sigmoid(x); }
};

struct SigmoidDerivative : Transcendental {
  template <class V>
  OPNUM_OP V op(V x) {
    return timesSigmoidSlope(V(1), x);
  }
};

// The slope of the sigmoid, given its value.
using SpecialDerivative = TimesOneMinus;

struct LogSigmoid : Composite {
  OPNUM_OP auto op(auto x) { return -softplus(-x); }
};

struct LogSigmoidDerivative : Transcendental {
  OPNUM_OP auto op(auto x) { return sigmoid(-x); }
};

struct SoftPlus : Composite {
  OPNUM_OP auto op(auto x) { return softplus(x); }
};

struct HardSigmoid : Cheap {
  OPNUM_OP auto op(auto x) { return clamp((x + 2.5) * 0.2, 0, 1); }
};

struct HardSigmoidDerivative : Cheap {
  template <class V>
  OPNUM_OP V op(V x) {
    return keepNan(x, select(abs(x) > 2.5, 0, V(0.2)));
  }
};

// x relu6(x + 3) / 6
struct HardSwish : Cheap {
  template <class V>
  OPNUM_OP V op(V x) {
    V near = max(V(-3), x);
    return near * (min(V(6), near + 3) * (1.0 / 6));
  }
};

struct HardTanh : Cheap {
  OPNUM_OP auto op(auto x) { return clamp(x, -1, 1); }
};

struct HardTanhDerivative : Cheap {
  template <class V>
  OPNUM_OP V op(V x) {
    return keepNan(x, oneIf<V>(abs(x) <= 1));
  }
};

struct ScaledTanh : Transcendental {
  template <class V>
  OPNUM_OP V op(V x, const Parameters<V>& p) {
    return p.values[0] * tanh(p.values[1] * x);
  }
};

struct RectifiedTanh : Transcendental {
  template <class V>
  OPNUM_OP V op(V x) {
    return max(V(0), tanh(x));
  }
};

struct RectifiedTanhDerivative : Transcendental {
  OPNUM_OP auto op(auto x) { return select(x <= 0, 0, TanhDerivative::op(x)); }
};

// 1.7159 sign(x) w / (1 + w), with w = d + d^2 + 1.41645 d^4 and d = 2 |x| / 3.
struct RationalTanh : Dividing {
  static constexpr double kQuartic = 1.41645 * 16 / 81;

  template <class V>
  OPNUM_OP V op(V x) {
    V a = min(byPrecision<V>(1e3, 1e5), abs(x));
    V w = a * horner(a, 2.0 / 3, 4.0 / 9, 0, kQuartic);
    return copySign(1.7159 * (w / (1 + w)), x);
  }
};

// Both polynomials are made monic, and their leading terms rounded once: the denominator's error
// counts twice.
struct RationalTanhDerivative : Dividing {
  template <class V>
  OPNUM_OP V op(V x) {
    constexpr double kScale = 1 / RationalTanh::kQuartic;
    V a = min(byPrecision<V>(4e9, 1e70), abs(x));
    DoubleWord<V> z = exactProduct(a, a);
    V top = fma(z.high, a, fma(z.low + 2 * kScale / 9, a, kScale / 6));
    V rest = fma(z.high, fma(z.low, 2, 4 * kScale / 9), fma(a, 2 * kScale / 3, kScale));
    V bottom = fma(z.high, z.high, rest);
    return top / bottom * (1.7159 * 4 * kScale) / bottom;
  }
};

struct SoftSign : Dividing {
  template <class V>
  OPNUM_OP V op(V x) {
    V a = min(V(0x1p60), abs(x));
    return copySign(a / (1 + a), x);
  }
};

struct SoftSignDerivative : Dividing {
  OPNUM_OP auto op(auto x) { return 1 / (1 + abs(x)) / (1 + abs(x)); }
};

struct SELU : Transcendental {
  static constexpr double kScale = 1.0507009873554805;
  static constexpr double kFloor = kScale * 1.6732632423543772;

  OPNUM_OP auto op(auto x) {
    return select(x > 0, kScale * x, copySign(kFloor * nearExpm1(clamp(x, -80, 0)), x));
  }
};

struct SELUDerivative : Transcendental {
  template <class V>
  OPNUM_OP V op(V x) {
    return select(x > 0, SELU::kScale, exponential(min(V(0), x)).times(SELU::kFloor));
  }
};

struct Swish : Transcendental {
  template <class V>
  OPNUM_OP V op(V x) {
    return Gate<V>({x, 0}).times(x);
  }
};

struct SwishDerivative : Transcendental {
  template <class V>
  OPNUM_OP V op(V x) {
    return Gate<V>({x, 0}).derivative(clampToGateRange(x));
  }
};

struct ErfGELU : Transcendental {
  OPNUM_OP auto op(auto x) { return gelu(x); }
};

// x sigmoid(1.702 x)
struct GELU : Transcendental {
  template <class V>
  OPNUM_OP DoubleWord<V> argument(V x) {
    return DoubleWord<V>::constant(1.702, 0x1.89374bc6a7efap-55) * clampToGateRange(x);
  }

  template <class V>
  OPNUM_OP V op(V x) {
    return Gate<V>(argument(x)).times(x);
  }
};

struct GELUDerivative : Transcendental {
  template <class V>
  OPNUM_OP V op(V x) {
    DoubleWord<V> u = GELU::argument(x);
    return Gate<V>(u).derivative(u.high);
  }
};

// linear x + cubic x^3
template <class V>
OPNUM_INLINE DoubleWord<V> oddCubic(V x, DoubleWord<V> linear, DoubleWord<V> cubic) {
  return (linear + cubic * exactProduct(x, x)) * x;
}

// x (1 + tanh(v)) / 2 = x sigmoid(2 v), with ND4J's v = sqrt(2 / pi) (x + (0.044715 x)^3).
struct PreciseGELU : Composite {
  template <class V>
  OPNUM_OP V op(V x) {
    auto linear = DoubleWord<V>::constant(0x1.9884533d43651p+0, -0x1.cbc0d30ebfd15p-54);
    auto cubic = DoubleWord<V>::constant(0x1.2b32dc9c2c4aap-13, -0x1.702ad10e79515p-67);
    return Gate<V>(oddCubic(clampToGateRange(x), linear, cubic)).times(x);
  }
};

// ND4J's own formula: (1 + tanh(v)) / 2 + (0.398942 x + (0.0535161 x)^3) / cosh(v)^2, with
// v = 0.797885 x + (0.0356774 x)^3.
struct PreciseGELUDerivative : Composite {
  template <class V>
  OPNUM_OP V op(V x) {
    auto linear = DoubleWord<V>::constant(0x1.988461f9f01b8p+0, 0x1.9b90ea9e6eeb7p-54);
    auto cubic = DoubleWord<V>::constant(0x1.7cf38a4a0e714p-14, -0x1.3a198fb107580p-68);
    V near = clampToGateRange(x);
    V g = near * horner(near * near, 4 * 0.398942, 4 * 0.0535161 * 0.0535161 * 0.0535161);
    return Gate<V>(oddCubic(near, linear, cubic)).derivative(g);
  }
};

struct Mish : Composite {
  OPNUM_OP auto op(auto x) { return mish(x); }
};

struct MishDerivative : Composite {
  OPNUM_OP auto op(auto x) { return mishDerivative(x); }
};

}  // namespace simdOps::transform
