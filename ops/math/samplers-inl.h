// Samplers that need a varying number of draws. Each element has a Philox stream of its own, and a
// lane keeps the first proposal that it accepts, so its value does not depend on its neighbours.

template <DoublePrecision V>
struct Attempts {
  const PhiloxStream& stream;
  typename V::Bits index;

  struct Pair {
    V u;
    V v;
  };

  // Both lie strictly between 0 and 1.
  [[nodiscard]] OPNUM_OUTLINE Pair uniforms(uint64_t attempt) const {
    auto block = stream.block(index, attempt + 1);
    return {unitFromBits<V>(block.first) + 0x1p-53, unitFromBits<V>(block.second) + 0x1p-53};
  }

  [[nodiscard]] OPNUM_INLINE SinCos<V> normals(uint64_t attempt) const {
    Pair pair = uniforms(attempt);
    return normalPair(pair.u, 2 * kPi * pair.v);
  }
};

// Within two standard deviations.
template <DoublePrecision V>
OPNUM_INLINE V sampleTruncatedNormal(const Attempts<V>& attempts) {
  V result = 2;
  for (uint64_t attempt = 0; any(abs(result) >= 2); ++attempt) {
    SinCos<V> pair = attempts.normals(attempt);
    result = select(abs(result) < 2, result, select(abs(pair.sin) < 2, pair.sin, pair.cos));
  }
  return result;
}

// Marsaglia and Tsang's method. A shape under 1 is raised by 1, and the draw scaled back down.
template <DoublePrecision V>
OPNUM_INLINE V sampleGamma(const Attempts<V>& attempts, V shape) {
  V d = select(shape < 1, shape + 1, shape) - 1.0 / 3;
  V c = 1 / (3 * sqrt(d));
  V result = -1;
  for (uint64_t attempt = 0; any(result < 0); attempt += 2) {
    V x = attempts.normals(attempt).cos;
    auto pair = attempts.uniforms(attempt + 1);
    V e = c * x;
    V excess = e * fma(e, e + 3, 3);  // (1 + e)^3 - 1
    auto accepts = result < 0 && e > -1 &&
                   log(pair.u) < fma(d, 3 * log1p(abs(e + 1) - 1) - excess, 0.5 * x * x);
    V draw = d * (1 + e) * square(1 + e);
    if (any(shape < 1)) draw = select(shape < 1, draw * exp(log(pair.v) / shape), draw);
    result = select(accepts, draw, result);
  }
  return result;
}

// Walks up a distribution whose probabilities follow p(k) = p(k - 1) (top / k - drop), for a mean
// under 10.
template <DoublePrecision V>
OPNUM_INLINE V countByInversion(V u, V first, V top, V drop) {
  constexpr int kFarTail = 100;
  V count = 0;
  V probability = first;
  auto goesOn = u > probability;
  for (int k = 1; k < kFarTail && any(goesOn); ++k) {
    u = u - probability;
    probability = probability * fma(top, 1.0 / k, -drop);
    count = count + oneIf<V>(goesOn && probability > 0);
    goesOn = goesOn && u > probability && probability > 0;
  }
  return count;
}

// Hoermann's transformed rejection with squeeze, which serves Poisson and binomial counts alike.
template <DoublePrecision V>
struct Hat {
  V a;
  V b;
  V centre;
  V squeeze;
  V height;
  V most;

  // `probability(k)` is relative to `height`. Lanes whose `result` is not negative keep it.
  template <class Probability>
  OPNUM_INLINE V sample(const Attempts<V>& attempts, V result,
                        const Probability& probability) const {
    for (uint64_t attempt = 1; any(result < 0); ++attempt) {
      auto pair = attempts.uniforms(attempt);
      V u = pair.u - 0.5;
      V edge = 0.5 - abs(u);
      V k = floor(fma(2 * a / edge + b, u, centre));
      auto isCandidate = result < 0 && k >= 0 && k <= most;
      auto accepts = edge >= 0.07 && pair.v <= squeeze;
      if (any(isCandidate && !accepts)) {
        accepts = accepts || pair.v * height / (a / square(edge) + b) <=
                                 probability(select(isCandidate, k, 0));
      }
      result = select(isCandidate && accepts, k, result);
    }
    return result;
  }
};

template <DoublePrecision V>
struct PoissonProbability {
  V mean;

  OPNUM_INLINE V operator()(V k) const { return timesGammaDensity(V(1), k, mean); }
};

template <DoublePrecision V>
OPNUM_INLINE V samplePoisson(const Attempts<V>& attempts, V mean) {
  auto isSmall = mean < 10;
  V result = -1;
  if (any(isSmall)) {
    result =
        select(isSmall,
               countByInversion<V>(attempts.uniforms(0).u, exp(-select(isSmall, mean, 0)), mean, 0),
               result);
  }
  V large = max(mean, V(10));
  V b = fma(sqrt(large), 2.53, 0.931);
  Hat<V> hat{fma(b, 0.02483, -0.059),     b,        large + 0.43, 0.9277 - 3.6224 / (b - 2),
             1.1239 + 1.1328 / (b - 3.4), kInfinity};
  return hat.sample(attempts, result, PoissonProbability<V>{large});
}

// Up to a constant: the chance of k successes and n - k failures from two Poisson processes.
template <DoublePrecision V>
struct BinomialProbability {
  V n;
  V p;

  OPNUM_INLINE V operator()(V k) const {
    return timesGammaDensity(timesGammaDensity(V(1), k, n * p), n - k, fma(-n, p, n));
  }
};

template <DoublePrecision V>
OPNUM_INLINE V sampleBinomial(const Attempts<V>& attempts, V trials, V chance) {
  V rarer = min(chance, 1 - chance);
  auto isSmall = trials * rarer < 10;
  V result = -1;
  if (any(isSmall)) {
    V odds = rarer / (1 - rarer);
    V none = exp(select(isSmall, trials, 0) * log1p(-rarer));
    result = select(
        isSmall,
        min(trials, countByInversion(attempts.uniforms(0).u, none, (trials + 1) * odds, odds)),
        result);
  }
  if (!all(isSmall)) {
    V n = select(isSmall, 20, trials);
    V p = select(isSmall, 0.5, rarer);
    BinomialProbability<V> probability{n, p};
    V spread = sqrt(n * p * (1 - p));
    V b = fma(spread, 2.53, 1.15);
    V height = (2.83 + 5.1 / b) * spread * probability(floor((n + 1) * p));
    Hat<V> hat{fma(p, 0.01, fma(b, 0.0248, -0.0873)), b, fma(n, p, 0.5), 0.92 - 4.2 / b, height, n};
    result = hat.sample(attempts, result, probability);
  }
  return select(chance > 0.5, trials - result, result);
}
