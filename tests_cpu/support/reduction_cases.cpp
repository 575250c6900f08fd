#include "tests_cpu/support/reduction_cases.h"

#include <set>

#include "tests_cpu/reference/reductions.h"

namespace opnum::test {
namespace {

// Sums are judged against the sum of their terms' sizes.
constexpr double kBound = 8;

// Ops that only compare or wrap meet any value. The others meet moderate ones, and now and then a
// NaN.
std::vector<Number> drawValues(const ReductionCase& test, std::mt19937_64& random) {
  static const std::set<std::string_view> kExact = {"Max",  "Min",     "AMax",
                                                    "AMin", "NormMax", "SimpleHammingDistance"};
  const std::string_view functor = test.op.functor;
  const Type& type = *test.type;
  const bool onlyCompares = kExact.contains(functor) || test.op.family == OPNUM_INDEX_REDUCE ||
                            test.op.family == OPNUM_REDUCE_BOOL ||
                            test.op.family == OPNUM_REDUCE_LONG;
  const bool takesLogarithms = functor.ends_with("Entropy") || functor.ends_with("BenchmarkOp");
  const bool wraps = !type.isInexact() && test.op.family == OPNUM_REDUCE_SAME && !takesLogarithms;
  const bool isProduct = functor.ends_with("Prod");
  const auto moderate = [&] {
    const Real unit = std::ldexp(static_cast<Real>(random()), -64);
    if (isProduct)
      return (random() % 2 == 0 ? 1 : -1) * std::exp((unit - 0.5L) / 4) *
             (type.kind == 'c' ? 0.7L : 1);
    return takesLogarithms ? unit * (type.isInexact() ? 1 : 4) + (type.isInexact() ? 0 : 1)
                           : (unit * 8) - 3;
  };
  std::vector<Number> values(lengthOf(test.shape));
  for (Number& value : values) {
    const bool isWild =
        wraps || (onlyCompares && random() % (test.variant % 2 == 0 ? 4 : 400) == 0);
    value = isWild ? type.draw(random) : Number(moderate(), type.kind == 'c' ? moderate() : 0);
    if (wraps && isProduct && random() % 500 != 0)
      value = type.wrap(static_cast<Whole>(value.real()) | 1);
  }
  if (type.kind == 'f' && test.variant % 3 == 0) values[random() % values.size()] = NAN;
  return values;
}

const Type& resultTypeOf(const ReductionCase& test) {
  const Type& type = *test.type;
  if (test.op.family == OPNUM_REDUCE_BOOL) return typeOf(OPNUM_BOOL);
  if (test.op.family == OPNUM_REDUCE_LONG) return typeOf(OPNUM_INT64);
  if (test.op.family == OPNUM_INDEX_REDUCE)
    return typeOf(test.variant % 2 == 0 ? OPNUM_INT64 : OPNUM_INT32);
  if (type.isInexact()) return type;
  if (test.op.family != OPNUM_REDUCE_SAME) return typeOf(OPNUM_FLOAT64);
  if (!std::string_view(test.op.functor).starts_with("Widening")) return type;
  return typeOf(type.kind == 'u' ? OPNUM_UINT64 : OPNUM_INT64);
}

opnumStatus execute(Device& device, const ReductionCase& test, const TestArray& x,
                    const TestArray& y, const TestArray& z, const std::vector<double>& parameters) {
  const auto call = [&](auto function, auto... second) {
    return function(device.context(), test.op.number, x.dataOn(device), x.shapeInfo(), second...,
                    z.dataOn(device), z.shapeInfo(), test.dims.data(),
                    static_cast<int32_t>(test.dims.size()), parameters.data(), OPNUM_FLOAT64,
                    static_cast<int32_t>(parameters.size()));
  };
  switch (test.op.family) {
    case OPNUM_REDUCE_SAME:
      return call(opnumExecReduceSame);
    case OPNUM_REDUCE_FLOAT:
      return call(opnumExecReduceFloat);
    case OPNUM_REDUCE_BOOL:
      return call(opnumExecReduceBool);
    case OPNUM_REDUCE_LONG:
      return call(opnumExecReduceLong);
    case OPNUM_INDEX_REDUCE:
      return call(opnumExecIndexReduce);
    case OPNUM_SUMMARY_STATS:
      return call(opnumExecSummaryStats);
    default:
      return call(opnumExecReduce3, y.dataOn(device), y.shapeInfo());
  }
}

// The elements of each sub-array, row-major.
std::vector<std::vector<Number>> subArraysOf(const TestArray& array, const Shape& kept) {
  std::vector<std::vector<Number>> parts(lengthOf(kept));
  int64_t index = 0;
  for (const Number value : array.values()) {
    int64_t part = 0;
    int64_t rest = index++;
    for (int64_t axis = std::ssize(kept) - 1, weight = 1; axis >= 0;
         weight *= kept[axis], rest /= array.shape()[axis--]) {
      part += rest % array.shape()[axis] % kept[axis] * weight;
    }
    parts[part].push_back(value);
  }
  return parts;
}

}  // namespace

std::vector<opnumOpInfo> reductionOps() {
  std::vector<opnumOpInfo> ops(opnumOpCount());
  for (int32_t i = 0; i < opnumOpCount(); ++i) opnumOpAt(i, &ops[i]);
  std::erase_if(ops, [](const opnumOpInfo& op) { return op.isReduction == 0; });
  return ops;
}

std::vector<ReductionCase> reductionCasesOf(const opnumOpInfo& op) {
  const std::vector<std::pair<Shape, std::vector<int32_t>>> shapes = {{{}, {}},
                                                                      {{5}, {}},
                                                                      {{7}, {0}},
                                                                      {{2100}, {0}},
                                                                      {{3, 133}, {1}},
                                                                      {{37, 5}, {1}},
                                                                      {{41, 35}, {0}},
                                                                      {{201, 3}, {0}},
                                                                      {{9, 2, 40}, {0, 2}},
                                                                      {{4, 3, 5, 2}, {1, 3}},
                                                                      {{11, 9}, {0, 1}}};
  std::vector<ReductionCase> cases;
  for (const Type& type : allTypes()) {
    if (((op.dtypes >> type.code) & 1) == 0) continue;
    for (const auto& [shape, dims] : shapes)
      cases.push_back({op, &type, shape, dims, static_cast<int>(cases.size())});
  }
  return cases;
}

Outcome runCase(Device& device, const ReductionCase& test) {
  std::mt19937_64 random(test.variant);
  const auto makeInput = [&] {
    TestArray array(*test.type, test.shape,
                    random() % 2 == 0 ? Shape{} : randomStrides(test.shape, random));
    array.set(drawValues(test, random));
    return array;
  };
  const TestArray x = makeInput();
  const TestArray y = makeInput();
  Shape kept = test.shape;
  for (const int32_t axis : test.dims) kept[axis] = 1;
  const TestArray z(resultTypeOf(test), kept, randomStrides(kept, random));
  const std::vector<double> parameters = parametersFor(test.op, test.variant);
  const Buffer before = z.snapshot();

  const std::string label =
      std::string(test.type->name) + ", variant " + std::to_string(test.variant) + ": ";
  if (execute(device, test, x, y, z, parameters) != OPNUM_OK)
    return {label + opnumLastErrorMessage(), {}};
  device.fetch(z.buffer());
  if (!z.changedOnlyItself(before)) return {label + "wrote outside z", {}};

  Outcome outcome{{}, z.values()};
  const auto xParts = subArraysOf(x, kept);
  const auto yParts = subArraysOf(y, kept);
  for (size_t i = 0; i < xParts.size() && outcome.failure.empty(); ++i) {
    const Expected<Number> want =
        referenceReduction(test.op.functor, *test.type, xParts[i], yParts[i], parameters);
    const double error = errorInUlps(z.type(), outcome.results[i], want.value,
                                     std::isnan(want.floor) ? 0 : want.floor);
    if (error > (z.type().bytes == 2 ? 1 : kBound)) {
      outcome.failure = label + "gave " + toString(outcome.results[i]) + ", not " +
                        toString(want.value) + " (" + std::to_string(error) + " ULP)";
    }
  }
  return outcome;
}

}  // namespace opnum::test
