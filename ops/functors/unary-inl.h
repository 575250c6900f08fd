// Arithmetic and rounding of one operand.

namespace simdOps::transform {

struct Identity : Cheap {
  OPNUM_OP auto op(auto x) { return x; }
};

using Copy = Identity;

struct Ones : Cheap {
  template <class V>
  OPNUM_OP V op(V /*x*/) {
    return 1;
  }
};

struct Abs : Cheap {
  OPNUM_OP auto op(auto x) { return abs(x); }
};

struct Sign : Cheap {
  OPNUM_OP auto op(auto x) { return sign(x); }
};

struct Neg : Cheap {
  OPNUM_OP auto op(auto x) { return -x; }
};

struct OneMinus : Cheap {
  OPNUM_OP auto op(auto x) { return 1 - x; }
};

struct TimesOneMinus : Cheap {
  OPNUM_OP auto op(auto x) { return x * (1 - x); }
};

struct Square : Cheap {
  OPNUM_OP auto op(auto x) { return x * x; }
};

struct Cube : Cheap {
  OPNUM_OP auto op(auto x) { return x * x * x; }
};

struct Reciprocal : Dividing {
  OPNUM_OP auto op(auto x) { return 1 / x; }
};

struct Sqrt : Dividing {
  OPNUM_OP auto op(auto x) { return sqrt(x); }
};

struct RSqrt : Dividing {
  OPNUM_OP auto op(auto x) { return 1 / sqrt(x); }
};

struct Affine : Cheap {
  template <class V>
  OPNUM_OP V op(V x, const Parameters<V>& p) {
    return fma(p.values[0], x, p.values[1]);
  }
};

struct Round : Cheap {
  OPNUM_OP auto op(Floating auto x) { return roundAway(x); }
  OPNUM_OP auto op(Integer auto x) { return x; }
};

struct RoundEven : Cheap {
  OPNUM_OP auto op(Floating auto x) { return rint(x); }
  OPNUM_OP auto op(Integer auto x) { return x; }
  template <class V>
  OPNUM_OP auto op(Complex<V> z) {
    return Complex<V>(rint(z.re), rint(z.im));
  }
};

using Rint = RoundEven;

struct Ceiling : Cheap {
  OPNUM_OP auto op(Floating auto x) { return ceil(x); }
  OPNUM_OP auto op(Integer auto x) { return x; }
};

struct Floor : Cheap {
  OPNUM_OP auto op(Floating auto x) { return floor(x); }
  OPNUM_OP auto op(Integer auto x) { return x; }
};

struct Trunc : Cheap {
  OPNUM_OP auto op(Floating auto x) { return trunc(x); }
  OPNUM_OP auto op(Integer auto x) { return x; }
};

struct Conjugate : Cheap {
  OPNUM_OP auto op(Real auto x) { return x; }
  template <class V>
  OPNUM_OP auto op(Complex<V> z) {
    return Complex<V>(z.re, -z.im);
  }
};

struct RealPart : Cheap {
  OPNUM_OP auto op(Real auto x) { return x; }
  template <class V>
  OPNUM_OP auto op(Complex<V> z) {
    return z.re;
  }
};

struct ImaginaryPart : Cheap {
  template <Real V>
  OPNUM_OP V op(V /*x*/) {
    return 0;
  }
  template <class V>
  OPNUM_OP auto op(Complex<V> z) {
    return z.im;
  }
};

}  // namespace simdOps::transform
