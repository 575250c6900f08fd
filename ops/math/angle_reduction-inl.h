// An angle as a whole number of quarter turns and a rest.

// angle - turns * pi, for few enough turns. The first step is exact.
template <Floating V>
OPNUM_INLINE V subtractHalfTurns(V angle, V turns) {
  V first = fma(turns, -kPi, angle);
  V second = fma(turns, byPrecision<V>(0x1.777a5cp-24, -0x1.1a62633145c07p-53), first);
  return fma(turns, byPrecision<V>(0x1.ee59dap-49, 0x1.f1976b7ed8fbcp-109), second);
}

// Beyond this, subtractHalfTurns has too few bits of pi.
template <Floating V>
OPNUM_INLINE V nearAngleLimit() {
  return byPrecision<V>(0x1p16, 0x1p30);
}

// Payne and Hanek's reduction of a finite angle above 1. Only some 190 bits of 2 / pi matter to
// angle * 2 / pi modulo 4: earlier ones give multiples of 4, later ones too little.
struct FarAngle {
  double rest;
  int quarters;

  OPNUM_INLINE explicit FarAngle(double angle) {
    auto bits = bitCast<uint64_t>(angle);
    const uint64_t whole = (bits & ((uint64_t{1} << 52) - 1)) | (uint64_t{1} << 52);
    const int first = static_cast<int>(bits >> 52) - 1075 - 2 + 64;
    // The angle in turns, modulo 1, as 128 bits.
    const uint64_t second = bitsOfTwoOverPi(first + 64);
    const uint64_t low = (whole * second) + highWordOfProduct(whole, bitsOfTwoOverPi(first + 128));
    const uint64_t high = (whole * bitsOfTwoOverPi(first)) + highWordOfProduct(whole, second) +
                          (low < whole * second ? 1 : 0);
    quarters = static_cast<int>((high + (uint64_t{1} << 61)) >> 62);

    // The signed fraction of a quarter turn, in pieces of 48, 48 and 32 bits that doubles hold
    // exactly.
    auto top = static_cast<double>(static_cast<int64_t>(high << 2) >> 16);
    auto middle = static_cast<double>(((high << 34) | (low >> 30)) << 16 >> 16);
    auto bottom = static_cast<double>(static_cast<uint32_t>(low << 2));
    using V = Scalar<double>;
    DoubleWord<V> sum = exactSum(V(top * 0x1p-48), V(middle * 0x1p-96));
    sum.low = sum.low + bottom * 0x1p-128;
    rest = rounded(sum * DoubleWord<V>{kPi / 2, 0x1.1a62633145c07p-54}).value;
  }

 private:
  // 64 bits from `position` on, where the binary point is at 64.
  OPNUM_INLINE static uint64_t bitsOfTwoOverPi(int position) {
    static constexpr uint64_t kWords[] = {0,
                                          0xA2F9836E4E441529,
                                          0xFC2757D1F534DDC0,
                                          0xDB6295993C439041,
                                          0xFE5163ABDEBBC561,
                                          0xB7246E3A424DD2E0,
                                          0x06492EEA09D1921C,
                                          0xFE1DEB1CB129A73E,
                                          0xE88235F52EBB4484,
                                          0xE99C7026B45F7E41,
                                          0x3991D639835339F4,
                                          0x9C845F8BBDF9283B,
                                          0x1FF897FFDE05980F,
                                          0xEF2F118B5A0A6D1F,
                                          0x6D367ECF27CB09B7,
                                          0x4F463F669E5FEA2D,
                                          0x7527BAC7EBE5F17B,
                                          0x3D0739F78A5292EA,
                                          0x6BFB5FB11F8D5D08,
                                          0x56033046FC7B6BAB};
    const int word = position / 64;
    const int shift = position % 64;
    return (kWords[word] << shift) | (kWords[word + 1] >> 1 >> (63 - shift));
  }
};

struct FarAngleRest {
  OPNUM_OUTLINE static double apply(double angle, double /*unused*/) {
    return FarAngle(angle).rest;
  }
};

struct FarAngleQuarters {
  OPNUM_OUTLINE static double apply(double angle, double /*unused*/) {
    return FarAngle(angle).quarters;
  }
};

// Of an angle that is not negative. An infinite one leaves a NaN. One that is known to be within
// nearAngleLimit needs no code in float64, which some devices lack.
template <Floating V, bool kIsNear>
struct ReducedAngle {
  V rest;      // between -pi/4 and pi/4, or barely outside
  V quarters;  // plus kRounder, so that the low bits count them

  OPNUM_INLINE explicit ReducedAngle(V angle) {
    constexpr double kRounder = Format<V>::kRounder;
    quarters = fma(angle, 2 / kPi, kRounder);
    rest = subtractHalfTurns(angle, (quarters - kRounder) * 0.5);
    if constexpr (!kIsNear) mendFarLanes(angle);
  }

 private:
  OPNUM_INLINE void mendFarLanes(V angle) {
    auto isFar = angle > nearAngleLimit<V>() && angle < kInfinity;
    if (OPNUM_RARELY(any(isFar))) {
      rest = V::template patchLanes<FarAngleRest>(isFar, rest, angle, angle);
      V count = V::template patchLanes<FarAngleQuarters>(isFar, 0, angle, angle);
      quarters = select(isFar, count + Format<V>::kRounder, quarters);
    }
  }
};
