// Our own ops that pick elements by their rank: medians, quantiles and the top k.

#include <algorithm>
#include <cmath>

#include "ops/library/arrays/shapes.h"
#include "ops/library/arrays/standard.h"
#include "ops/library/named_op.h"

namespace opnum {
namespace {

// x as [lines, n], where each line has the elements that are reduced together.
struct ReducedLines {
  ReducedLines(ProgramBuilder& program, const Ref& x, Sizes axes, bool keepsDims) {
    requireReal(x, "x");
    const AxisSet reduced = resolveAxes(axesFrom(axes), x.rank());
    int64_t length = 1;
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (reduced[axis]) length = times(length, x.shape[axis]);
      if (!reduced[axis] || keepsDims) resultShape.push_back(reduced[axis] ? 1 : x.shape[axis]);
    }
    lines = program.reshape(x.permuted(spannedLast(axes, x.rank())),
                            Shape{productOf(resultShape), length});
    // Gathering each line by itself would read all of x for each. And selection needs room for a
    // line, which a memory limit counts only if it is there.
    if (lines.strides[1] == 0 || (lines.shape[0] > 1 && std::abs(lines.strides[1]) > 1))
      lines = program.copy(lines);
  }

  Ref lines;
  Shape resultShape;
};

// [lines, ranks]. They are NaN for a line that has one.
Ref elementsOfRanks(ProgramBuilder& program, const Ref& lines, Sizes ranks) {
  constexpr int64_t kShortLine = 128;
  constexpr size_t kMostSelected = 32;
  std::vector<int64_t> distinct(ranks.begin(), ranks.end());
  std::ranges::sort(distinct);
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
  const auto columns = [&](const Ref& x, const auto& placeOf) {
    return program.take(x,
                        program.table(std::ssize(ranks), DType::INT64,
                                      [&](int64_t i) -> int64_t { return placeOf(ranks[i]); }),
                        1);
  };
  if (lines.shape[1] <= kShortLine || distinct.size() > kMostSelected) {
    const Ref sorted = program.alongAxis(findOpByName("sort"), lines, 1);
    const Ref last = sorted.sliced(1, sorted.shape[1] - 1, 1);
    return program.apply("where",
                         {program.apply("isnan", {last}), last, columns(sorted, std::identity())});
  }
  const Layout layout(lines.dtype, Shape{lines.shape[0], std::ssize(distinct)});
  const Ref selected = program.algorithm({Algorithm::kSelect, distinct}, {lines}, {&layout, 1})[0];
  return columns(selected, [&](int64_t rank) {
    return std::ranges::lower_bound(distinct, rank) - distinct.begin();
  });
}

Ref median(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const ReducedLines x(program, call.inputs[0], call.attributes.integers("axes"),
                       call.attributes.flag("keep_dims"));
  const DType dtype = inexactTypeOf(x.lines.dtype);
  const int64_t n = x.lines.shape[1];
  if (x.lines.length() == 0) return program.full(NAN, dtype, x.resultShape);
  const Ref middle = program.cast(elementsOfRanks(program, x.lines, Shape{(n - 1) / 2, n / 2}),
                                  withoutHalves(dtype));
  const Ref low = middle.at(1, 0);
  const Ref high = middle.at(1, 1);
  const Ref mean = program.apply("multiply", program.apply("add", {low, high}), 0.5);
  const Ref safeMean = program.apply(
      "add", {program.apply("multiply", low, 0.5), program.apply("multiply", high, 0.5)});
  const Ref z = program.apply("where", {program.apply("isinf", {mean}), safeMean, mean});
  return program.reshape(program.cast(z, dtype), x.resultShape);
}

// By NumPy's names, and after Hyndman and Fan.
enum class QuantileMethod : uint8_t {
  kLinear,
  kMidpoint,
  kAveragedInvertedCdf,
  kInterpolatedInvertedCdf,
  kHazen,
  kWeibull,
  kMedianUnbiased,
  kNormalUnbiased,
  // These give one of the elements.
  kLower,
  kHigher,
  kNearest,
  kInvertedCdf,
  kClosestObservation
};

// The rank of a quantile, which lies between two elements unless it is whole.
double rankOfQuantile(QuantileMethod method, double q, double n) {
  using enum QuantileMethod;
  const double linear = (n - 1) * q;
  const auto plotted = [&](double alpha, double beta) {
    return (n * q) + (alpha + (q * (1 - alpha - beta))) - 1;
  };
  switch (method) {
    case kLinear:
      return linear;
    case kMidpoint:
      return (std::floor(linear) + std::ceil(linear)) / 2;
    case kAveragedInvertedCdf:
      return (std::floor(n * q) + std::ceil(n * q) - 1) / 2;
    case kInterpolatedInvertedCdf:
      return plotted(0, 1);
    case kHazen:
      return plotted(0.5, 0.5);
    case kWeibull:
      return plotted(0, 0);
    case kMedianUnbiased:
      return plotted(1.0 / 3, 1.0 / 3);
    case kNormalUnbiased:
      return plotted(0.375, 0.375);
    case kLower:
      return std::floor(linear);
    case kHigher:
      return std::ceil(linear);
    case kNearest:
      return std::rint(linear);
    case kInvertedCdf:
      return std::ceil(n * q) - 1;
    default:
      return std::rint(n * q) - 1;
  }
}

// From the nearer end, as NumPy's is. If the difference overflows, each end is weighted.
Ref interpolated(ProgramBuilder& program, const Ref& low, const Ref& high, const Ref& weight) {
  const Ref rest = program.apply("one_minus", {weight});
  const Ref gap = program.apply("subtract", {high, low});
  const Ref fromLow = program.apply("add", {low, program.apply("multiply", {gap, weight})});
  const Ref fromHigh = program.apply("subtract", {high, program.apply("multiply", {gap, rest})});
  const Ref weighted = program.apply(
      "add", {program.apply("multiply", {low, rest}), program.apply("multiply", {high, weight})});
  return program.apply(
      "where",
      {program.apply("isfinite", {gap}),
       program.apply("where", {program.apply("less", weight, 0.5), fromLow, fromHigh}), weighted});
}

Ref quantiles(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const ReducedLines x(program, call.inputs[0], call.attributes.integers("axes"),
                       call.attributes.flag("keep_dims"));
  const auto method = static_cast<QuantileMethod>(
      call.attributes.choice("method", static_cast<int64_t>(QuantileMethod::kClosestObservation)));
  requireReal(call.inputs[1], "q");
  const Tensor given = program.contents(call.inputs[1], DType::FLOAT64);
  const int64_t count = call.inputs[1].length();
  const auto n = static_cast<double>(x.lines.shape[1]);
  const double whole = call.attributes.flag("percent") ? 100 : 1;
  Shape ranks(2 * count);
  const Ref weights = program.table(count, DType::FLOAT64, [&](int64_t i) {
    const double q = reinterpret_cast<const double*>(given.data())[i];
    if (!(q >= 0 && q <= whole))
      fail(OPNUM_INVALID_ARGUMENT, "q holds ", q, ", but must be from 0 to ", whole);
    const double rank = std::max(std::min(rankOfQuantile(method, q / whole, n), n - 1), 0.0);
    ranks[i] = std::min(static_cast<int64_t>(rank), x.lines.shape[1] - 1);
    ranks[count + i] = ranks[i] + (rank > std::floor(rank) ? 1 : 0);
    // A weight of 0 would turn an infinity into NaN.
    return ranks[i] == ranks[count + i] ? 0.5 : rank - std::floor(rank);
  });
  const bool picks = method >= QuantileMethod::kLower;
  const DType dtype = picks ? x.lines.dtype : inexactTypeOf(x.lines.dtype);
  Shape shape = call.inputs[1].shape;
  shape.insert(shape.end(), x.resultShape.begin(), x.resultShape.end());
  if (n == 0 && kindOf(dtype) != Kind::kFloat)
    fail(OPNUM_WRONG_SHAPE, "the axes are empty, so there is no element to pick");
  if (x.lines.length() == 0 || count == 0) return program.full(NAN, dtype, shape);
  const Ref ends = program.cast(elementsOfRanks(program, x.lines, ranks), withoutHalves(dtype));
  const Ref low = ends.sliced(1, 0, count);
  const Ref z = picks ? low
                      : interpolated(program, low, ends.sliced(1, count, count),
                                     program.cast(weights, ends.dtype));
  return program.reshape(program.cast(z, dtype).swappedLastAxes(), shape);
}

Refs topElements(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const int64_t axis = call.attributes.integer("axis");
  const int64_t k = call.attributes.integer("k");
  const int64_t length = call.inputs[0].size(axis);
  const ReducedLines x(program, call.inputs[0], {&axis, 1}, false);
  if (k < 0 || k > length)
    fail(OPNUM_INVALID_ARGUMENT, "k is ", k, ", but the axis has ", length, " elements");
  const Shape flat{x.lines.shape[0], k};
  Refs results = program.algorithm(
      {.algorithm = Algorithm::kTopK, .isDescending = !call.attributes.flag("smallest")}, {x.lines},
      std::array{Layout(x.lines.dtype, flat), Layout(DType::INT64, flat)});
  Shape shape = x.resultShape;
  shape.push_back(k);
  for (Ref& z : results) z = program.reshape(z, shape).movedAxis(-1, axis);
  return results;
}

constexpr auto kOrderStatisticOps = std::to_array<NamedOp>({
    {"opnum_median", "x", "I axes* B keep_dims", "`median`.", single<median>},
    {"opnum_quantile", "x q", "I method axes* B keep_dims percent",
     "`quantile`. Method 0 is linear; `ops/library/analysis/order_statistics.cpp` lists the "
     "others.",
     single<quantiles>, staticFrom<1>},
    {"opnum_top_k", "x -> values indexes", "I k axis=-1 B smallest", "`top_k`.", topElements},
});

}  // namespace

std::span<const NamedOp> orderStatisticOps() { return kOrderStatisticOps; }

}  // namespace opnum
