// ND4J's ops that go by an element's rank in its line.

#include <algorithm>
#include <cmath>

#include "ops/library/arrays/standard.h"
#include "ops/library/named_op.h"

namespace opnum {
namespace {

Ref nthElement(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Ref& x = call.inputs[0];
  if (x.rank() == 0) fail(OPNUM_WRONG_SHAPE, "x needs an axis");
  const Term n(program, program.cast(call.scalar(1), DType::INT64));
  program.check((n >= 0) & (n < static_cast<double>(x.size(-1))), OPNUM_OUT_OF_RANGE,
                "n is out of range for the last axis");
  const Ref sorted = program.alongAxis(findOpByName("sort"), x, -1);
  return program.take(call.attributes.flag("reverse") ? sorted.flipped(-1) : sorted, n, -1);
}

// Where ND4J's "nearest" has a tie it takes the lower element, and NumPy's the even one.
double rankOfPercentile(const Attributes& attributes, double lastRank) {
  const double q = attributes.number("q");
  if (!(q >= 0 && q <= 100))
    fail(OPNUM_INVALID_ARGUMENT, "q is ", q, ", but must be from 0 to 100");
  const double rank = lastRank * q / 100;
  const double method = attributes.number("method");
  if (method == 0) return std::floor(rank);
  if (method == 1) return std::ceil(rank);
  if (method == 2) return std::ceil(rank - 0.5);
  fail(OPNUM_INVALID_ARGUMENT, "method is ", method, ", but must be 0, 1 or 2");
}

Ref percentile(const NamedCall& call) {
  constexpr int64_t kNearestQuantile = 10;
  const Ref& x = call.inputs[0];
  Shape axes(call.attributes.integers("axes").begin(), call.attributes.integers("axes").end());
  if (axes.empty()) axes.push_back(OPNUM_ALL_AXES);
  const AxisSet reduced = resolveAxes(axesFrom(axes), x.rank());
  int64_t length = 1;
  for (int axis = 0; axis < x.rank(); ++axis)
    length = times(length, reduced[axis] ? x.shape[axis] : 1);
  const auto lastRank = static_cast<double>(std::max<int64_t>(length - 1, 0));
  const double quantile = rankOfPercentile(call.attributes, lastRank) / std::max(lastRank, 1.0);

  Arguments arguments{{}, {kNearestQuantile}, {call.attributes.flag("keep_dims")}, {}};
  arguments.integers.insert(arguments.integers.end(), axes.begin(), axes.end());
  return lowerNamedOp(call.program, "opnum_quantile",
                      {x, call.program.constant(quantile, DType::FLOAT64)}, arguments)[0];
}

Ref inTopK(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Term scores = call.term(0);
  requireRank(scores, 2, "the predictions");
  requireShape(call.inputs[1], Shape{scores.shape[0]}, "the targets");
  const Term targets = scores.with(program.asIndexes(call.inputs[1]).withAxis(1));
  const Term k = scores.with(
      call.has(2) ? program.asIndexes(call.scalar(2))
                  : program.constant(Value(call.attributes.integer("k")), DType::INT64));
  program.check(k >= 0, OPNUM_INVALID_ARGUMENT, "k is negative");
  if (scores.length() == 0) return program.full(0, DType::BOOL, call.inputs[1].shape);

  const Term isClass = (targets >= 0) & (targets < static_cast<double>(scores.shape[1]));
  const Term own = scores.with(takeAlongAxis(program, scores, isClass.where(targets, 0.0), -1));
  const Term isEarlier = targets > counting(program, scores.shape[1]);
  const Term isAhead = (scores > own) | (scores.apply("equal", own) & isEarlier);
  const Term rank = isAhead.reduce("count_nonzero", {1}, true);
  return (isClass & own.apply("equal", own) & (rank < k)).at(1, 0);
}

constexpr auto kRankOps = std::to_array<NamedOp>({
    {"nth_element", "x n", "I reverse B reverse",
     "The nth smallest along the last axis, counted from 0, or in reverse the nth largest.",
     single<nthElement>},
    {"percentile", "x", "T q method=2 keep_dims I axes*",
     "The element at q percent of the sorted axes, or of all. Method 0 takes the lower of two, 1 "
     "the higher and 2 the nearer.",
     single<percentile>},
    {"in_top_k", "predictions targets [k]", "I k B sorted",
     "Whether each row's target is among its k highest predictions. Of equal ones, the earlier is "
     "the higher.",
     single<inTopK>},
});

}  // namespace

std::span<const NamedOp> rankOps() { return kRankOps; }

}  // namespace opnum
