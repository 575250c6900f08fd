// Powers, with the special cases of C's pow.

// Turns |x|^y into x^y.
template <Floating V>
OPNUM_INLINE V withPowSpecialCases(V power, V x, V y) {
  auto isWhole = trunc(y) == y;
  auto isOdd = isWhole && trunc(y * 0.5) != y * 0.5;
  V unit = select(y == 0 || x == 1 || (x == -1 && isWhole), 1, power);
  return select(x < 0 && x > -kInfinity && !isWhole, kNan,
                select(signBit(x) && isOdd, -unit, unit));
}

// Within 1 ULP, and exact where the result is a float.
template <Floating V>
OPNUM_INLINE V pow(V x, V y) {
  auto isSquare = y == 2;
  auto isRoot = y == 0.5 && x > 0;
  const bool hasShortcuts = any(isSquare || isRoot);
  if (hasShortcuts && all(isSquare)) return x * x;
  if (hasShortcuts && all(isRoot)) return sqrt(x);

  DoubleWord<V> exponent = preciseLog(abs(x)) * y;
  V power = preciseExponential(exponent).value();
  if (OPNUM_RARELY(!all(x > 0 && !isNan(power)))) power = withPowSpecialCases(power, x, y);
  if (OPNUM_RARELY(hasShortcuts)) power = select(isSquare, x * x, select(isRoot, sqrt(x), power));
  return power;
}

// Wraps. A negative power is truncated, so it is 0 unless x is 1 or -1.
template <Integer V>
OPNUM_INLINE V pow(V x, V y) {
  if (any(y < 0)) return select(magnitude(x) == 1, select((y & 1) != 0, x, 1), 0);
  V power = 1;
  for (; any(y != 0); y = y >> 1) {
    power = power * select((y & 1) != 0, x, 1);
    x = x * x;
  }
  return power;
}

template <Floating V>
OPNUM_OUTLINE V outlinedPow(V x, V y) {
  return pow(x, y);
}

// y x^(y - 1)
template <Floating V>
OPNUM_INLINE V powDerivative(V x, V y) {
  DoubleWord<V> exponent = exactSum(y, V(-1));
  V power = outlinedPow(x, exponent.high);
  V result = y * power;
  auto isUsual = isFinite(x) && x != 0 && isFinite(y);
  // The power can leave the normal range although its product with y does not.
  auto isFar = isUsual && (abs(power) < Format<V>::kSmallestNormal || isInf(power));
  if (OPNUM_RARELY(any(isFar))) {
    V root = outlinedPow(abs(x), exponent.high * 0.5);
    result = select(isFar, y * copySign(root, power) * root, result);
  }
  auto isInexact = isUsual && exponent.low != 0;
  if (any(isInexact)) {
    // Only the sign of this factor can matter to a result of 0 or infinity.
    V factor = clamp(outlinedPow(x, exponent.low), -2, 2);
    result = select(isInexact, result * factor, result);
  }
  // At -0 and -infinity, only the parity of the true y - 1 decides the sign.
  auto lostParity = !isUsual && isFinite(y) && exponent.low != 0;
  result =
      select(lostParity, y * copySign(power, select(abs(y) > 2 && trunc(y) == y, x, 1)), result);
  return select(y == 0, 0, result);
}

template <Integer V>
OPNUM_INLINE V powDerivative(V x, V y) {
  // For y < 0 this is y / x^(1 - y), which truncates to 0 unless x is 1 or -1.
  return y * pow(x, select(y < 0, (y & 1) - 1 - 2, y - 1));
}
