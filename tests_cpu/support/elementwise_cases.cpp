#include "tests_cpu/support/elementwise_cases.h"

#include <algorithm>
#include <stdexcept>

namespace opnum::test {
namespace {

using enum Arrangement;

bool inFamily(const opnumOpInfo& op, std::string_view prefix) {
  return std::string_view(op.familyName).starts_with(prefix);
}

std::vector<const Type*> resultTypesOf(const opnumOpInfo& op, const Type& type) {
  if (std::string_view(op.familyName).ends_with("_bool")) return {&typeOf(OPNUM_BOOL)};
  std::vector<const Type*> types;
  const bool givesParts = type.kind == 'c' && givesRealResult(op);
  for (const Type& other : allTypes()) {
    const bool isFloatOption =
        op.family == OPNUM_TRANSFORM_FLOAT && other.kind == (type.kind == 'c' ? 'c' : 'f');
    const bool isPart = givesParts && other.kind == 'f' && other.digits == type.digits;
    if (op.family == OPNUM_TRANSFORM_ANY || isFloatOption || isPart ||
        (&other == &type && op.family != OPNUM_TRANSFORM_FLOAT)) {
      types.push_back(&other);
    }
  }
  return types;
}

struct Arrays {
  std::vector<TestArray> inputs;
  TestArray z;
  std::vector<int32_t> dims = {};
};

Shape shapeFor(Arrangement arrangement) {
  if (arrangement == kContiguous) return {4, 64};
  if (arrangement == kOddLength) return {101};
  if (arrangement == kSingle) return {};
  return arrangement == kEmpty ? Shape{3, 0} : Shape{9, 9};
}

Shape stridesFor(Arrangement arrangement, int operand) {
  if (arrangement == kStrided) return {50, 2 + operand};
  if (arrangement == kReversed) return {operand == 0 ? 9 : -9, operand == 2 ? 1 : -1};
  return arrangement == kTransposed && operand % 2 == 1 ? Shape{1, 9} : Shape{};
}

Arrays arrange(const ElementwiseCase& test) {
  const Shape shape = shapeFor(test.arrangement);
  Arrays arrays{{}, {*test.resultType, shape, stridesFor(test.arrangement, 0)}};
  for (int i = 1; i <= test.op.operandCount; ++i) {
    if (i == 2 && inFamily(test.op, "scalar")) {
      arrays.inputs.emplace_back(*test.type, Shape{});
    } else if (test.arrangement == kBroadcast) {
      arrays.inputs.emplace_back(*test.type, i == 1 ? Shape{9} : Shape{9, 1});
      if (inFamily(test.op, "broadcast")) arrays.dims = {0};
    } else if (test.arrangement == kInPlace && i == 1) {
      arrays.inputs.push_back(arrays.z);
    } else if (test.arrangement == kOverlapping) {
      arrays.inputs.push_back(i == 1 ? arrays.z.alias({}, -1) : arrays.z.alias({1, 9}, 0));
    } else {
      arrays.inputs.emplace_back(*test.type, shape, stridesFor(test.arrangement, i));
    }
  }
  return arrays;
}

// Through the family's own entry point.
opnumStatus execute(Device& device, const opnumOpInfo& op, const Arrays& arrays,
                    const std::vector<double>& parameters) {
  const auto call = [&](auto function, auto... arguments) {
    return function(device.context(), op.number, arguments..., parameters.data(), OPNUM_FLOAT64,
                    static_cast<int32_t>(parameters.size()));
  };
  const auto input = [&](size_t i) -> const TestArray& {
    return arrays.inputs[std::min(i, arrays.inputs.size() - 1)];
  };
  const void* x = input(0).dataOn(device);
  const void* y = input(1).dataOn(device);
  void* z = arrays.z.dataOn(device);
  const auto one = [&](auto function) {
    return call(function, x, input(0).shapeInfo(), z, arrays.z.shapeInfo());
  };
  const auto two = [&](auto function, auto... dims) {
    return call(function, x, input(0).shapeInfo(), y, input(1).shapeInfo(), z, arrays.z.shapeInfo(),
                dims...);
  };
  const auto spanning = [&](auto function) {
    return two(function, arrays.dims.data(), static_cast<int32_t>(arrays.dims.size()));
  };
  switch (op.family) {
    case OPNUM_TRANSFORM_SAME:
      return one(opnumExecTransformSame);
    case OPNUM_TRANSFORM_FLOAT:
      return one(opnumExecTransformFloat);
    case OPNUM_TRANSFORM_STRICT:
      return one(opnumExecTransformStrict);
    case OPNUM_TRANSFORM_BOOL:
      return one(opnumExecTransformBool);
    case OPNUM_TRANSFORM_ANY:
      return one(opnumExecTransformAny);
    case OPNUM_SCALAR:
      return two(opnumExecScalar);
    case OPNUM_SCALAR_BOOL:
      return two(opnumExecScalarBool);
    case OPNUM_SCALAR_INT:
      return two(opnumExecScalarInt);
    case OPNUM_PAIRWISE:
      return two(opnumExecPairwiseTransform);
    case OPNUM_PAIRWISE_BOOL:
      return two(opnumExecPairwiseTransformBool);
    case OPNUM_PAIRWISE_INT:
      return two(opnumExecPairwiseTransformInt);
    case OPNUM_BROADCAST:
      return spanning(opnumExecBroadcast);
    case OPNUM_BROADCAST_BOOL:
      return spanning(opnumExecBroadcastBool);
    case OPNUM_BROADCAST_INT:
      return spanning(opnumExecBroadcastInt);
    default:
      return call(opnumExecTernary, x, input(0).shapeInfo(), y, input(1).shapeInfo(),
                  input(2).dataOn(device), input(2).shapeInfo(), z, arrays.z.shapeInfo());
  }
}

template <class T, class Convert>
Operands<T> converted(const Operands<Number>& a, const Convert& to) {
  return {to(a.x), to(a.y), to(a.w), {to(a.p[0]), to(a.p[1]), to(a.p[2]), to(a.p[3])}, a.type};
}

}  // namespace

std::vector<opnumOpInfo> elementwiseOps() {
  std::vector<opnumOpInfo> ops;
  for (int32_t i = 0; i < opnumOpCount(); ++i) {
    opnumOpInfo op{};
    opnumOpAt(i, &op);
    const auto isIn = [&](std::string_view prefix) { return inFamily(op, prefix); };
    if (std::ranges::any_of(std::array{"transform", "scalar", "pairwise", "broadcast", "ternary"},
                            isIn))
      ops.push_back(op);
  }
  return ops;
}

std::vector<ElementwiseCase> casesOf(const opnumOpInfo& op) {
  std::vector<ElementwiseCase> cases;
  const int variants = std::string_view(op.parameters).ends_with("mode") ? 16 : 2;
  for (const Type& type : allTypes()) {
    if (((op.dtypes >> type.code) & 1) == 0) continue;
    for (const Type* result : resultTypesOf(op, type)) {
      for (int variant = 0; variant < variants; ++variant)
        cases.push_back({op, &type, result, kContiguous, variant});
      for (int i = 1; i < static_cast<int>(kCount); ++i) {
        const auto arrangement = static_cast<Arrangement>(i);
        if (arrangement < kInPlace || result == &type)
          cases.push_back({op, &type, result, arrangement, variants + i});
      }
    }
  }
  return cases;
}

Judge::Judge(const opnumOpInfo& op, const Type& type, const Type& resultType,
             std::span<const double> parameters)
    : type_(type),
      resultType_(resultType),
      isCast_(op.family == OPNUM_TRANSFORM_ANY),
      keepsSignOfZero_(definesSignOfZero(op)),
      real_(floatReference<Real>(op)),
      complex_(complexReference(op)),
      integer_(integerReference(op)),
      bound_(type.kind == 'c' ? complex_.bound : real_.bound) {
  const bool isKnown = type.kind == 'c' ? complex_.function != nullptr
                                        : real_.function != nullptr || integer_ != nullptr;
  if (!isKnown && !isCast_)
    throw std::logic_error("tests_cpu/reference has nothing for " + referenceKey(op));
  shared_.type = &type;
  const bool hasMode = std::string_view(op.parameters).ends_with("mode");
  for (size_t i = 0; i < parameters.size(); ++i) {
    shared_.p[i] =
        hasMode && i + 1 == parameters.size() ? parameters[i] : type.round(parameters[i]);
  }
  if (resultType.bytes == 2 || &resultType != &type)
    bound_ = std::min(std::max(bound_, real_.bound > 0 ? 1.0 : 0.0),
                      resultType.bytes == 2 ? 1 : bound_ + 1);
  // ND4J's "logical" ops truncate floats, and work on the bits.
  if (type.kind == 'f' && real_.function != nullptr) integer_ = nullptr;
}

Expected<Number> Judge::expected(Number x, Number y, Number w) const {
  const Operands<Number> operands{x, y, w, shared_.p, &type_};
  if (isCast_)
    return {type_.isInexact() ? resultType_.round(x)
                              : resultType_.wrap(static_cast<Whole>(x.real()))};
  if (type_.kind == 'c') return complex_.function(operands);
  if (integer_ != nullptr) {
    const auto whole = [&](Number value) {
      return static_cast<Whole>(
          (type_.kind == 'f' ? typeOf(OPNUM_INT64).round(value) : value).real());
    };
    return {resultType_.wrap(integer_(converted<Whole>(operands, whole)))};
  }
  const Expected<Real> result =
      real_.function(converted<Real>(operands, [](Number value) { return value.real(); }));
  return {result.value, result.floor};
}

double Judge::error(Number got, const Expected<Number>& want) const {
  const Real value = want.value.real();
  if (!resultType_.isInexact() && real_.bound > 0 && integer_ == nullptr && std::isfinite(value)) {
    // Integers that compute as float64 may land on either side of a whole number.
    const Real slack =
        real_.bound * typeOf(OPNUM_FLOAT64).ulp(std::max(std::abs(value), want.floor));
    const bool isNear = got.real() >= resultType_.round(value - slack).real() &&
                        got.real() <= resultType_.round(value + slack).real();
    return isNear || (resultType_.kind == 'b' && std::abs(value) <= slack) ||
                   got == resultType_.round(value)
               ? 0
               : HUGE_VAL;
  }
  const bool isRealZero =
      type_.kind == 'f' && resultType_.kind == 'f' && got == Number(0) && value == 0;
  if (isRealZero && keepsSignOfZero_ && std::signbit(got.real()) != std::signbit(value))
    return HUGE_VAL;
  return errorInUlps(resultType_, got, want.value, want.floor);
}

Outcome runCase(Device& device, const ElementwiseCase& test) {
  std::mt19937_64 random((test.op.number * 1000) + test.variant);
  const Arrays arrays = arrange(test);
  for (int i = 0; i < std::ssize(arrays.inputs); ++i) {
    std::vector<Number> values(arrays.inputs[i].length());
    for (Number& value : values) value = drawOperand(test.op, i, *test.type, random);
    arrays.inputs[i].set(values);
  }
  std::array<std::vector<Number>, 3> inputs;
  for (size_t i = 0; i < inputs.size(); ++i)
    inputs[i] = arrays.inputs[std::min(i, arrays.inputs.size() - 1)].valuesAs(arrays.z.shape());
  const std::vector<double> parameters = parametersFor(test.op, test.variant);
  const Buffer before = arrays.z.snapshot();

  const std::string label = std::string(test.type->name) + " to " + test.resultType->name +
                            ", arrangement " + std::to_string(static_cast<int>(test.arrangement)) +
                            ", variant " + std::to_string(test.variant) + ": ";
  if (execute(device, test.op, arrays, parameters) != OPNUM_OK)
    return {label + opnumLastErrorMessage(), {}};
  device.fetch(arrays.z.buffer());
  if (!arrays.z.changedOnlyItself(before)) return {label + "wrote outside z", {}};

  Outcome outcome{{}, arrays.z.values()};
  const Judge judge(test.op, *test.type, *test.resultType, parameters);
  for (size_t i = 0; i < outcome.results.size() && outcome.failure.empty(); ++i) {
    const Expected<Number> want = judge.expected(inputs[0][i], inputs[1][i], inputs[2][i]);
    const double error = judge.error(outcome.results[i], want);
    if (error <= judge.bound()) continue;
    outcome.failure = label + "f(" + toString(inputs[0][i]) + ", " + toString(inputs[1][i]) + ", " +
                      toString(inputs[2][i]) + ") gave " + toString(outcome.results[i]) + ", not " +
                      toString(want.value) + " (" + std::to_string(error) + " ULP)";
  }
  return outcome;
}

bool areIdentical(std::span<const Number> a, std::span<const Number> b) {
  const auto same = [](Real x, Real y) {
    return std::isnan(x) ? std::isnan(y) : x == y && std::signbit(x) == std::signbit(y);
  };
  return std::ranges::equal(a, b, [&](Number x, Number y) {
    return same(x.real(), y.real()) && same(x.imag(), y.imag());
  });
}

}  // namespace opnum::test
