// Reductions of two operands: the reduce3 family.

namespace simdOps::reduce {

struct Dot : Adding {
  OPNUM_OP auto lift(const auto& /*place*/, auto x, auto y) { return accumulator(x * y); }
};

struct ManhattanDistance : Adding {
  OPNUM_OP auto lift(const auto& /*place*/, auto x, auto y) { return accumulator(abs(x - y)); }
};

struct EuclideanDistance : AddingSquares {
  struct Pivot : Bounding {
    OPNUM_OP auto lift(const auto& /*place*/, auto x, auto y) { return accumulator(abs(x - y)); }
  };

  OPNUM_OP auto lift(const auto& place, auto x, auto y) { return of(x - y, place.pivot[0]); }
};

// The scales of x and y from rangeScale, then the scaled sums of x x, y y and x y.
struct CosineSimilarity : MonoidDefaults<CosineSimilarity> {
  static constexpr int kCost = Dividing::kCost;

  struct Pivot : Bounding {
    OPNUM_OP auto lift(const auto& /*place*/, auto x, auto y) {
      return accumulator(abs(x), abs(y));
    }
  };

  OPNUM_OP auto lift(const auto& place, auto x, auto y) {
    auto xScale = rangeScale(place.pivot[0]);
    auto yScale = rangeScale(place.pivot[1]);
    return accumulator(xScale, yScale, square(x * xScale), square(y * yScale),
                       (x * xScale) * (y * yScale));
  }

  OPNUM_OP auto combine(auto a, auto b) {
    return accumulator(a[0], a[1], a[2] + b[2], a[3] + b[3], a[4] + b[4]);
  }

  OPNUM_OP auto rescaled(auto sums, auto other) {
    auto x = min(sums[0], other[0]) / sums[0];
    auto y = min(sums[1], other[1]) / sums[1];
    return accumulator(min(sums[0], other[0]), min(sums[1], other[1]), sums[2] * x * x,
                       sums[3] * y * y, sums[4] * x * y);
  }

  OPNUM_OP auto merge(auto a, auto b, const auto& /*parameters*/) {
    return combine(rescaled(a, b), rescaled(b, a));
  }

  OPNUM_OP auto finish(auto total, auto /*count*/, const auto& /*parameters*/) {
    return clamp(total[4] / (sqrt(total[2]) * sqrt(total[3])), -1, 1);
  }
};

struct CosineDistance : CosineSimilarity {
  OPNUM_OP auto finish(auto total, auto count, const auto& p) {
    return 1 - CosineSimilarity::finish(total, count, p);
  }
};

// 1 - sum(min) / sum(max), without the cancellation.
struct JaccardDistance : Adding {
  OPNUM_OP auto lift(const auto& /*place*/, auto x, auto y) {
    return accumulator(abs(x - y), maximum(x, y));
  }
  OPNUM_OP auto finish(auto total, auto /*count*/, const auto& /*parameters*/) {
    return total[0] / total[1];
  }
};

// Counts the pairs that are not close.
struct EqualsWithEps : Adding {
  template <class V>
  OPNUM_OP auto lift(const auto& place, V x, V y) {
    V tolerance = place.parameters.values[2] * max(V(1), max(abs(x), abs(y)));
    return accumulator(
        oneIf<V>(x != y && !(abs(x - y) <= tolerance && isFinite(x) && isFinite(y))));
  }
};

struct SimpleHammingDistance : Adding {
  OPNUM_OP auto finish(auto total, auto count, const auto& /*parameters*/) {
    if constexpr (Integer<decltype(count)>) {
      return Scalar<double>(total[0].value) / count.value;
    } else {
      return total[0] / count;
    }
  }
  OPNUM_OP auto lift(const auto& /*place*/, auto x, auto y) {
    return accumulator(unitWhere(x, x != y));
  }
};

}  // namespace simdOps::reduce
