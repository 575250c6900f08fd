// How reductions accumulate.
//
// A reduction works on blocks of a few dozen elements. Its functor lifts each element to an
// Accumulator, and its monoid combines those in order and seals the block's. Accumulators then
// widen to 64 bits and merge pairwise, and the functor finishes the last one. A functor that names
// a Pivot gets that reduction of the block first, to shift or scale by.

namespace simdOps::reduce {

template <class V, int kFields>
struct Accumulator {
  using Lane = V;
  static constexpr int kCount = kFields;

  V fields[kFields];

  OPNUM_INLINE V operator[](int field) const { return fields[field]; }
};

template <class V, class... Others>
OPNUM_INLINE Accumulator<V, 1 + sizeof...(Others)> accumulator(V first, Others... others) {
  return {{first, others...}};
}

// Where in its block an element is lifted.
template <class V, class PivotAccumulator>
struct Place {
  Parameters<V>& parameters;
  int row;
  int rows;
  PivotAccumulator pivot;
};

template <class Self>
struct MonoidDefaults {
  using Monoid = Self;
  using Pivot = void;
  static constexpr int kCost = 0;
  // Then the last field is the row, which the loops turn into a position before merging.
  static constexpr bool kHasPosition = false;

  OPNUM_OP auto seal(auto block, const auto& /*place*/) { return block; }
  OPNUM_OP auto merge(auto a, auto b, const auto& /*parameters*/) { return Self::combine(a, b); }
  OPNUM_OP auto finish(auto total, auto /*count*/, const auto& /*parameters*/) { return total[0]; }
};

struct Adding : MonoidDefaults<Adding> {
  template <class V, int kFields>
  OPNUM_OP auto combine(Accumulator<V, kFields> a, Accumulator<V, kFields> b) {
    if constexpr (kFields == 1) {
      return accumulator(a[0] + b[0]);
    } else {
      return accumulator(a[0] + b[0], a[1] + b[1]);
    }
  }
};

struct Maximising : MonoidDefaults<Maximising> {
  OPNUM_OP auto combine(auto a, auto b) { return accumulator(maximum(b[0], a[0])); }
};

struct Minimising : MonoidDefaults<Minimising> {
  OPNUM_OP auto combine(auto a, auto b) { return accumulator(minimum(b[0], a[0])); }
};

// For pivots, which need not keep a NaN: the second pass meets it again.
struct Bounding : MonoidDefaults<Bounding> {
  template <class V, int kFields>
  OPNUM_OP auto combine(Accumulator<V, kFields> a, Accumulator<V, kFields> b) {
    if constexpr (kFields == 1) {
      return accumulator(max(b[0], a[0]));
    } else {
      return accumulator(max(b[0], a[0]), max(b[1], a[1]));
    }
  }
};

// A float product is a fraction and a power of 2, so no partial product overflows.
struct Multiplying : MonoidDefaults<Multiplying> {
  template <Floating V>
  OPNUM_OP auto split(V x, V exponent) {
    LogParts<V> parts(abs(x));
    return accumulator(copySign(parts.f + 1, x), parts.e + exponent);
  }

  template <class V>
  OPNUM_OP auto combine(Accumulator<V, 1> a, Accumulator<V, 1> b) {
    return accumulator(a[0] * b[0]);
  }
  template <class V>
  OPNUM_OP auto combine(Accumulator<V, 2> a, Accumulator<V, 2> b) {
    return accumulator(a[0] * b[0], a[1] + b[1]);
  }

  template <class V, int kFields>
  OPNUM_OP auto merge(Accumulator<V, kFields> a, Accumulator<V, kFields> b,
                      const auto& /*parameters*/) {
    if constexpr (kFields == 1) {
      return combine(a, b);
    } else {
      return split(a[0] * b[0], a[1] + b[1]);
    }
  }

  template <class V, int kFields>
  OPNUM_OP V finish(Accumulator<V, kFields> total, V /*count*/, const auto& /*parameters*/) {
    if constexpr (kFields == 1) {
      return total[0];
    } else {
      return keepNan(total[1], timesTwoTo(total[0], clamp(total[1], -3000, 3000)));
    }
  }
};

// The value that wins, and where it is. NaN beats any number.
template <bool kSeeksLargest, bool kPrefersFirst = true>
struct Locating : MonoidDefaults<Locating<kSeeksLargest, kPrefersFirst>> {
  static constexpr bool kHasPosition = true;
  static constexpr int kCost = 50;

  OPNUM_OP auto beats(auto challenger, auto holder) {
    return !(kSeeksLargest ? challenger <= holder : challenger >= holder) && holder == holder;
  }

  OPNUM_OP auto pick(auto takesB, auto a, auto b) {
    return accumulator(select(takesB, b[0], a[0]), select(takesB, b[1], a[1]));
  }

  OPNUM_OP auto combine(auto a, auto b) {
    return pick(kPrefersFirst ? beats(b[0], a[0]) : !beats(a[0], b[0]), a, b);
  }

  OPNUM_OP auto merge(auto a, auto b, const auto& /*parameters*/) {
    auto winsTies = kPrefersFirst ? b[1] < a[1] : b[1] > a[1];
    return pick(beats(b[0], a[0]) || (!beats(a[0], b[0]) && winsTies), a, b);
  }

  OPNUM_OP auto finish(auto total, auto /*count*/, const auto& /*parameters*/) { return total[1]; }

  template <class V>
  OPNUM_OP auto at(V value, const auto& place) {
    return accumulator(value, V(place.row));
  }
};

// A pivot, which all of a block shares, and a sum relative to it.
template <class Self>
struct AddingAroundPivot : MonoidDefaults<Self> {
  OPNUM_OP auto combine(auto a, auto b) { return accumulator(a[0], a[1] + b[1]); }
};

// The scale from rangeScale, and the sum of scaled squares.
struct AddingSquares : AddingAroundPivot<AddingSquares> {
  template <class V>
  OPNUM_OP auto of(V x, V largest) {
    V scale = rangeScale(largest);
    return accumulator(scale, square(x * scale));
  }

  OPNUM_OP auto merge(auto a, auto b, const auto& /*parameters*/) {
    auto scale = min(a[0], b[0]);
    return accumulator(
        scale, a[1] * (scale / a[0]) * (scale / a[0]) + b[1] * (scale / b[0]) * (scale / b[0]));
  }

  OPNUM_OP auto finish(auto total, auto /*count*/, const auto& /*parameters*/) {
    return sqrt(total[1]) / total[0];
  }
};

// Count, pivot, mean less the pivot, the sum of squared deviations, and the scale by which the
// elements were multiplied for those three. Keeping the pivot apart preserves the digits of a mean
// that dwarfs the spread. Merging is Chan, Golub and LeVeque's.
struct Moments : MonoidDefaults<Moments> {
  static constexpr int kCost = 50;

  // The sum and the largest magnitude, which sealing turns into the pivot and the scale.
  struct Pivot : MonoidDefaults<Pivot> {
    OPNUM_OP auto lift(const auto& /*place*/, auto x) { return accumulator(x, abs(x)); }
    OPNUM_OP auto combine(auto a, auto b) { return accumulator(a[0] + b[0], max(b[1], a[1])); }

    template <class V>
    OPNUM_OP auto seal(Accumulator<V, 2> block, const auto& place) {
      constexpr DeviationRange kRange = kDeviationRange<typename V::Element>;
      V scale = select(block[1] > kRange.largest, 1 / kRange.factor,
                       select(block[1] < kRange.smallest, kRange.factor, V(1)));
      // Where the sum overflows, the largest element is near enough to the mean.
      V mean = block[0] * (1.0 / place.rows);
      return accumulator(max(-block[1], min(block[1], mean)) * scale, scale);
    }
  };

  template <class V>
  OPNUM_OP auto lift(const auto& place, V x) {
    V deviation = fma(x, place.pivot[1], -place.pivot[0]);
    return accumulator(V(place.rows), place.pivot[0], deviation, deviation * deviation,
                       place.pivot[1]);
  }

  OPNUM_OP auto combine(auto a, auto b) {
    return accumulator(a[0], a[1], a[2] + b[2], a[3] + b[3], a[4]);
  }

  template <class V>
  OPNUM_OP auto seal(Accumulator<V, 5> block, const auto& place) {
    V offset = block[2] * (1.0 / place.rows);
    V squares = max(V(0), fma(-offset, block[2], block[3]));
    return accumulator(block[0], block[1], offset, squares, block[4]);
  }

  OPNUM_OP auto rescaled(auto part, auto scale) {
    auto ratio = scale / part[4];
    return accumulator(part[0], part[1] * ratio, part[2] * ratio, part[3] * ratio * ratio, scale);
  }

  OPNUM_OP auto merge(auto a, auto b, const auto& /*parameters*/) {
    if (any(a[4] != b[4])) {
      auto scale = min(a[4], b[4]);
      a = rescaled(a, scale);
      b = rescaled(b, scale);
    }
    auto count = a[0] + b[0];
    auto gap = (b[1] - a[1]) + (b[2] - a[2]);
    auto shift = gap * (b[0] / count);
    return accumulator(count, a[1], a[2] + shift, fma(gap * a[0], shift, a[3] + b[3]), a[4]);
  }
};

}  // namespace simdOps::reduce
