// Whole quotients and remainders. Remainders are exact. For integers, a divisor of 0 gives 0.

struct ScalarFmod {
  template <class T>
  OPNUM_OUTLINE static T apply(T x, T y) {
    // Exact either way, but CUDA builds that of floats on an approximate division.
    return static_cast<T>(std::fmod(double{x}, double{y}));
  }
};

// Has the sign of x.
template <Floating V>
OPNUM_INLINE V fmod(V x, V y) {
  V a = abs(x);
  V b = abs(y);
  // While every whole number near it is a float, the quotient is right or one too large.
  V quotient = trunc(a / b);
  V rest = fma(-quotient, b, a);
  V result = select(rest < 0, rest + b, rest);
  auto isEasy = quotient < 1 / Format<V>::kEpsilon && b < kInfinity;
  if (OPNUM_RARELY(!all(isEasy)))
    result = V::template patchLanes<ScalarFmod>(!isEasy, result, a, b);
  return copySign(result, x);
}

template <Integer V>
OPNUM_INLINE V fmod(V x, V y) {
  return select(y == 0, 0, x - (x / y) * y);
}

// Whether a truncated quotient that leaves `rest` lies above the floored one.
template <Real V>
OPNUM_INLINE auto overshootsFloor(V rest, V y) {
  return rest != 0 && ((rest < 0) ^ (y < 0));
}

// Has the sign of y, as Python's % does.
template <Real V>
OPNUM_INLINE V floorMod(V x, V y) {
  V rest = fmod(x, y);
  V result = select(overshootsFloor(rest, y), rest + y, rest);
  if constexpr (Floating<V>) {
    return copySign(result, y);
  } else {
    return result;
  }
}

// The floor of the true quotient, not of the rounded one: 1 // 0.1 is 9.
template <Floating V>
OPNUM_INLINE V floorDivide(V x, V y) {
  V quotient = floor(x / y);
  V rest = fma(-quotient, y, x);
  auto isAbove = (rest < 0 && y > 0) || (rest > 0 && y < 0);
  return select(isAbove && abs(quotient) <= 2 / Format<V>::kEpsilon, quotient - 1, quotient);
}

template <Integer V>
OPNUM_INLINE V floorDivide(V x, V y) {
  return x / y - oneIf<V>(overshootsFloor(fmod(x, y), y));
}

// x - n y for the whole n nearest to x / y, with ties to even.
template <Floating V>
OPNUM_INLINE V ieeeRemainder(V x, V y) {
  V b = abs(y);
  V rest = fmod(abs(x), b + b);
  V once = rest - b;
  V result = select(rest + rest > b, select(once + once >= b, once - b, once), rest);
  return select(signBit(x), -result, result);
}

template <Integer V>
OPNUM_INLINE V ieeeRemainder(V x, V y) {
  V rest = fmod(x, y);
  auto near = magnitude(rest);
  auto far = magnitude(y) - near;
  auto goesOn = near > far || (near == far && ((x / y) & 1) != 0);
  return select(goesOn, select(overshootsFloor(rest, y), rest + y, rest - y), rest);
}
