// Ops whose result is bool.

namespace simdOps::transform {

struct IsInf : Cheap {
  OPNUM_OP auto op(auto x) { return isInf(x); }
};

struct IsNan : Cheap {
  OPNUM_OP auto op(auto x) { return isNan(x); }
};

struct IsFinite : Cheap {
  OPNUM_OP auto op(auto x) { return isFinite(x); }
};

struct IsInfOrNan : Cheap {
  OPNUM_OP auto op(auto x) { return !isFinite(x); }
};

struct IsPositive : Cheap {
  OPNUM_OP auto op(auto x) { return x > 0; }
};

struct IsNegative : Cheap {
  OPNUM_OP auto op(auto x) { return x < 0; }
};

struct SignBit : Cheap {
  OPNUM_OP auto op(auto x) { return signBit(x); }
};

struct Not : Cheap {
  OPNUM_OP auto op(auto x) { return x == 0; }
};

struct MatchConditionBool : Cheap {
  template <class V>
  OPNUM_OP auto op(V x, const Parameters<V>& p) {
    return matches(x, p.values[0], p.values[1], p.condition);
  }
};

}  // namespace simdOps::transform

namespace simdOps::pairwise {

struct EqualTo : Cheap {
  OPNUM_OP auto op(auto x, auto y) { return x == y; }
};

struct NotEqualTo : Cheap {
  OPNUM_OP auto op(auto x, auto y) { return x != y; }
};

struct LessThan : Cheap {
  OPNUM_OP auto op(auto x, auto y) { return x < y; }
};

struct LessThanOrEqual : Cheap {
  OPNUM_OP auto op(auto x, auto y) { return x <= y; }
};

struct GreaterThan : Cheap {
  OPNUM_OP auto op(auto x, auto y) { return x > y; }
};

struct GreaterThanOrEqual : Cheap {
  OPNUM_OP auto op(auto x, auto y) { return x >= y; }
};

using Not = NotEqualTo;

struct Epsilon : Cheap {
  OPNUM_OP auto op(Floating auto x, auto y) { return abs(x - y) <= 1e-12; }
  OPNUM_OP auto op(Integer auto x, auto y) { return x == y; }
};

struct MatchCondition : Cheap {
  template <class V>
  OPNUM_OP auto op(V x, V y, const Parameters<V>& p) {
    return matches(x, y, p.values[1], p.condition);
  }
};

// The parameter is the value that counts as false.
struct And : Cheap {
  template <class V>
  OPNUM_OP auto op(V x, V y, const Parameters<V>& p) {
    return (x != p.values[0]) && (y != p.values[0]);
  }
};

struct Or : Cheap {
  template <class V>
  OPNUM_OP auto op(V x, V y, const Parameters<V>& p) {
    return (x != p.values[0]) || (y != p.values[0]);
  }
};

struct Xor : Cheap {
  template <class V>
  OPNUM_OP auto op(V x, V y, const Parameters<V>& p) {
    return (x != p.values[0]) ^ (y != p.values[0]);
  }
};

}  // namespace simdOps::pairwise
