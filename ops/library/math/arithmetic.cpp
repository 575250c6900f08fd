// Element-wise arithmetic, with its gradients.

#include <algorithm>
#include <cmath>

#include "ops/library/backward.h"
#include "ops/program/formulas.h"

namespace opnum {
namespace {

Ref elementwise(const NamedCall& call) {
  const OpInfo& op = findOpByName(call.detail);
  Refs operands(call.inputs.begin(), call.inputs.end());
  matchForComparison(call.program, op, operands);
  return call.program.apply(op, std::move(operands));
}

// On anything but bools, ND4J's are bitwise.
Ref logical(const NamedCall& call) {
  const bool isOfBools = call.inputs[0].dtype == DType::BOOL;
  return call.program.apply(concat(isOfBools ? "logical_" : "truncated_", call.detail),
                            {call.inputs[0], call.inputs[1]});
}

Refs identity(const NamedCall& call) { return {call.inputs.begin(), call.inputs.end()}; }

Ref assignment(const NamedCall& call) {
  const Ref& x = call.inputs[0];
  const Layout whole = broadcastTogether(std::array{x.view(), call.inputs[1].view()}, x.dtype);
  return call.program.cast(call.inputs[1], x.dtype).broadcastTo(whole.shape());
}

Ref cast(const NamedCall& call) {
  return call.program.cast(call.inputs[0], call.attributes.dtype());
}

Ref clip(const NamedCall& call) {
  const Ref& x = call.inputs[0];
  const bool hasInputs = !call.attributes.has("min") && call.has(2);
  const auto bound = [&](size_t i, std::string_view name) {
    if (!hasInputs) return call.program.constant(call.attributes.number(name), x.dtype);
    const Ref& given = call.inputs[i + 1];
    return given.length() == 1 ? given.squeezed() : given.broadcastTo(x.shape);
  };
  return call.program.apply("clip", {x, bound(0, "min"), bound(1, "max")});
}

template <DType kDType>
Ref castTo(const NamedCall& call) {
  return call.program.cast(call.inputs[0], kDType);
}

Ref merged(const NamedCall& call, std::string_view op, DType dtype) {
  Term result = call.term(0).cast(dtype);
  for (const Ref& each : call.inputs.subspan(1)) result = result.apply(op, each);
  return result;
}

Ref sumOfAll(const NamedCall& call) { return merged(call, "add", call.inputs[0].dtype); }

Ref meanOfAll(const NamedCall& call) {
  const Ref sum = merged(call, "add", call.floats(0).dtype);
  return (call.term(0).with(sum) / call.inputs.size()).cast(call.inputs[0].dtype);
}

// The largest, and the number of the first input that has it.
std::pair<Term, Term> largestOfAll(const NamedCall& call) {
  Term largest = call.term(0);
  Term place = largest.with(call.program.full(0, DType::INT32, largest.shape));
  for (size_t i = 1; i < call.inputs.size(); ++i) {
    const Term each = call.term(i).cast(largest.dtype);
    const Term isLarger = (each > largest) | each.apply("isnan");
    largest = isLarger.where(each, largest);
    place = isLarger.where(static_cast<double>(i), place);
  }
  return {largest, place};
}

Ref maximumOfAll(const NamedCall& call) { return largestOfAll(call).first; }

Ref placeOfMaximum(const NamedCall& call) {
  return largestOfAll(call).second.cast(call.attributes.dtypeOr(DType::INT32));
}

Ref scaledSum(const NamedCall& call) {
  const Term y = call.term(1).cast(call.inputs[0].dtype);
  return y * (call.has(2) ? y.with(call.scalar(2)) : y.with(call.attributes.number("alpha"))) +
         call.inputs[0];
}

Term asFloat64(const NamedCall& call, size_t input) {
  return call.floats(input).cast(DType::FLOAT64);
}

Ref zeta(const NamedCall& call) {
  const Term s = asFloat64(call, 0);
  const Term q = asFloat64(call, 1);
  const Term outside = s.apply("equal", 1).where(HUGE_VAL, s.with(NAN));
  return ((s > 1) & (q > 0)).where(hurwitzZeta(s, q), outside).cast(call.inputs[0].dtype);
}

Ref polygamma(const NamedCall& call) {
  const Term n = call.term(0).with(call.program.detach(call.inputs[0])).cast(DType::FLOAT64);
  const Term x = asFloat64(call, 1);
  const Term order = n.apply("maximum", 1);
  const Term sign = order.apply("mod", 2) * 2 - 1;
  const Term higher = sign * (order + 1).apply("lgamma").apply("exp") * hurwitzZeta(order + 1, x);
  const Term isDefined = (n >= 1) & n.apply("equal", n.apply("floor")) & (x > 0);
  return n.apply("equal", 0)
      .where(x.apply("digamma"), isDefined.where(higher, NAN))
      .cast(call.inputs[1].dtype);
}

constexpr NamedOp mapped(std::string_view names, std::string_view op, std::string_view summary,
                         OperandList operands = "x y") {
  return {names, operands, "", summary, single<elementwise>, nullptr, 0, op};
}

template <DType kDType>
constexpr NamedOp conversion(std::string_view name) {
  return {name, "x", "", "x in the dtype that the name gives.", single<castTo<kDType>>};
}

constexpr OperandList kOfTwo = "x y gradient -> x y";
constexpr OperandList kOfAll = "arrays+ gradient -> arrays+";

constexpr auto kArithmeticOps = std::to_array<NamedOp>({
    mapped("add", "add", "x + y."),
    mapped("subtract sub Sub", "subtract", "x - y."),
    mapped("multiply Mul", "multiply", "x y."),
    mapped("divide Div", "divide", "x / y."),
    mapped("realdiv RealDiv", "divide", "x / y."),
    mapped("divide_no_nan", "divide_no_nan", "x / y, or 0 where y is 0."),
    mapped("reversesubtract RSub", "reverse_subtract", "y - x."),
    mapped("reversedivide RDiv", "reverse_divide", "y / x."),
    mapped("squaredsubtract squareddifference", "squared_subtract", "(x - y) squared."),
    mapped("maximum", "maximum", "The larger."),
    mapped("minimum", "minimum", "The smaller."),
    mapped("Pow", "pow", "x to the power y."),
    mapped("floordiv", "floor_div", "x / y, rounded down."),
    mapped("floormod", "floor_mod", "The remainder of x / y, with the sign of y."),
    mapped("mod", "mod", "The remainder of x / y, with the sign of y."),
    mapped("reversemod", "reverse_mod", "The remainder of y / x, with the sign of y."),
    mapped("truncatediv", "truncate_div", "x / y, rounded towards 0."),
    mapped("tf_atan2", "atan2", "The angle whose tangent is x / y."),
    mapped("square", "square", "x squared.", "x"),
    mapped("Floor floor", "floor", "x, rounded down.", "x"),
    mapped("rint", "round", "The nearest whole number, or the even one of two.", "x"),
    mapped("Log1p log1p", "log1p", "log(1 + x).", "x"),
    {"axpy", "x y [alpha]", "T alpha=1", "x + alpha y.", single<scaledSum>},
    {"clipbyvalue ClipByValue", "x [min] [max]", "T min max",
     "x, kept within bounds. The T arguments count before the inputs.", single<clip>},

    mapped("equals equal", "equal", "x == y."),
    mapped("not_equals", "not_equal", "x != y."),
    mapped("less", "less", "x < y."),
    mapped("less_equal", "less_equal", "x <= y."),
    mapped("greater", "greater", "x > y."),
    mapped("greater_equal", "greater_equal", "x >= y."),
    {"boolean_and", "x y", "", "And. On anything but bools it is bitwise.", single<logical>,
     nullptr, 0, "and"},
    {"boolean_or", "x y", "", "Or. On anything but bools it is bitwise.", single<logical>, nullptr,
     0, "or"},
    {"boolean_xor", "x y", "", "Exclusive or. On anything but bools it is bitwise.",
     single<logical>, nullptr, 0, "xor"},
    mapped("boolean_not", "logical_not", "Not.", "x"),

    mapped("lgamma", "lgamma", "The logarithm of the gamma function's magnitude.", "x"),
    mapped("digamma", "digamma", "The derivative of `lgamma`.", "x"),
    {"polygamma polyGamma PolyGamma", "n x", "", "The nth derivative of `digamma`, for x > 0.",
     single<polygamma>},
    {"zeta Zeta", "s q", "", "Hurwitz's zeta function, for s > 1 and q > 0.", single<zeta>},
    mapped("igamma", "igamma", "The regularised lower incomplete gamma function.", "a x"),
    mapped("igammac", "igammac", "The regularised upper incomplete gamma function.", "a x"),
    mapped("betainc betaInc BetaInc", "betainc", "The regularised incomplete beta function.",
           "a b x"),

    {"mergeadd mergesum add_n addn accumulate_n accumulaten", "arrays+", "", "Their sum.",
     single<sumOfAll>},
    {"mergeavg", "arrays+", "", "Their mean.", single<meanOfAll>},
    {"mergemax MergeMax", "arrays+", "", "Their maximum.", single<maximumOfAll>},
    {"mergemaxindex MergeMaxIndex", "arrays+", "I dtype",
     "The number of the first array that has the maximum, in int32 by default.",
     single<placeOfMaximum>},

    {"assign set copy", "x y", "", "y, in x's dtype and their common shape.", single<assignment>},
    {"identity linear", "x", "", "x.", identity},
    {"identity_n", "arrays+ -> arrays+", "", "The arrays.", identity},
    {"cast Cast", "x", "D dtype I dtype", "x in another dtype.", single<cast>},
    conversion<DType::FLOAT16>("to_float16"),
    conversion<DType::FLOAT32>("to_float32"),
    conversion<DType::FLOAT64>("to_double"),
    conversion<DType::INT32>("to_int32"),
    conversion<DType::INT64>("to_int64"),
    conversion<DType::UINT32>("to_uint32"),
    conversion<DType::UINT64>("to_uint64"),

    backwardOf("add", "add_bp", kOfTwo),
    backwardOf("subtract", "subtract_bp", kOfTwo),
    backwardOf("multiply", "multiply_bp", kOfTwo),
    backwardOf("divide", "divide_bp", kOfTwo),
    backwardOf("realdiv", "realdiv_bp", kOfTwo),
    backwardOf("reversesubtract", "reversesubtract_bp", kOfTwo),
    backwardOf("reversedivide", "reversedivide_bp", kOfTwo),
    backwardOf("squaredsubtract", "squaredsubtract_bp", kOfTwo),
    backwardOf("maximum", "maximum_bp", kOfTwo),
    backwardOf("minimum", "minimum_bp", kOfTwo),
    backwardOf("Pow", "Pow_bp", kOfTwo),
    backwardOf("floordiv", "floordiv_bp", kOfTwo),
    backwardOf("floormod", "floormod_bp", kOfTwo),
    backwardOf("mod", "mod_bp", kOfTwo),
    backwardOf("reversemod", "reversemod_bp", kOfTwo),
    backwardOf("assign", "assign_bp", kOfTwo),
    backwardOf("mergeadd", "mergeadd_bp", kOfAll),
    backwardOf("mergeavg", "mergeavg_bp", kOfAll),
    backwardOf("mergemax", "mergemax_bp", kOfAll),
    backwardOf("identity", "identity_bp LinearGrad", "x gradient"),
});

}  // namespace

std::span<const NamedOp> arithmeticOps() { return kArithmeticOps; }

}  // namespace opnum
