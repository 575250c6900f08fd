// Elementary and special functions, and their derivatives.

namespace simdOps::transform {

struct Exp : Transcendental {
  OPNUM_OP auto op(auto x) { return exp(x); }
};

struct Expm1 : Transcendental {
  OPNUM_OP auto op(auto x) { return expm1(x); }
};

struct Log : Transcendental {
  OPNUM_OP auto op(auto x) { return log(x); }
};

struct Log1p : Transcendental {
  OPNUM_OP auto op(auto x) { return log1p(x); }
};

struct Log2 : Transcendental {
  OPNUM_OP auto op(auto x) { return log2(x); }
};

struct Log10 : Transcendental {
  OPNUM_OP auto op(auto x) { return log10(x); }
};

struct Sin : Transcendental {
  OPNUM_OP auto op(auto x) { return sin(x); }
};

struct Cosine : Transcendental {
  OPNUM_OP auto op(auto x) { return cos(x); }
};

struct Tan : Transcendental {
  OPNUM_OP auto op(auto x) { return tan(x); }
};

struct ASin : Transcendental {
  OPNUM_OP auto op(auto x) { return asin(x); }
};

struct ACos : Transcendental {
  OPNUM_OP auto op(auto x) { return acos(x); }
};

struct ATan : Transcendental {
  OPNUM_OP auto op(auto x) { return atan(x); }
};

struct Sinh : Transcendental {
  OPNUM_OP auto op(auto x) { return sinh(x); }
};

struct Cosh : Transcendental {
  OPNUM_OP auto op(auto x) { return cosh(x); }
};

struct Tanh : Transcendental {
  OPNUM_OP auto op(auto x) { return tanh(x); }
};

struct ASinh : Composite {
  OPNUM_OP auto op(auto x) { return asinh(x); }
};

struct ACosh : Composite {
  OPNUM_OP auto op(auto x) { return acosh(x); }
};

struct ATanh : Composite {
  OPNUM_OP auto op(auto x) { return atanh(x); }
};

struct Erf : Composite {
  OPNUM_OP auto op(auto x) { return erf(x); }
};

struct Erfc : Composite {
  OPNUM_OP auto op(auto x) { return erfc(x); }
};

struct LGamma : Composite {
  OPNUM_OP auto op(auto x) { return lgamma(x); }
};

struct Digamma : Composite {
  OPNUM_OP auto op(auto x) { return digamma(x); }
};

using SinhDerivative = Cosh;

struct TanDerivative : Transcendental {
  OPNUM_OP auto op(auto x) { return 1 / square(sinCos(x).cos); }
};

struct TanhDerivative : Transcendental {
  template <class V>
  OPNUM_OP V op(V x) {
    return timesSigmoidSlope(V(4), x + x);
  }
};

struct ASinhDerivative : Dividing {
  OPNUM_OP auto op(auto x) { return select(abs(x) > 0x1p28, 1 / abs(x), 1 / sqrt(fma(x, x, 1))); }
};

struct ACoshDerivative : Dividing {
  OPNUM_OP auto op(auto x) { return 1 / select(x > 0x1p28, x, sqrt(x - 1) * sqrt(x + 1)); }
};

struct CubeDerivative : Cheap {
  OPNUM_OP auto op(auto x) { return 3 * x * x; }
};

}  // namespace simdOps::transform

namespace simdOps::pairwise {

struct Pow : Composite {
  OPNUM_OP auto op(auto x, auto y) { return pow(x, y); }
};

struct ReversePow : Composite {
  OPNUM_OP auto op(auto x, auto y) { return pow(y, x); }
};

struct PowDerivative : Composite {
  OPNUM_OP auto op(auto x, auto y) { return powDerivative(x, y); }
};

struct LogX : Composite {
  OPNUM_OP auto op(auto x, auto y) { return logBase(x, y); }
};

// x is the abscissa, the reverse of C's order.
struct Atan2 : Transcendental {
  OPNUM_OP auto op(auto x, auto y) { return atan2(y, x); }
};

struct ArcTan2 : Transcendental {
  OPNUM_OP auto op(auto x, auto y) { return atan2(x, y); }
};

struct Hypot : Dividing {
  OPNUM_OP auto op(auto x, auto y) { return hypot(x, y); }
};

struct LogAddExp : Composite {
  OPNUM_OP auto op(auto x, auto y) {
    auto gap = exactSum(minimum(x, y), -maximum(x, y));
    return maximum(x, y) + log1p(select(x == y, 1, exponential(gap).value()));
  }
};

struct IGamma : Iterative {
  OPNUM_OP auto op(auto a, auto x) { return incompleteGamma(a, x).lower; }
};

struct IGammac : Iterative {
  OPNUM_OP auto op(auto a, auto x) { return incompleteGamma(a, x).upper; }
};

}  // namespace simdOps::pairwise

namespace simdOps::ternary {

struct Betainc : Iterative {
  OPNUM_OP auto op(auto a, auto b, auto x) { return incompleteBeta(a, b, x); }
};

}  // namespace simdOps::ternary
