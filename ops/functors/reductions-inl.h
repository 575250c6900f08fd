// Reductions of one operand. monoids-inl.h explains their form.

namespace simdOps::reduce {

// 1 or 0, in real lanes as wide as x's.
template <Real V>
OPNUM_INLINE V unitWhere(V /*x*/, typename V::Mask mask) {
  return oneIf<V>(mask);
}

template <class V>
OPNUM_INLINE V unitWhere(Complex<V> /*x*/, typename V::Mask mask) {
  return oneIf<V>(mask);
}

template <Real V>
OPNUM_INLINE V dividedByCount(V total, V count) {
  return total / count;
}

template <class V>
OPNUM_INLINE Complex<V> dividedByCount(Complex<V> total, Complex<V> count) {
  return {total.re / count.re, total.im / count.re};
}

template <class Total>
struct Averaged : Total {
  OPNUM_OP auto finish(auto total, auto count, const auto& /*parameters*/) {
    return dividedByCount(total[0], count);
  }
};

struct Sum : Adding {
  OPNUM_OP auto lift(const auto& /*place*/, auto x) { return accumulator(x); }
};

using WideningSum = Sum;

using Mean = Averaged<Sum>;

struct ASum : Adding {
  OPNUM_OP auto lift(const auto& /*place*/, auto x) { return accumulator(magnitude(x)); }
};

using Norm1 = ASum;

using AMean = Averaged<ASum>;

struct SquaredNorm : Adding {
  OPNUM_OP auto lift(const auto& /*place*/, auto x) { return accumulator(x * x); }
};

struct Prod : Multiplying {
  static constexpr int kCost = Dividing::kCost;
  template <class V>
  OPNUM_OP auto lift(const auto& /*place*/, V x) {
    if constexpr (Floating<V>) {
      return split(x, V(0));
    } else {
      return accumulator(x);
    }
  }
};

using WideningProd = Prod;

struct Max : Maximising {
  OPNUM_OP auto lift(const auto& /*place*/, auto x) { return accumulator(x); }
};

struct Min : Minimising {
  OPNUM_OP auto lift(const auto& /*place*/, auto x) { return accumulator(x); }
};

struct AMax : Maximising {
  OPNUM_OP auto lift(const auto& /*place*/, auto x) { return accumulator(magnitude(x)); }
};

using NormMax = AMax;

struct AMin : Minimising {
  OPNUM_OP auto lift(const auto& /*place*/, auto x) { return accumulator(magnitude(x)); }
};

struct Norm2 : AddingSquares {
  struct Pivot : Bounding {
    OPNUM_OP auto lift(const auto& /*place*/, auto x) { return accumulator(abs(x)); }
  };

  OPNUM_OP auto lift(const auto& place, auto x) { return of(x, place.pivot[0]); }
};

using NormFrobenius = Norm2;

// Relative to the element that weighs most: the largest, or for a negative p the smallest.
struct NormP : AddingAroundPivot<NormP> {
  static constexpr int kCost = Composite::kCost;

  struct Pivot : Bounding {
    OPNUM_OP auto lift(const auto& place, auto x) {
      return accumulator(copySign(x, place.parameters.values[0]));
    }
  };

  OPNUM_OP auto weight(auto size, auto pivot, auto p) {
    return select(size == abs(pivot), 1, outlinedPow(size / abs(pivot), p));
  }

  OPNUM_OP auto lift(const auto& place, auto x) {
    return accumulator(place.pivot[0], weight(abs(x), place.pivot[0], place.parameters.values[0]));
  }

  OPNUM_OP auto merge(auto a, auto b, const auto& p) {
    auto pivot = max(a[0], b[0]);
    return accumulator(pivot, a[1] * weight(abs(a[0]), pivot, p.values[0]) +
                                  b[1] * weight(abs(b[0]), pivot, p.values[0]));
  }

  OPNUM_OP auto finish(auto total, auto /*count*/, const auto& p) {
    return keepNan(total[1], abs(total[0]) * outlinedPow(total[1], 1 / p.values[0]));
  }
};

// The largest element, and the sum of exp(x - largest).
struct LogSumExp : AddingAroundPivot<LogSumExp> {
  static constexpr int kCost = Transcendental::kCost;

  struct Pivot : Bounding {
    OPNUM_OP auto lift(const auto& /*place*/, auto x) { return accumulator(x); }
  };

  // A finite pivot keeps infinity minus infinity out. Weights under the floor vanish in any sum.
  template <class V>
  OPNUM_OP V weight(V x, V largest) {
    return exp(max(byPrecision<V>(-80, -700),
                   x - clamp(largest, -Format<V>::kLargest, Format<V>::kLargest)));
  }

  OPNUM_OP auto lift(const auto& place, auto x) {
    return accumulator(place.pivot[0], weight(x, place.pivot[0]));
  }

  OPNUM_OP auto merge(auto a, auto b, const auto& /*parameters*/) {
    auto isALarger = a[0] > b[0];
    auto largest = max(a[0], b[0]);
    return accumulator(largest, fma(select(isALarger, b[1], a[1]), weight(min(b[0], a[0]), largest),
                                    select(isALarger, a[1], b[1])));
  }

  OPNUM_OP auto finish(auto total, auto /*count*/, const auto& /*parameters*/) {
    return total[0] + log(total[1]);
  }
};

struct Entropy : Adding {
  static constexpr int kCost = Transcendental::kCost;
  OPNUM_OP auto lift(const auto& /*place*/, auto x) {
    return accumulator(select(x == 0, 0, -x * log(select(x == 0, 1, x))));
  }
};

struct LogEntropy : Entropy {
  OPNUM_OP auto finish(auto total, auto /*count*/, const auto& /*parameters*/) {
    return log(total[0]);
  }
};

struct ShannonEntropy : Entropy {
  OPNUM_OP auto finish(auto total, auto /*count*/, const auto& /*parameters*/) {
    return total[0] * kLog2E;
  }
};

// ND4J's load for benchmarks.
struct ReduceSameBenchmarkOp : Adding {
  static constexpr int kCost = Composite::kCost;
  OPNUM_OP auto lift(const auto& /*place*/, auto x) {
    constexpr double kE = 2.718281828459045;
    return accumulator(x * x * x +
                       log(x) * outlinedSinCos(x).sin / tanh(kE * kPi * x) * sqrt(kPi / x) -
                       atan(kE / x));
  }
};

using ReduceFloatBenchmarkOp = Averaged<ReduceSameBenchmarkOp>;

// Any count but 0 converts to true, so "any" is a count.
struct CountNonZero : Adding {
  OPNUM_OP auto lift(const auto& /*place*/, auto x) { return accumulator(unitWhere(x, x != 0)); }
};

using Any = CountNonZero;

struct CountZero : Adding {
  OPNUM_OP auto lift(const auto& /*place*/, auto x) { return accumulator(unitWhere(x, x == 0)); }
};

struct All : CountZero {
  template <class V>
  OPNUM_OP auto finish(auto total, V /*count*/, const auto& /*parameters*/) {
    return oneIf<V>(total[0] == 0);
  }
};

struct IsInfOrNan : Adding {
  OPNUM_OP auto lift(const auto& /*place*/, auto x) {
    return accumulator(unitWhere(x, !isFinite(x)));
  }
};

struct IsFinite : IsInfOrNan {
  template <class V>
  OPNUM_OP auto finish(auto total, V /*count*/, const auto& /*parameters*/) {
    return oneIf<V>(total[0] == 0);
  }
};

struct IsNan : Adding {
  OPNUM_OP auto lift(const auto& /*place*/, auto x) { return accumulator(unitWhere(x, isNan(x))); }
};

struct IsInf : Adding {
  OPNUM_OP auto lift(const auto& /*place*/, auto x) { return accumulator(unitWhere(x, isInf(x))); }
};

struct IsPositive : Adding {
  OPNUM_OP auto lift(const auto& /*place*/, auto x) { return accumulator(unitWhere(x, x > 0)); }
};

struct IsNegative : Adding {
  OPNUM_OP auto lift(const auto& /*place*/, auto x) { return accumulator(unitWhere(x, x < 0)); }
};

struct MatchCondition : Adding {
  OPNUM_OP auto lift(const auto& place, auto x) {
    return accumulator(unitWhere(x, transform::MatchConditionBool::op(x, place.parameters)));
  }
};

struct IndexMax : Locating<true> {
  OPNUM_OP auto lift(const auto& place, auto x) { return at(x, place); }
};

struct IndexMin : Locating<false> {
  OPNUM_OP auto lift(const auto& place, auto x) { return at(x, place); }
};

struct IndexAbsoluteMax : Locating<true> {
  OPNUM_OP auto lift(const auto& place, auto x) { return at(magnitude(x), place); }
};

struct IndexAbsoluteMin : Locating<false> {
  OPNUM_OP auto lift(const auto& place, auto x) { return at(magnitude(x), place); }
};

template <bool kPrefersFirst>
struct MatchIndex : Locating<true, kPrefersFirst> {
  OPNUM_OP auto lift(const auto& place, auto x) {
    return MatchIndex::at(MatchCondition::lift(place, x)[0], place);
  }
  OPNUM_OP auto finish(auto total, auto /*count*/, const auto& /*parameters*/) {
    return select(total[0] == 0, -1, total[1]);
  }
};

using FirstIndex = MatchIndex<true>;
using LastIndex = MatchIndex<false>;

// Both give the variance of the scaled elements.
struct CorrectedVariance : Moments {
  OPNUM_OP auto scaled(auto total, auto count, const auto& p) {
    auto freedom = count - p.values[0];
    return select(freedom > 0, total[3] / freedom, kNan);
  }
};

// ND4J's variance of one element is 0.
struct Nd4jVariance : Moments {
  template <class V>
  OPNUM_OP auto scaled(auto total, V count, const auto& p) {
    return total[3] / max(V(1), count - oneIf<V>(p.values[0] != 0));
  }
};

template <class Spread>
struct Unscaled : Spread {
  OPNUM_OP auto finish(auto total, auto count, const auto& p) {
    auto unit = 1 / total[4];
    return Spread::scaled(total, count, p) * unit * unit;
  }
};

template <class Spread>
struct RootOf : Spread {
  OPNUM_OP auto finish(auto total, auto count, const auto& p) {
    return sqrt(Spread::scaled(total, count, p)) / total[4];
  }
};

using Variance = Unscaled<CorrectedVariance>;
using StandardDeviation = RootOf<CorrectedVariance>;
using SummaryStatsVariance = Unscaled<Nd4jVariance>;
using SummaryStatsStandardDeviation = RootOf<Nd4jVariance>;

}  // namespace simdOps::reduce
