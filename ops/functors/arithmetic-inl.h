// Arithmetic of two operands. The scalar, pairwise and broadcast families share these functors.

namespace simdOps::pairwise {

struct Add : Cheap {
  OPNUM_OP auto op(auto x, auto y) { return x + y; }
};

struct Subtract : Cheap {
  OPNUM_OP auto op(auto x, auto y) { return x - y; }
};

struct ReverseSubtract : Cheap {
  OPNUM_OP auto op(auto x, auto y) { return y - x; }
};

struct Multiply : Cheap {
  OPNUM_OP auto op(auto x, auto y) { return x * y; }
};

struct SquaredSubtract : Cheap {
  OPNUM_OP auto op(auto x, auto y) { return square(x - y); }
};

using SquaredReverseSubtract = SquaredSubtract;

struct Axpy : Cheap {
  template <class V>
  OPNUM_OP V op(V x, V y, const Parameters<V>& p) {
    if constexpr (Floating<V>) {
      return fma(p.values[0], x, y);
    } else {
      return p.values[0] * x + y;
    }
  }
};

struct Divide : DividingByY {
  OPNUM_OP auto op(auto x, auto y) { return x / y; }
};

using TrueDivide = Divide;

struct ReverseDivide : Dividing {
  OPNUM_OP auto op(auto x, auto y) { return y / x; }
};

struct SafeDivide : Dividing {
  OPNUM_OP auto op(auto x, auto y) { return select(y == 0, 0, x / y); }
};

using DivideNoNan = SafeDivide;

struct TruncateDiv : DividingByY {
  OPNUM_OP auto op(Floating auto x, auto y) { return trunc(x / y); }
  OPNUM_OP auto op(Integer auto x, auto y) { return x / y; }
};

struct FloorDiv : DividingByY {
  OPNUM_OP auto op(Floating auto x, auto y) { return floor(x / y); }
  OPNUM_OP auto op(Integer auto x, auto y) { return floorDivide(x, y); }
};

struct ExactFloorDiv : DividingByY {
  OPNUM_OP auto op(auto x, auto y) { return floorDivide(x, y); }
};

struct FMod : DividingByY {
  OPNUM_OP auto op(auto x, auto y) { return fmod(x, y); }
};

using TruncateMod = FMod;

struct ReverseMod : Dividing {
  OPNUM_OP auto op(auto x, auto y) { return fmod(y, x); }
};

struct FloorMod : DividingByY {
  OPNUM_OP auto op(auto x, auto y) { return floorMod(x, y); }
};

using Mod = FloorMod;

struct Remainder : Dividing {
  OPNUM_OP auto op(auto x, auto y) { return ieeeRemainder(x, y); }
};

struct CopySign : Cheap {
  OPNUM_OP auto op(auto x, auto y) { return copySign(x, y); }
};

struct NextAfter : Cheap {
  template <class V>
  OPNUM_OP V op(V x, V y, const Parameters<V>& p) {
    // Halves are computed as floats, so a step passes over the bits that they lack.
    const bool isFloat16 = p.dtype == DType::FLOAT16;
    typename V::Bits step = isFloat16 ? 1 << 13 : p.dtype == DType::BFLOAT16 ? 1 << 16 : 1;
    V leastStep = isFloat16 ? V(0x1p-24) : V::fromBits(step);
    V a = isFloat16 ? min(V(0x1p16), abs(x)) : abs(x);
    auto isFloat16Subnormal = a <= (isFloat16 ? 0x1p-14 : 0);
    V outward = select(isFloat16Subnormal, a + leastStep, V::fromBits(toBits(a) + step));
    V inward = select(isFloat16Subnormal, a - leastStep, V::fromBits(toBits(a) - step));
    V moved = select(x == 0, copySign(leastStep, y),
                     copySign(select((y > x) ^ (x < 0), outward, inward), x));
    return keepNan(x, select(x == y || isNan(y), y, moved));
  }
};

}  // namespace simdOps::pairwise
