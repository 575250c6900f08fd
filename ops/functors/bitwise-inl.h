// Ops on the bits of integers. A shift by a negative count, or by the width or more, moves
// every bit out. A rotation takes its count modulo the width.

namespace simdOps::transform {

struct Invert : Cheap {
  template <class V>
  OPNUM_OP V op(V x, const Parameters<V>& p) {
    return x ^ (p.dtype == DType::BOOL ? 1 : -1);
  }
};

}  // namespace simdOps::transform

namespace simdOps::pairwise {

template <Integer V>
inline constexpr int kWidth = 8 * sizeof(typename V::Element);

template <Integer V>
OPNUM_INLINE int moduloWidth(V count) {
  return static_cast<int>((count & (kWidth<V> - 1)).value);
}

struct IntAnd : Cheap {
  OPNUM_OP auto op(auto x, auto y) { return x & y; }
};

struct IntOr : Cheap {
  OPNUM_OP auto op(auto x, auto y) { return x | y; }
};

struct IntXor : Cheap {
  OPNUM_OP auto op(auto x, auto y) { return x ^ y; }
};

// ND4J's "logical" ops are bitwise. Floats reach them truncated to int64.
using LogicalAnd = IntAnd;
using LogicalOr = IntOr;
using LogicalXor = IntXor;

struct LogicalNot : Cheap {
  template <class V>
  OPNUM_OP V op(V x, V y) {
    return oneIf<V>(x == 0 || y == 0);
  }
};

struct ShiftLeft : Cheap {
  template <class V>
  OPNUM_OP V op(V x, V y) {
    return select(toBits(y) < kWidth<V>, x << moduloWidth(y), 0);
  }
};

struct ShiftRight : Cheap {
  template <class V>
  OPNUM_OP V op(V x, V y) {
    return select(toBits(y) < kWidth<V>, x >> moduloWidth(y), -oneIf<V>(x < 0));
  }
};

struct CyclicShiftLeft : Cheap {
  template <class V>
  OPNUM_OP V op(V x, V y) {
    return V::fromBits((toBits(x) << moduloWidth(y)) | (toBits(x) >> moduloWidth(-y)));
  }
};

struct CyclicShiftRight : Cheap {
  OPNUM_OP auto op(auto x, auto y) { return CyclicShiftLeft::op(x, -y); }
};

}  // namespace simdOps::pairwise
