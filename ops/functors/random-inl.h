// ND4J's random family, and TensorFlow's stateless distributions.

namespace simdOps::random {

// What one call's elements share.
template <class T>
struct Source {
  uint64_t root;
  uint64_t node;
  PhiloxStream stream;
  int64_t length;
  bool hasInput;
  const T* table;  // per-trial probabilities, or the running sums of Choice's weights
  const T* choices;
  int64_t tableLength;
};

// The elements at `index`. x and y are 0 where there is no such input.
template <Floating V>
struct Draw {
  const Source<typename V::Element>& source;
  Parameters<V>& p;
  typename V::Bits index;
  bool isSecondHalf;
  V x;
  V y;

  [[nodiscard]] OPNUM_INLINE V uniform(int64_t shift = 0) const {
    return nd4jUniform<V>(source.root, source.node, index + shift);
  }
  [[nodiscard]] OPNUM_INLINE auto attempts() const { return Attempts<V>{source.stream, index}; }

  // An input stands in for a parameter.
  [[nodiscard]] OPNUM_INLINE V inputOr(int parameter) const {
    return source.hasInput ? x : p.values[parameter];
  }
};

struct UniformDistribution : Dividing {
  OPNUM_OP auto op(const auto& d) {
    return d.p.values[0] + d.uniform() * (d.p.values[1] - d.p.values[0]);
  }
};

// p is the probability of keeping.
struct DropOut : Dividing {
  OPNUM_OP auto op(const auto& d) { return select(d.uniform() < d.p.values[0], d.x, 0); }
};

struct DropOutInverted : Dividing {
  OPNUM_OP auto op(const auto& d) {
    return select(d.uniform() < d.p.values[0], d.x / d.p.values[0], 0);
  }
};

struct AlphaDropOut : Dividing {
  OPNUM_OP auto op(const auto& d) {
    return d.p.values[1] * select(d.uniform() < d.p.values[0], d.x, d.p.values[3]) + d.p.values[2];
  }
};

struct ProbablisticMerge : Dividing {
  OPNUM_OP auto op(const auto& d) {
    return select(d.uniform() <= d.p.values[0] && d.p.values[0] > 0, d.y, d.x);
  }
};

struct BernoulliDistribution : Dividing {
  template <class V>
  OPNUM_OP V op(const Draw<V>& d) {
    return oneIf<V>(d.uniform() <= d.inputOr(0) && d.inputOr(0) > 0);
  }
};

// Not random, but ND4J files it here.
struct Linspace : Dividing {
  template <class V>
  OPNUM_OP V op(const Draw<V>& d) {
    V i = V::fromBits(d.index | toBits(V(0x1p52))) - 0x1p52;
    V t = i / (d.source.length > 1 ? d.source.length - 1 : 1);
    V between = d.p.values[0] * (1 - t) + d.p.values[1] * t;
    return select(d.p.values[2] != 0, d.p.values[0] + i * d.p.values[2], between);
  }
};

// The first value whose running weight reaches the draw, or the last. It works on single lanes.
struct Choice : Iterative {
  template <class T>
  OPNUM_OP Scalar<T> op(const Draw<Scalar<T>>& d) {
    // A draw of 0 must not pick a value whose weight is 0.
    const T u = max(d.uniform(), Scalar<T>(Format<Scalar<T>>::kSmallestNormal)).value;
    int64_t first = 0;
    for (int64_t count = d.source.tableLength; count > 1; count -= count / 2) {
      first += d.source.table[first + (count / 2) - 1] < u ? count / 2 : 0;
    }
    return d.source.choices[first];
  }
};

// Elements j and j + half are the cosine and sine of one pair of draws.
struct GaussianDistribution : Composite {
  template <class V>
  OPNUM_OP V op(const Draw<V>& d) {
    const int64_t half = (d.source.length + 1) / 2;
    const int64_t first = d.isSecondHalf ? -half : 0;
    V floor = 1e-5;
    SinCos<V> pair = normalPair(floor + d.uniform(first) * (1 - floor),
                                2 * kPi * (floor + d.uniform(first + half) * (1 - floor)));
    return (d.isSecondHalf ? pair.sin : pair.cos) * d.p.values[1] + d.inputOr(0);
  }
};

struct LogNormalDistribution : Composite {
  OPNUM_OP auto op(const auto& d) { return exp(GaussianDistribution::op(d)); }
};

struct ExponentialDistribution : Transcendental {
  template <class V>
  OPNUM_OP V op(const Draw<V>& d) {
    // Half a step above 0 keeps the logarithm finite.
    return (d.source.hasInput ? max(V(0), d.x) : -log(max(V(0x1p-24), d.uniform()))) /
           d.p.values[0];
  }
};

struct ExponentialDistributionInv : Transcendental {
  OPNUM_OP auto op(const auto& d) {
    return -log1p(-(d.source.hasInput ? d.x : d.uniform())) / d.p.values[0];
  }
};

struct TruncatedNormalDistribution : Iterative {
  OPNUM_OP auto op(const auto& d) {
    return fma(sampleTruncatedNormal(d.attempts()), d.p.values[1], d.inputOr(0));
  }
};

struct BinomialDistributionEx : Iterative {
  OPNUM_OP auto op(const auto& d) {
    return sampleBinomial(d.attempts(), d.p.values[0], d.inputOr(1));
  }
};

// An input gives the probability of each trial.
struct BinomialDistribution : Iterative {
  template <class V>
  OPNUM_OP V op(const Draw<V>& d) {
    if (d.source.table == nullptr) return BinomialDistributionEx::op(d);
    V count = 0;
    for (int64_t trial = 0; trial < d.source.tableLength; ++trial) {
      count = count + oneIf<V>(d.attempts().uniforms(trial).u < d.source.table[trial]);
    }
    return count;
  }
};

struct PoissonDistribution : Iterative {
  OPNUM_OP auto op(const auto& d) { return samplePoisson(d.attempts(), d.inputOr(0)); }
};

// beta is the rate.
struct GammaDistribution : Iterative {
  OPNUM_OP auto op(const auto& d) {
    return sampleGamma(d.attempts(), d.inputOr(0)) / d.p.values[1];
  }
};

}  // namespace simdOps::random

// A Philox block gives four elements of up to 32 bits, or two of 64. These functors turn one
// element's bits, or two neighbours', into standard values.
namespace simdOps::stateless {

// TensorFlow takes a double's high bits from the earlier word.
template <Floating V>
OPNUM_INLINE V unitFromWords(typename V::Bits bits) {
  if constexpr (DoublePrecision<V>) bits = (bits << 32) | (bits >> 32);
  return unitFromBits<V>(bits);
}

struct Uniform {
  static constexpr int kCost = 400;

  template <Floating V>
  OPNUM_OP V op(typename V::Bits bits, DType dtype) {
    // A half has fewer random bits, so that it is exact.
    return unitFromWords<V>(
        bits << (dtype == DType::FLOAT16 ? 13 : (dtype == DType::BFLOAT16 ? 16 : 0)));
  }
};

struct Normal {
  static constexpr int kCost = 800;

  template <Floating V>
  OPNUM_OP SinCos<V> op(typename V::Bits first, typename V::Bits second) {
    V v = unitFromWords<V>(second);
    // TensorFlow takes the product in float64, even for floats.
    V angle = SinglePrecision<V> ? fma(v, 2 * kPi, v * -0x1.777a5cp-23) : v * (2 * kPi);
    return normalPair(max(V(1e-7), unitFromWords<V>(first)), angle);
  }
};

// Each group of elements reads blocks of its own until it has enough deviates under the bound.
struct TruncatedNormal : Normal {
  static constexpr int kCost = 1500;
  static constexpr double kBound = 2;
  static constexpr uint64_t kBlocksPerElement = 64;
};

struct RawInteger {
  static constexpr int kCost = 400;
};

struct RangedInteger {
  static constexpr int kCost = 1500;

  // With TensorFlow's slight bias: there is no rejection step.
  OPNUM_OP auto op(auto bits, auto low, auto high) { return low + fmod(bits, high - low); }
};

}  // namespace simdOps::stateless
