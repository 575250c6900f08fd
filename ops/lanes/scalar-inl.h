// The lane vocabulary, for one lane. This is the plain version that every wider one must equal, bit
// for bit, and the one that CUDA threads use. Unlike a built-in number, a Scalar keeps its type
// when it meets a literal, and its integer arithmetic wraps and never traps.

struct ScalarMask {
  bool isSet;

  OPNUM_INLINE friend ScalarMask operator!(ScalarMask a) { return {!a.isSet}; }
  OPNUM_INLINE friend ScalarMask operator&&(ScalarMask a, ScalarMask b) {
    return {static_cast<bool>(a.isSet & b.isSet)};
  }
  OPNUM_INLINE friend ScalarMask operator||(ScalarMask a, ScalarMask b) {
    return {static_cast<bool>(a.isSet | b.isSet)};
  }
  OPNUM_INLINE friend ScalarMask operator^(ScalarMask a, ScalarMask b) {
    return {a.isSet != b.isSet};
  }
  OPNUM_INLINE friend bool any(ScalarMask a) { return a.isSet; }
  OPNUM_INLINE friend bool all(ScalarMask a) { return a.isSet; }
};

template <class T>
struct Scalar {
  using Element = T;
  using Mask = ScalarMask;
  using Bits = Scalar<BitsOf<T>>;

  T value;

  Scalar() = default;

  template <class Number>
    requires std::is_arithmetic_v<Number>
  OPNUM_INLINE Scalar(Number number) : value(static_cast<T>(number)) {}

  OPNUM_INLINE friend Scalar operator+(Scalar a, Scalar b) { return a.wrapping() + b.wrapping(); }
  OPNUM_INLINE friend Scalar operator-(Scalar a, Scalar b) { return a.wrapping() - b.wrapping(); }
  OPNUM_INLINE friend Scalar operator*(Scalar a, Scalar b) { return a.wrapping() * b.wrapping(); }
  OPNUM_INLINE friend Scalar operator-(Scalar a) { return -a.wrapping(); }

  // An integer quotient is truncated. It is 0 for a divisor of 0, and wraps for MIN / -1.
  OPNUM_INLINE friend Scalar operator/(Scalar a, Scalar b) {
    if constexpr (std::is_floating_point_v<T>) {
      return a.value / b.value;
    } else {
      const Mask isZero = b == 0;
      const Mask isMinusOne = Mask{std::is_signed_v<T>} && b == -1;
      const Scalar quotient = divideSafe(a.value, select(isZero || isMinusOne, 1, b).value);
      return select(isZero, 0, select(isMinusOne, -a, quotient));
    }
  }

  OPNUM_INLINE friend Mask operator==(Scalar a, Scalar b) { return Mask{a.value == b.value}; }
  OPNUM_INLINE friend Mask operator!=(Scalar a, Scalar b) { return Mask{a.value != b.value}; }
  OPNUM_INLINE friend Mask operator<(Scalar a, Scalar b) { return Mask{a.value < b.value}; }
  OPNUM_INLINE friend Mask operator<=(Scalar a, Scalar b) { return Mask{a.value <= b.value}; }
  OPNUM_INLINE friend Mask operator>(Scalar a, Scalar b) { return Mask{a.value > b.value}; }
  OPNUM_INLINE friend Mask operator>=(Scalar a, Scalar b) { return Mask{a.value >= b.value}; }

  OPNUM_INLINE friend Scalar select(Mask m, Scalar yes, Scalar no) {
    const T ifSet = yes.value;
    const T ifClear = no.value;
    return m.isSet ? ifSet : ifClear;
  }

  // Both give b for a tie or a NaN, so min(limit, x) keeps a NaN x.
  OPNUM_INLINE friend Scalar min(Scalar a, Scalar b) { return select(a < b, a, b); }
  OPNUM_INLINE friend Scalar max(Scalar a, Scalar b) { return select(a > b, a, b); }

  // For integers only.
  OPNUM_INLINE friend Scalar operator&(Scalar a, Scalar b) { return a.value & b.value; }
  OPNUM_INLINE friend Scalar operator|(Scalar a, Scalar b) { return a.value | b.value; }
  OPNUM_INLINE friend Scalar operator^(Scalar a, Scalar b) { return a.value ^ b.value; }
  OPNUM_INLINE friend Scalar operator<<(Scalar a, int count) { return a.wrapping() << count; }
  OPNUM_INLINE friend Scalar operator>>(Scalar a, int count) { return a.value >> count; }

  // The product of the low 32 bits of each, in as many bits as a lane has.
  OPNUM_INLINE friend Scalar multiplyWords(Scalar a, Scalar b) {
    return (a & 0xFFFFFFFF) * (b & 0xFFFFFFFF);
  }

  // For floats only. Each is correctly rounded, so it is the same on every device.
  OPNUM_INLINE friend Scalar fma(Scalar a, Scalar b, Scalar c) {
    return std::fma(a.value, b.value, c.value);
  }
  OPNUM_INLINE friend Scalar sqrt(Scalar a) { return std::sqrt(a.value); }
  OPNUM_INLINE friend Scalar floor(Scalar a) { return std::floor(a.value); }
  OPNUM_INLINE friend Scalar ceil(Scalar a) { return std::ceil(a.value); }
  OPNUM_INLINE friend Scalar trunc(Scalar a) { return std::trunc(a.value); }
  OPNUM_INLINE friend Scalar rint(Scalar a) { return std::rint(a.value); }
  OPNUM_INLINE friend Scalar copySign(Scalar magnitude, Scalar sign) {
    return std::copysign(magnitude.value, sign.value);
  }

  OPNUM_INLINE friend Scalar abs(Scalar a) {
    if constexpr (std::is_floating_point_v<T>) {
      return std::fabs(a.value);
    } else {
      return select(a < 0, -a, a);
    }
  }

  OPNUM_INLINE friend Bits toBits(Scalar a) { return bitCast<BitsOf<T>>(a.value); }
  OPNUM_INLINE static Scalar fromBits(Bits bits) { return bitCast<T>(bits.value); }
  OPNUM_INLINE static Mask hasTopBit(Bits bits) {
    return Mask{static_cast<std::make_signed_t<BitsOf<T>>>(bits.value) < 0};
  }

  // `result`, but Function::apply(a, b) in the lanes of `m`: the way out to scalar code.
  template <class Function>
  OPNUM_INLINE static Scalar patchLanes(Mask m, Scalar result, Scalar a, Scalar b) {
    return m.isSet ? Scalar(Function::apply(a.value, b.value)) : result;
  }

 private:
  [[nodiscard]] OPNUM_INLINE auto wrapping() const {
    if constexpr (std::is_floating_point_v<T>) {
      return value;
    } else {
      return static_cast<std::common_type_t<BitsOf<T>, unsigned>>(value);
    }
  }

  // Float division vectorises, and truncates to the same whole number if the operands leave it
  // bits to spare.
  OPNUM_INLINE static T divideSafe(T a, T b) {
    if constexpr (sizeof(T) <= 2) {
      return static_cast<T>(static_cast<int32_t>(static_cast<float>(a) / static_cast<float>(b)));
    } else if constexpr (sizeof(T) == 4) {
      return static_cast<T>(static_cast<double>(a) / static_cast<double>(b));
    } else {
      return a / b;
    }
  }
};
