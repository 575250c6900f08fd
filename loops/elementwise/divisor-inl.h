// Division of many integers by one, through its Reciprocal.
// It stands in for y in the functors that are DividingByY, and gives the same results.

template <class T>
class Divisor {
 public:
  static constexpr T kLeast = 2;

  OPNUM_INLINE explicit Divisor(T value) : value_(value) {
    const Reciprocal reciprocal(static_cast<Word>(value));
    shift_ = reciprocal.shift - 1;
    multiplier_ = kHasSpareBit ? reciprocal.halved() : reciprocal.multiplier;
  }

  // Below zero, a floored quotient is that of the complement, complemented.
  OPNUM_INLINE friend Scalar<T> floorDivide(Scalar<T> x, Divisor y) {
    const Scalar<T> sign = signOf(x);
    return y.ofUnsigned(x ^ sign) ^ sign;
  }

  OPNUM_INLINE friend Scalar<T> operator/(Scalar<T> x, Divisor y) {
    const Scalar<T> sign = signOf(x);
    return (y.ofUnsigned((x ^ sign) - sign) ^ sign) - sign;
  }

  OPNUM_INLINE friend Scalar<T> floorMod(Scalar<T> x, Divisor y) {
    return x - (floorDivide(x, y) * y.value_);
  }

  OPNUM_INLINE friend Scalar<T> fmod(Scalar<T> x, Divisor y) { return x - ((x / y) * y.value_); }

 private:
  // No instruction set multiplies vectors of bytes.
  using Word = std::conditional_t<sizeof(T) == 1, uint16_t, BitsOf<T>>;
  using Wide = Reciprocal<Word>::Wide;
  static constexpr int kBits = Reciprocal<Word>::kBits;
  // Without one, the multiplier needs a bit more than a word, and an addition stands in for that.
  static constexpr bool kHasSpareBit = std::numeric_limits<T>::digits < kBits;

  OPNUM_INLINE static Scalar<T> signOf(Scalar<T> x) {
    return std::is_signed_v<T> ? x >> ((8 * sizeof(T)) - 1) : 0;
  }

  [[nodiscard]] OPNUM_INLINE Scalar<T> ofUnsigned(Scalar<T> x) const {
    const Word n = static_cast<BitsOf<T>>(x.value);
    const auto high = static_cast<Word>((Wide{n} * multiplier_) >> kBits);
    const auto sum =
        static_cast<Word>(kHasSpareBit ? high : high + (static_cast<Word>(n - high) >> 1));
    return static_cast<Word>(sum >> (shift_ & (kBits - 1)));
  }

  T value_;
  int shift_;
  Word multiplier_;
};
