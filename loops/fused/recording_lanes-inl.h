// The lane vocabulary of ops/lanes/scalar-inl.h, over values that only record what is done to them.
//
// A functor asks `any` or `all` to find out whether some lane needs a rare, slower path. Here the
// answer is that none does, and a guard makes generated code stop where that is untrue.

using Code = Formula::Code;

// A number becomes a lane without any other lane at hand.
inline thread_local Formula* formula = nullptr;

inline Formula::Term termAt(Formula::Id id) { return formula->terms[id]; }

struct RecordedMask {
  Formula::Id id;

  static RecordedMask of(bool isSet) {
    return {formula->add({.code = Code::kMaskConstant, .detail = isSet ? 1U : 0U})};
  }
  static RecordedMask of(Code code, Formula::Id a, Formula::Id b = -1, uint64_t detail = 0) {
    return {formula->add({code, {a, b, -1}, detail})};
  }

  [[nodiscard]] bool is(bool value) const { return id == of(value).id; }

  friend RecordedMask operator!(RecordedMask a) {
    Formula::Term term = termAt(a.id);
    if (term.code == Code::kMaskNot) return {term.operands[0]};
    if (term.code != Code::kCompare && term.code != Code::kMaskConstant)
      return of(Code::kMaskNot, a.id);
    term.detail ^= term.code == Code::kCompare ? Formula::kNegated : 1;
    return {formula->add(term)};
  }
  friend RecordedMask operator&&(RecordedMask a, RecordedMask b) {
    if (a.is(false) || b.is(true)) return a;
    return a.is(true) || b.is(false) ? b : of(Code::kMaskAnd, a.id, b.id);
  }
  friend RecordedMask operator||(RecordedMask a, RecordedMask b) {
    if (a.is(true) || b.is(false)) return a;
    return a.is(false) || b.is(true) ? b : of(Code::kMaskOr, a.id, b.id);
  }
  friend RecordedMask operator^(RecordedMask a, RecordedMask b) { return (a && !b) || (!a && b); }
  friend bool any(RecordedMask a) {
    if (!a.is(true) && !a.is(false)) of(Code::kGuard, a.id);
    // A loop over constants could otherwise go on for long.
    constexpr size_t kMostTerms = 4096;
    formula->isWhole &= formula->terms.size() < kMostTerms;
    return a.is(true) && formula->isWhole;
  }
  friend bool all(RecordedMask a) { return !any(!a); }
};

template <class T>
struct Recorded {
  using Element = T;
  using Mask = RecordedMask;
  using Bits = Recorded<BitsOf<T>>;
  static constexpr bool kIsFloat = std::is_floating_point_v<T>;
  static constexpr BitsOf<T> kSign = BitsOf<T>{1} << ((8 * sizeof(T)) - 1);

  Formula::Id id = -1;

  Recorded() = default;

  template <class Number>
    requires std::is_arithmetic_v<Number>
  Recorded(Number number)
      : id(formula->add(
            {.code = Code::kConstant, .detail = bitCast<BitsOf<T>>(static_cast<T>(number))})) {}

  static Recorded at(Formula::Id id) {
    Recorded lane;
    lane.id = id;
    return lane;
  }

  friend Recorded operator+(Recorded a, Recorded b) {
    return folded(kIsFloat ? Code::kAdd : Code::kAddBits, a, b, std::plus());
  }
  friend Recorded operator-(Recorded a, Recorded b) {
    return folded(kIsFloat ? Code::kSubtract : Code::kSubtractBits, a, b, std::minus());
  }
  friend Recorded operator*(Recorded a, Recorded b) {
    return folded(Code::kMultiply, a, b, std::multiplies()).ofFloats();
  }
  friend Recorded operator/(Recorded a, Recorded b) {
    return folded(Code::kDivide, a, b, std::divides()).ofFloats();
  }
  friend Recorded operator&(Recorded a, Recorded b) {
    return folded(Code::kAnd, a, b, std::bit_and());
  }
  friend Recorded operator|(Recorded a, Recorded b) {
    return folded(Code::kOr, a, b, std::bit_or());
  }
  friend Recorded operator^(Recorded a, Recorded b) {
    return folded(Code::kXor, a, b, std::bit_xor());
  }
  friend Recorded operator<<(Recorded a, int count) {
    return of(Code::kShiftLeft, a, {}, {}, count);
  }
  friend Recorded operator>>(Recorded a, int count) {
    return of(Code::kShiftRight, a, {}, {}, count);
  }

  friend Recorded operator-(Recorded a) { return kIsFloat ? fromBits(toBits(a) ^ kSign) : 0 - a; }
  friend Recorded abs(Recorded a) { return fromBits(toBits(a) & ~kSign).ofFloats(); }
  friend Recorded copySign(Recorded magnitude, Recorded sign) {
    return fromBits(toBits(abs(magnitude)) | (toBits(sign) & kSign));
  }

  friend Recorded min(Recorded a, Recorded b) { return of(Code::kMin, a, b).ofFloats(); }
  friend Recorded max(Recorded a, Recorded b) { return of(Code::kMax, a, b).ofFloats(); }
  friend Recorded fma(Recorded a, Recorded b, Recorded c) { return of(Code::kFma, a, b, c); }
  friend Recorded sqrt(Recorded a) { return of(Code::kSqrt, a); }
  friend Recorded floor(Recorded a) { return of(Code::kRound, a, {}, {}, Formula::kDown); }
  friend Recorded ceil(Recorded a) { return of(Code::kRound, a, {}, {}, Formula::kUp); }
  friend Recorded trunc(Recorded a) { return of(Code::kRound, a, {}, {}, Formula::kTowardZero); }
  friend Recorded rint(Recorded a) { return of(Code::kRound, a, {}, {}, Formula::kToNearest); }

  friend Mask operator==(Recorded a, Recorded b) {
    // A bool that was made from a mask gives that mask back.
    const Formula::Term term = termAt(a.id);
    if (term.code == Code::kSelect && b.id == Recorded(0).id &&
        term.operands[1] == Recorded(1).id && term.operands[2] == b.id)
      return !Mask{term.operands[0]};
    return compared(Formula::kEqual, a, b, std::equal_to());
  }
  friend Mask operator!=(Recorded a, Recorded b) { return !(a == b); }
  friend Mask operator<(Recorded a, Recorded b) {
    return compared(Formula::kLess, a, b, std::less());
  }
  friend Mask operator<=(Recorded a, Recorded b) {
    return compared(Formula::kLessOrEqual, a, b, std::less_equal());
  }
  friend Mask operator>(Recorded a, Recorded b) { return b < a; }
  friend Mask operator>=(Recorded a, Recorded b) { return b <= a; }

  friend Recorded select(Mask m, Recorded yes, Recorded no) {
    if (m.is(true) || m.is(false)) return m.is(true) ? yes : no;
    return of(Code::kSelect, at(m.id), yes, no);
  }

  friend Bits toBits(Recorded a) { return Bits::at(a.id); }
  static Recorded fromBits(Bits bits) { return at(bits.id); }
  static Mask hasTopBit(Bits bits) { return Mask::of(Code::kHasTopBit, bits.id); }

  template <class Function>
  static Recorded patchLanes(Mask m, Recorded result, Recorded /*a*/, Recorded /*b*/) {
    if (any(m)) formula->isWhole = false;
    return result;
  }

 private:
  static Recorded of(Code code, Recorded a, Recorded b = {}, Recorded c = {}, uint64_t detail = 0) {
    return at(formula->add({code, {a.id, b.id, c.id}, detail}));
  }

  [[nodiscard]] bool isConstant() const { return termAt(id).code == Code::kConstant; }
  [[nodiscard]] Scalar<T> constant() const {
    return bitCast<T>(static_cast<BitsOf<T>>(termAt(id).detail));
  }

  [[nodiscard]] Recorded ofFloats() const {
    formula->isWhole &= kIsFloat;
    return *this;
  }

  template <class Function>
  static Recorded folded(Code code, Recorded a, Recorded b, Function function) {
    return a.isConstant() && b.isConstant() ? function(a.constant(), b.constant()).value
                                            : of(code, a, b);
  }

  template <class Function>
  static Mask compared(Formula::Predicate predicate, Recorded a, Recorded b, Function function) {
    if (a.isConstant() && b.isConstant())
      return Mask::of(function(a.constant(), b.constant()).isSet);
    return Mask::of(Code::kCompare, a.ofFloats().id, b.id, predicate);
  }
};
