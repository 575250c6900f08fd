// Ops that choose among their operands and parameters.

namespace simdOps::transform {

struct ClipByValue : Cheap {
  template <class V>
  OPNUM_OP V op(V x, const Parameters<V>& p) {
    return select(x > p.values[1], p.values[1], max(p.values[0], x));
  }
};

struct CompareAndSetTransform : Cheap {
  template <class V>
  OPNUM_OP V op(V x, const Parameters<V>& p) {
    return select(matches(x, p.values[0], p.values[2], p.condition), p.values[1], x);
  }
};

struct Stabilize : Dividing {
  template <class V>
  OPNUM_OP V op(V x, const Parameters<V>& p) {
    constexpr double kCutoff = 3.79297773665;
    V k = p.values[0];
    return select(abs(x * k) > kCutoff, copySign(V(kCutoff), x * k) / k, x);
  }
};

// The smallest normal float16, whatever the dtype.
struct StabilizeFP16 : Cheap {
  OPNUM_OP auto op(auto x) { return select(x <= 0, 0x1p-14, x); }
};

// Not a clamp: ND4J maps values outside the range by these formulas.
struct SetRange : Transcendental {
  template <class V>
  OPNUM_OP V op(V x, const Parameters<V>& p) {
    V low = p.values[0];
    V high = p.values[1];
    V outside = all(low == 0 && high == 1) ? floor(sigmoid(x)) : floor(x * (high - low)) + low;
    return select(x >= low && x <= high, x, outside);
  }
};

}  // namespace simdOps::transform

namespace simdOps::pairwise {

struct CopyPws : Cheap {
  OPNUM_OP auto op(auto /*x*/, auto y) { return y; }
};

using Copy2 = CopyPws;

struct MaxPairwise : Cheap {
  OPNUM_OP auto op(auto x, auto y) { return maximum(x, y); }
};

struct MinPairwise : Cheap {
  OPNUM_OP auto op(auto x, auto y) { return minimum(x, y); }
};

struct AMaxPairwise : Cheap {
  OPNUM_OP auto op(auto x, auto y) { return select(magnitude(x) > magnitude(y) || isNan(x), x, y); }
};

struct AMinPairwise : Cheap {
  OPNUM_OP auto op(auto x, auto y) { return select(magnitude(x) < magnitude(y) || isNan(x), x, y); }
};

struct ReplaceNans : Cheap {
  OPNUM_OP auto op(auto x, auto y) { return select(isNan(x), y, x); }
};

struct LstmClip : Cheap {
  template <class V>
  OPNUM_OP V op(V x, V y) {
    if constexpr (std::is_unsigned_v<typename V::Element>) {
      return min(y, x);
    } else {
      return select(x > y, y, max(-y, x));
    }
  }
};

struct CompareAndSet : Cheap {
  template <class V>
  OPNUM_OP V op(V x, V y, const Parameters<V>& p) {
    return select(matches(y, p.values[0], p.values[2], p.condition), y, x);
  }
};

struct CompareAndReplace : Cheap {
  template <class V>
  OPNUM_OP V op(V x, V y, const Parameters<V>& p) {
    return select(matches(x, p.values[0], p.values[2], p.condition), y, x);
  }
};

}  // namespace simdOps::pairwise

namespace simdOps::ternary {

struct Where : Cheap {
  OPNUM_OP auto op(auto condition, auto yes, auto no) { return select(condition != 0, yes, no); }
};

struct Clip : Cheap {
  OPNUM_OP auto op(auto x, auto low, auto high) { return minimum(maximum(x, low), high); }
};

}  // namespace simdOps::ternary
