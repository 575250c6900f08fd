#include "tests_cpu/reference/reductions.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numbers>

namespace opnum::test {
namespace {

using Result = Expected<Number>;

class SubArray {
 public:
  SubArray(const Type& type, std::span<const Number> x, std::span<const Number> y,
           std::span<const double> p)
      : type_(type), x_(x), y_(y), p_(p), n_(static_cast<Real>(x.size())) {}

  [[nodiscard]] Result reduce(std::string_view functor) const {
    using Test = std::function<bool(Number)>;
    const Test isFinite = [](Number v) {
      return std::isfinite(v.real()) && std::isfinite(v.imag());
    };
    const Test matches = [&](Number v) {
      return holds(v.real(), type_.round(p_[0]).real(), type_.round(p_[1]).real(),
                   static_cast<int>(p_[2]), type_);
    };
    const auto count = [&](const Test& test) {
      return static_cast<Real>(std::ranges::count_if(x_, test));
    };
    const auto some = [&](const Test& test) { return Result{count(test) > 0 ? 1 : 0}; };
    const auto zeros = [&] { return count([](Number v) { return v == Number(0); }); };
    const auto size = [](Real v) { return std::abs(v); };
    const auto norm1 = [&] { return sum([](Real a, Real) { return std::abs(a); }); };
    const auto squares = [&] { return sum([](Real a, Real) { return a * a; }); };
    const auto entropy = [&] {
      return sum([](Real a, Real) { return a == 0 ? 0 : -a * std::log(a); });
    };
    const auto extreme = [&](const std::function<Real(Real)>& score, bool takesSize) {
      const Real value = x_[best(score)].real();
      return exact(takesSize ? std::abs(value) : value);
    };
    const std::function<Real(Real)> up = [](Real v) { return v; };
    const std::function<Real(Real)> down = [](Real v) { return -v; };
    const std::function<Real(Real)> small = [](Real v) { return -std::abs(v); };

    const std::map<std::string_view, std::function<Result()>> table = {
        {"Sum", [&] { return total(type_); }},
        {"WideningSum", [&] { return total(widened()); }},
        {"Prod", [&] { return product(type_); }},
        {"WideningProd", [&] { return product(widened()); }},
        {"ASum", [&] { return type_.isInexact() ? norm1() : total(type_, true); }},
        {"Max", [&] { return extreme(up, false); }},
        {"Min", [&] { return extreme(down, false); }},
        {"AMax", [&] { return extreme(size, true); }},
        {"AMin", [&] { return extreme(small, true); }},
        {"ReduceSameBenchmarkOp", [&] { return benchmarkLoad(); }},
        {"ReduceFloatBenchmarkOp", [&] { return averaged(benchmarkLoad()); }},
        {"Mean", [&] { return averaged(total(typeOf(OPNUM_FLOAT64))); }},
        {"AMean", [&] { return averaged(norm1()); }},
        {"Norm1", norm1},
        {"SquaredNorm", squares},
        {"Norm2", [&] { return Result{std::sqrt(squares().value)}; }},
        {"NormFrobenius", [&] { return Result{std::sqrt(squares().value)}; }},
        {"NormMax", [&] { return Result{std::abs(x_[best(size)])}; }},
        {"NormP",
         [&] {
           return Result{
               std::pow(real(sum([&](Real a, Real) { return std::pow(std::abs(a), p_[0]); })),
                        1 / Real{p_[0]})};
         }},
        {"Entropy", entropy},
        {"LogEntropy",
         [&] {
           return Result{std::log(real(entropy())), entropy().floor / std::abs(entropy().value)};
         }},
        {"ShannonEntropy",
         [&] { return Result{entropy().value / std::log(2.0L), entropy().floor * 2}; }},
        {"LogSumExp", [&] { return logSumExp(x_[best(up)].real()); }},
        {"Any", [&] { return Result{zeros() < n_ ? 1 : 0}; }},
        {"All", [&] { return Result{zeros() == 0 ? 1 : 0}; }},
        {"IsFinite", [&] { return Result{count(isFinite) == n_ ? 1 : 0}; }},
        {"IsInfOrNan", [&] { return some(std::not_fn(isFinite)); }},
        {"IsNan",
         [&] {
           return some([](Number v) { return std::isnan(v.real()) || std::isnan(v.imag()); });
         }},
        {"IsInf",
         [&] {
           return some([](Number v) { return std::isinf(v.real()) || std::isinf(v.imag()); });
         }},
        {"IsPositive", [&] { return some([](Number v) { return v.real() > 0; }); }},
        {"IsNegative", [&] { return some([](Number v) { return v.real() < 0; }); }},
        {"CountNonZero", [&] { return Result{n_ - zeros()}; }},
        {"CountZero", [&] { return Result{zeros()}; }},
        {"MatchCondition", [&] { return Result{count(matches)}; }},
        {"IndexMax", [&] { return index(best(up)); }},
        {"IndexMin", [&] { return index(best(down)); }},
        {"IndexAbsoluteMax", [&] { return index(best(size)); }},
        {"IndexAbsoluteMin", [&] { return index(best(small)); }},
        {"FirstIndex",
         [&] {
           return index(count(matches) > 0 ? std::ranges::find_if(x_, matches) - x_.begin() : -1);
         }},
        {"LastIndex",
         [&] { return index(x_.rend() - std::find_if(x_.rbegin(), x_.rend(), matches) - 1); }},
        {"SummaryStatsVariance", [&] { return Result{variance(n_ == 1 ? 0 : 1)}; }},
        {"SummaryStatsStandardDeviation",
         [&] { return Result{std::sqrt(variance(n_ == 1 ? 0 : 1))}; }},
        {"Variance", [&] { return Result{variance(p_[0])}; }},
        {"StandardDeviation", [&] { return Result{std::sqrt(variance(p_[0]))}; }},
        {"ManhattanDistance", [&] { return sum([](Real a, Real b) { return std::abs(a - b); }); }},
        {"EuclideanDistance",
         [&] {
           return Result{std::sqrt(sum([](Real a, Real b) { return (a - b) * (a - b); }).value)};
         }},
        {"Dot", [&] { return sum(std::multiplies()); }},
        {"CosineSimilarity", [&] { return Result{cosine(), 1}; }},
        {"CosineDistance", [&] { return Result{1 - cosine(), 1}; }},
        {"JaccardDistance", [&] { return jaccard(); }},
        {"SimpleHammingDistance", [&] { return averaged(sum(std::not_equal_to())); }},
        {"EqualsWithEps", [&] { return sum([&](Real a, Real b) { return !isClose(a, b); }); }},
    };
    return table.at(functor)();
  }

 private:
  static Real real(const Result& result) { return result.value.real(); }
  static Result index(int64_t position) { return {static_cast<Real>(position)}; }
  [[nodiscard]] Result averaged(const Result& result) const {
    return {result.value / n_, result.floor / n_};
  }
  [[nodiscard]] Result exact(Real value) const {
    return {type_.isInexact() ? value : type_.wrap(static_cast<Whole>(value))};
  }

  [[nodiscard]] const Type& widened() const {
    if (type_.isInexact()) return type_;
    return typeOf(type_.kind == 'u' ? OPNUM_UINT64 : OPNUM_INT64);
  }

  [[nodiscard]] Result sum(const std::function<Real(Real, Real)>& term) const {
    Result result{};
    for (size_t i = 0; i < x_.size(); ++i) {
      const Real value = term(x_[i].real(), y_[i].real());
      result = {result.value + value, result.floor + std::abs(value)};
    }
    return result;
  }

  [[nodiscard]] Result total(const Type& as, bool ofSizes = false) const {
    Result result{};
    Whole whole = 0;
    for (const Number value : x_) {
      result = {result.value + value, result.floor + std::abs(value)};
      if (!as.isInexact())
        whole += static_cast<Whole>(ofSizes ? std::abs(value.real()) : value.real());
    }
    return as.isInexact() ? result : Result{as.wrap(whole)};
  }

  // Each factor may add a rounding error.
  [[nodiscard]] Result product(const Type& as) const {
    Number value = 1;
    uint64_t whole = 1;
    for (const Number factor : x_) {
      value = as.kind == 'c' ? value * factor : value.real() * factor.real();
      if (!as.isInexact()) whole *= static_cast<uint64_t>(static_cast<Whole>(factor.real()));
    }
    return as.isInexact() ? Result{value, std::abs(value) * std::sqrt(n_)} : Result{as.wrap(whole)};
  }

  // The first NaN, or else the first with the highest score.
  [[nodiscard]] int64_t best(const std::function<Real(Real)>& score) const {
    int64_t found = 0;
    for (int64_t i = 1; i < std::ssize(x_) && !std::isnan(x_[found].real()); ++i) {
      if (std::isnan(x_[i].real()) || score(x_[i].real()) > score(x_[found].real())) found = i;
    }
    return found;
  }

  [[nodiscard]] Result benchmarkLoad() const {
    constexpr Real kE = std::numbers::e_v<Real>;
    constexpr Real kPi = std::numbers::pi_v<Real>;
    const Result load = sum([](Real a, Real) {
      return (a * a * a) +
             (std::log(a) * std::sin(a) / std::tanh(kE * kPi * a) * std::sqrt(kPi / a)) -
             std::atan(kE / a);
    });
    return {load.value, load.floor + n_};
  }

  [[nodiscard]] Result logSumExp(Real most) const {
    if (!std::isfinite(most)) return {most};
    return {most + std::log(real(sum([&](Real a, Real) { return std::exp(a - most); }))),
            std::abs(most) + 1};
  }

  [[nodiscard]] Real variance(Real correction) const {
    const Real mean = real(sum([](Real a, Real) { return a; })) / n_;
    return n_ > correction ? real(sum([&](Real a, Real) { return (a - mean) * (a - mean); })) /
                                 (n_ - correction)
                           : NAN;
  }

  [[nodiscard]] Real cosine() const {
    return real(sum(std::multiplies())) / std::sqrt(real(sum([](Real a, Real) { return a * a; })) *
                                                    real(sum([](Real, Real b) { return b * b; })));
  }

  [[nodiscard]] Result jaccard() const {
    const Result most =
        sum([](Real a, Real b) { return std::isnan(a + b) ? NAN : std::max(a, b); });
    const Real value = 1 - (real(sum([](Real a, Real b) { return std::min(a, b); })) / real(most));
    return {value, (1 + std::abs(value)) * most.floor / std::abs(most.value)};
  }

  [[nodiscard]] bool isClose(Real a, Real b) const {
    return a == b || (std::isfinite(a) && std::isfinite(b) &&
                      std::abs(a - b) <= p_[2] * std::max({1.0L, std::abs(a), std::abs(b)}));
  }

  const Type& type_;
  std::span<const Number> x_;
  std::span<const Number> y_;
  std::span<const double> p_;
  Real n_;
};

}  // namespace

Expected<Number> referenceReduction(std::string_view functor, const Type& type,
                                    std::span<const Number> x, std::span<const Number> y,
                                    std::span<const double> parameters) {
  return SubArray(type, x, y, parameters).reduce(functor);
}

}  // namespace opnum::test
