// The lane vocabulary of ops/lanes/scalar-inl.h over Highway vectors, for floats and their bits.
// A value is one vector for each index in I. Working on two at a time hides the latency of long
// dependency chains better than the processor does by itself.

template <class T, size_t... I>
struct LaneMask {
  using Tag = hn::ScalableTag<T>;

  hn::Mask<Tag> parts[sizeof...(I)];

  OPNUM_INLINE friend LaneMask operator!(LaneMask a) { return {{hn::Not(a.parts[I])...}}; }
  OPNUM_INLINE friend LaneMask operator&&(LaneMask a, LaneMask b) {
    return {{hn::And(a.parts[I], b.parts[I])...}};
  }
  OPNUM_INLINE friend LaneMask operator||(LaneMask a, LaneMask b) {
    return {{hn::Or(a.parts[I], b.parts[I])...}};
  }
  OPNUM_INLINE friend LaneMask operator^(LaneMask a, LaneMask b) {
    return {{hn::Xor(a.parts[I], b.parts[I])...}};
  }
  OPNUM_INLINE friend bool any(LaneMask a) {
    hn::Mask<Tag> joined = a.parts[0];
    ((joined = I == 0 ? joined : hn::Or(joined, a.parts[I])), ...);
    return !hn::AllFalse(Tag(), joined);
  }
  OPNUM_INLINE friend bool all(LaneMask a) {
    hn::Mask<Tag> joined = a.parts[0];
    ((joined = I == 0 ? joined : hn::And(joined, a.parts[I])), ...);
    return hn::AllTrue(Tag(), joined);
  }
};

#define OPNUM_LANEWISE_1(name, Function) \
  OPNUM_INLINE friend Lanes name(Lanes a) { return of(hn::Function(a.parts[I])...); }
#define OPNUM_LANEWISE_2(name, Function)                \
  OPNUM_INLINE friend Lanes name(Lanes a, Lanes b) {    \
    return of(hn::Function(a.parts[I], b.parts[I])...); \
  }
#define OPNUM_LANEWISE_TEST(name, Function)             \
  OPNUM_INLINE friend Mask name(Lanes a, Lanes b) {     \
    return {{hn::Function(a.parts[I], b.parts[I])...}}; \
  }

template <class T, size_t... I>
struct Lanes {
  using Element = T;
  using Mask = LaneMask<T, I...>;
  using Bits = Lanes<BitsOf<T>, I...>;
  using Tag = hn::ScalableTag<T>;
  using Vector = hn::Vec<Tag>;

  static constexpr size_t kPerVector = hn::MaxLanes(Tag());
  static constexpr size_t kCount = kPerVector * sizeof...(I);

  Vector parts[sizeof...(I)];

  Lanes() = default;

  template <class Number>
    requires std::is_arithmetic_v<Number>
  OPNUM_INLINE Lanes(Number number) {
    ((parts[I] = hn::Set(Tag(), static_cast<T>(number))), ...);
  }

  template <class... Vectors>
  OPNUM_INLINE static Lanes of(Vectors... vectors) {
    Lanes lanes;
    ((lanes.parts[I] = vectors), ...);
    return lanes;
  }

  OPNUM_INLINE static Lanes load(const T* from) {
    return of(hn::LoadU(Tag(), from + (I * kPerVector))...);
  }
  OPNUM_INLINE void store(T* to) const {
    (hn::StoreU(parts[I], Tag(), to + (I * kPerVector)), ...);
  }

  OPNUM_INLINE static void loadPairs(const T* from, Lanes& first, Lanes& second) {
    (hn::LoadInterleaved2(Tag(), from + (2 * I * kPerVector), first.parts[I], second.parts[I]),
     ...);
  }
  OPNUM_INLINE static void storePairs(T* to, Lanes first, Lanes second) {
    (hn::StoreInterleaved2(first.parts[I], second.parts[I], Tag(), to + (2 * I * kPerVector)), ...);
  }

  OPNUM_LANEWISE_2(operator+, Add)
  OPNUM_LANEWISE_2(operator-, Sub)
  OPNUM_LANEWISE_2(operator*, Mul)
  OPNUM_LANEWISE_2(operator/, Div)
  OPNUM_LANEWISE_2(operator&, And)
  OPNUM_LANEWISE_2(operator|, Or)
  OPNUM_LANEWISE_2(operator^, Xor)
  OPNUM_LANEWISE_2(copySign, CopySign)
  OPNUM_LANEWISE_1(abs, Abs)
  OPNUM_LANEWISE_1(sqrt, Sqrt)
  OPNUM_LANEWISE_1(floor, Floor)
  OPNUM_LANEWISE_1(ceil, Ceil)
  OPNUM_LANEWISE_1(trunc, Trunc)
  OPNUM_LANEWISE_1(rint, Round)
  OPNUM_LANEWISE_TEST(operator==, Eq)
  OPNUM_LANEWISE_TEST(operator<, Lt)
  OPNUM_LANEWISE_TEST(operator<=, Le)
  OPNUM_LANEWISE_TEST(operator>, Gt)
  OPNUM_LANEWISE_TEST(operator>=, Ge)

  // Unlike Highway's Neg, the compiler can fold this into a constant or an fma.
  OPNUM_INLINE friend Lanes operator-(Lanes a) { return of(Vector{-a.parts[I].raw}...); }

  // Highway's Ne is false for NaN on x86.
  OPNUM_INLINE friend Mask operator!=(Lanes a, Lanes b) { return !(a == b); }

#if HWY_ARCH_X86
  // These instructions have just the tie and NaN rule of the vocabulary.
  OPNUM_LANEWISE_2(min, Min)
  OPNUM_LANEWISE_2(max, Max)
#else
  OPNUM_INLINE friend Lanes min(Lanes a, Lanes b) { return select(a < b, a, b); }
  OPNUM_INLINE friend Lanes max(Lanes a, Lanes b) { return select(a > b, a, b); }
#endif

  OPNUM_INLINE friend Lanes operator<<(Lanes a, int count) {
    return of(hn::ShiftLeftSame(a.parts[I], count)...);
  }
  OPNUM_INLINE friend Lanes operator>>(Lanes a, int count) {
    return of(hn::ShiftRightSame(a.parts[I], count)...);
  }

  OPNUM_INLINE friend Lanes multiplyWords(Lanes a, Lanes b) {
    if constexpr (sizeof(T) == 4) {
      return a * b;
    } else {
      const hn::Repartition<uint32_t, Tag> words;
      return of(hn::MulEven(hn::BitCast(words, a.parts[I]), hn::BitCast(words, b.parts[I]))...);
    }
  }

  OPNUM_INLINE friend Lanes fma(Lanes a, Lanes b, Lanes c) {
    return of(hn::MulAdd(a.parts[I], b.parts[I], c.parts[I])...);
  }
  OPNUM_INLINE friend Lanes select(Mask m, Lanes yes, Lanes no) {
    return of(hn::IfThenElse(m.parts[I], yes.parts[I], no.parts[I])...);
  }

  OPNUM_INLINE friend Bits toBits(Lanes a) {
    return Bits::of(hn::BitCast(typename Bits::Tag(), a.parts[I])...);
  }
  OPNUM_INLINE static Lanes fromBits(Bits bits) { return of(hn::BitCast(Tag(), bits.parts[I])...); }
  OPNUM_INLINE static Mask hasTopBit(Bits bits) {
    const hn::RebindToSigned<Tag> signedTag;
    return {{hn::RebindMask(
        Tag(), hn::Lt(hn::BitCast(signedTag, bits.parts[I]), hn::Zero(signedTag)))...}};
  }

  template <class Function>
  OPNUM_INLINE static Lanes patchLanes(Mask m, Lanes result, Lanes a, Lanes b) {
    T columns[4][kCount];
    select(m, Lanes(1), 0).store(columns[0]);
    result.store(columns[1]);
    a.store(columns[2]);
    b.store(columns[3]);
    for (size_t i = 0; i < kCount; ++i) {
      if (columns[0][i] != 0)
        columns[1][i] = static_cast<T>(Function::apply(columns[2][i], columns[3][i]));
    }
    return load(columns[1]);
  }
};

#undef OPNUM_LANEWISE_1
#undef OPNUM_LANEWISE_2
#undef OPNUM_LANEWISE_TEST
