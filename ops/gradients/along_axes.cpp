// The derivatives of reductions, and of the ops along an axis.

#include <algorithm>
#include <numbers>

#include "ops/program/formulas.h"

namespace opnum {
namespace {

// z = op(x, y), and g is z's gradient. The axes count from the end, and a reduction keeps them.
struct Fold {
  Term g;
  Term z;
  Term x;
  Term y;
  const CatalogueStep& step;

  [[nodiscard]] double parameter(size_t i) const {
    return i < step.parameters.size() ? step.parameters[i].as<double>() : 0;
  }
  [[nodiscard]] double count() const {
    return static_cast<double>(x.length()) / static_cast<double>(z.length());
  }
  [[nodiscard]] Term along(std::string_view op, const Term& values) const {
    return values.reduce(op, step.dims, true);
  }
  [[nodiscard]] Fold swapped() const { return {g, z, y, x, step}; }
};

// Elements that tie for the extreme share the gradient equally.
Term toExtremes(const Fold& f, const Term& candidates) {
  const Term isExtreme = candidates.apply("equal", f.z).cast(f.g.dtype);
  return isExtreme * (f.g / f.along("reduce_sum", isExtreme));
}

Term scanned(const Term& x, std::string_view op, int64_t axis, bool isExclusive, bool isReversed) {
  const std::array flags = {isExclusive ? 1.0 : 0.0, isReversed ? 1.0 : 0.0};
  return x.with(x.program().alongAxis(findOpByName(op), x, axis, flags));
}

// Dividing z by x would fail at a zero.
Term productOfOthers(const Fold& f) {
  return onLines(f.x, f.step.dims, [](const Term& lines) {
    return scanned(lines, "cumulative_prod", -1, true, false) *
           scanned(lines, "cumulative_prod", -1, true, true);
  });
}

// Half the slope of a variance.
Term scaledDeviations(const Fold& f) {
  const bool isNd4js = f.step.op->number < OPNUM_FIRST_OWN_OP;
  const double freedom = isNd4js ? std::max(f.count() - (f.parameter(0) != 0 ? 1 : 0), 1.0)
                                 : std::max(f.count() - f.parameter(0), 0.0);
  return (f.x - f.along("mean", f.x)) * (f.g / freedom);
}

Term entropySlope(const Fold& f) { return -(f.x.apply("log") + 1); }

Term cosineGradient(const Fold& f, const Term& cosine) {
  const Term length = f.along("norm2", f.x);
  return (f.y / f.along("norm2", f.y) - f.x / length * cosine) * (f.g / length);
}

Term jaccardGradient(const Fold& f) {
  const Term side = (f.x - f.y).apply("sign");
  return (side - f.z * (side + 1) * 0.5) * (f.g / f.along("reduce_sum", f.x.apply("maximum", f.y)));
}

Term softmaxGradient(const Fold& f) { return f.z * (f.g - f.along("reduce_sum", f.g * f.z)); }

// The gradient of x[i] is the product before it, times s[i] = g[i] + x[i + 1] s[i + 1]. Each round
// doubles the number of terms in s, and nothing is divided.
Term runningProductGradient(const Fold& f) {
  ProgramBuilder& program = f.x.program();
  const int32_t axis = f.step.dims[0];
  const int64_t length = f.x.size(axis);
  const auto forwards = [&](const Term& line) {
    return f.parameter(1) != 0 ? line.with(line.flipped(axis)) : line;
  };
  const auto ahead = [&](const Term& line, int64_t by) {
    const Ref rest = line.sliced(axis, by, length - by);
    const Ref zeros = program.full(0, line.dtype, line.sliced(axis, 0, by).shape);
    return line.with(program.join(std::array{rest, zeros}, axis));
  };
  const Term x = forwards(f.x);
  Term sums = f.parameter(0) != 0 ? ahead(forwards(f.g), 1) : forwards(f.g);
  Term factors = ahead(x, 1);
  for (int64_t span = 1; span < length; span *= 2) {
    sums = sums + factors * ahead(sums, span);
    factors = factors * ahead(factors, span);
  }
  return forwards(scanned(x, "cumulative_prod", axis, true, false) * sums);
}

Term sortGradient(const Fold& f) {
  ProgramBuilder& program = f.x.program();
  const OpInfo& argsort = findOpByName("argsort");
  const int32_t axis = f.step.dims[0];
  const Ref order = program.alongAxis(argsort, f.x, axis, std::array{f.parameter(0)});
  const Ref ranks = program.alongAxis(argsort, order, axis);
  return f.g.with(pickedFromLines(f.g.with(f.g.movedAxis(axis, -1)), ranks.movedAxis(axis, -1))
                      .movedAxis(-1, axis));
}

// The ops with two operands are symmetric in them, so one formula gives both gradients.
struct FoldRule {
  std::string_view names;
  Term (*partial)(const Fold& f);
};

#define OPNUM_IS(...) [](const Fold& f) -> Term { return __VA_ARGS__; }

constexpr auto kFoldRules = std::to_array<FoldRule>({
    {"reduce_sum sum", OPNUM_IS(f.g)},
    {"mean", OPNUM_IS(f.g / f.count())},
    {"reduce_max reduce_min", OPNUM_IS(toExtremes(f, f.x))},
    {"abs_max abs_min norm_max", OPNUM_IS(toExtremes(f, f.x.apply("abs")) * f.x.apply("sign"))},
    {"reduce_prod prod", OPNUM_IS(f.g* productOfOthers(f))},
    {"abs_sum norm1", OPNUM_IS(f.g* f.x.apply("sign"))},
    {"abs_mean", OPNUM_IS(f.g / f.count() * f.x.apply("sign"))},
    {"norm2 norm_frobenius", OPNUM_IS(f.g* f.x.apply("divide_no_nan", f.z))},
    {"norm_p",
     OPNUM_IS(f.x.apply("equal", 0)
                  .where(0, f.g* f.x.apply("sign") *
                                (f.x.apply("abs") / f.z).apply("pow", f.parameter(0) - 1)))},
    {"squared_norm", OPNUM_IS(f.g * 2 * f.x)},
    {"logsumexp", OPNUM_IS(f.g*(f.x - f.z).apply("exp"))},
    {"entropy", OPNUM_IS(f.g* entropySlope(f))},
    {"shannon_entropy", OPNUM_IS(f.g* std::numbers::log2e* entropySlope(f))},
    {"log_entropy", OPNUM_IS(f.g / f.z.apply("exp") * entropySlope(f))},
    {"variance var", OPNUM_IS(scaledDeviations(f) * 2)},
    {"standard_deviation std", OPNUM_IS(scaledDeviations(f).apply("divide_no_nan", f.z))},
    {"dot", OPNUM_IS(f.g* f.y)},
    {"manhattan_distance", OPNUM_IS(f.g*(f.x - f.y).apply("sign"))},
    {"euclidean_distance", OPNUM_IS(f.g*(f.x - f.y).apply("divide_no_nan", f.z))},
    {"cosine_similarity", OPNUM_IS(cosineGradient(f, f.z))},
    {"cosine_distance", OPNUM_IS(-cosineGradient(f, 1 - f.z))},
    {"jaccard_distance", jaccardGradient},
    {"count_not_close hamming_distance", OPNUM_IS(f.g.with(Ref()))},
    {"softmax", softmaxGradient},
    {"log_softmax", OPNUM_IS(f.g - f.z.apply("exp") * f.along("reduce_sum", f.g))},
    {"cumulative_sum", OPNUM_IS(scanned(f.g, "cumulative_sum", f.step.dims[0], f.parameter(0) != 0,
                                        f.parameter(1) == 0))},
    {"cumulative_prod", runningProductGradient},
    {"sort", sortGradient},
});

#undef OPNUM_IS

}  // namespace

std::vector<Ref> CatalogueStep::derivative(const Backward& step) const {
  const auto rule = std::ranges::find_if(
      kFoldRules, [&](const FoldRule& each) { return hasWord(each.names, op->name); });
  if (isRandom() || rule == kFoldRules.end()) refuseDerivative(op->name);
  const Term g(step.program, step.gradients[0]);
  const auto widened = [&](const Ref& value) { return g.with(value).cast(g.dtype); };
  const Fold fold{g, widened(step.outputs[0]), widened(step.inputs.front()),
                  widened(step.inputs.back()), *this};
  std::vector<Ref> gradients(step.inputs.size());
  for (size_t i = 0; i < gradients.size(); ++i) {
    if (step.isWanted[i]) gradients[i] = rule->partial(i == 0 ? fold : fold.swapped());
    if (gradients[i].exists()) gradients[i] = gradients[i].broadcastTo(step.inputs[i].shape);
  }
  return gradients;
}

}  // namespace opnum
