// The element-wise functions. They are defined here, and not in Python, because a wrapper would
// cost as much as a small call does.

#include <algorithm>
#include <string_view>

#include "bindings/python/src/call.h"

namespace opnum::python {
namespace {

using namespace nb::literals;

struct Function {
  const char* name;
  const char* doc;
  const char* op = nullptr;  // in the catalogue, if it has another name there
};

constexpr auto kFunctions = std::to_array<Function>({
    {"abs", "The absolute value. That of a complex number is real."},
    {"acos", "The inverse cosine."},
    {"acosh", "The inverse hyperbolic cosine."},
    {"asin", "The inverse sine."},
    {"asinh", "The inverse hyperbolic sine."},
    {"atan", "The inverse tangent."},
    {"atanh", "The inverse hyperbolic tangent."},
    {"bitwise_invert", "~x"},
    {"ceil", "Rounds up."},
    {"conj", "The complex conjugate."},
    {"cos", "The cosine."},
    {"cosh", "The hyperbolic cosine."},
    {"digamma", "The derivative of lgamma."},
    {"lgamma", "log(abs(gamma(x)))"},
    {"erf", "The error function."},
    {"erfc", "1 - erf(x), accurate in the tail."},
    {"exp", "e ** x"},
    {"expm1", "exp(x) - 1, accurate near 0."},
    {"floor", "Rounds down."},
    {"gelu", "x times the normal distribution function of x: the erf form."},
    {"imag", "The imaginary part."},
    {"isfinite", "Whether x is neither infinite nor NaN."},
    {"isinf", "Whether x, or either of its parts, is infinite."},
    {"isnan", "Whether x, or either of its parts, is NaN."},
    {"log", "The natural logarithm."},
    {"log10", "The logarithm to base 10."},
    {"log1p", "log(1 + x), accurate near 0."},
    {"log2", "The logarithm to base 2."},
    {"logical_not", "x == 0"},
    {"negative", "-x"},
    {"positive", "A copy of x.", "identity"},
    {"real", "The real part."},
    {"reciprocal", "1 / x, which for integers is truncated."},
    {"round", "Rounds to the nearest whole number, with ties to even."},
    {"rsqrt", "1 / sqrt(x)"},
    {"sigmoid", "1 / (1 + exp(-x))"},
    {"sign", "-1, 0, 1 or NaN. For a complex number, x / abs(x)."},
    {"signbit", "Whether the sign bit is set."},
    {"sin", "The sine."},
    {"sinh", "The hyperbolic sine."},
    {"softplus", "log(1 + exp(x))"},
    {"sqrt", "The square root."},
    {"square", "x * x"},
    {"tan", "The tangent."},
    {"tanh", "The hyperbolic tangent."},
    {"trunc", "Rounds toward zero."},
    {"add", "x1 + x2"},
    {"atan2", "The angle of the point (x2, x1)."},
    {"bitwise_and", "x1 & x2"},
    {"bitwise_left_shift", "x1 << x2", "shift_left"},
    {"bitwise_or", "x1 | x2"},
    {"bitwise_right_shift", "x1 >> x2", "shift_right"},
    {"bitwise_xor", "x1 ^ x2"},
    {"copysign", "The size of x1 with the sign of x2."},
    {"divide", "x1 / x2. Integers give float64.", "true_divide"},
    {"equal", "x1 == x2"},
    {"floor_divide", "x1 // x2. An integer divisor of 0 gives 0."},
    {"greater", "x1 > x2"},
    {"greater_equal", "x1 >= x2"},
    {"hypot", "sqrt(x1**2 + x2**2), without needless overflow."},
    {"less", "x1 < x2"},
    {"less_equal", "x1 <= x2"},
    {"logaddexp", "log(exp(x1) + exp(x2))"},
    {"logical_and", "Whether neither is 0."},
    {"logical_or", "Whether either is not 0."},
    {"logical_xor", "Whether just one is 0."},
    {"matmul", "x1 @ x2. Leading axes broadcast, and an operand of rank 1 is a vector."},
    {"maximum", "The larger, or NaN if either is."},
    {"minimum", "The smaller, or NaN if either is."},
    {"multiply", "x1 * x2"},
    {"nextafter", "The next float after x1, toward x2."},
    {"not_equal", "x1 != x2"},
    {"pow", "x1 ** x2"},
    {"remainder", "x1 % x2, with the sign of x2.", "floor_mod"},
    {"subtract", "x1 - x2"},
    {"igamma", "P(x1, x2), the regularised lower incomplete gamma function."},
    {"igammac", "1 - igamma(x1, x2), accurate in the tail."},
    {"betainc",
     "betainc(a, b, x): the regularised incomplete beta function, with SciPy's edge cases."},
    {"where", "x1 where the condition holds, and x2 elsewhere."},
    // SciPy's names.
    {"expit", "1 / (1 + exp(-x))", "sigmoid"},
    {"gammaln", "log(abs(gamma(x)))", "lgamma"},
    {"psi", "The derivative of gammaln.", "digamma"},
    {"gammainc", "The regularised lower incomplete gamma function.", "igamma"},
    {"gammaincc", "1 - gammainc(x1, x2), accurate in the tail.", "igammac"},
});

void define(nb::module_& module, const Function& function) {
  const opnumOpInfo op = opOfFunction(function.name);
  const auto out = "out"_a = nb::none();
  if (op.operandCount == 1) {
    module.def(
        function.name,
        [op](nb::handle x, nb::handle to) { return callOp(op, std::array{x}, {to}); }, "x"_a,
        nb::kw_only(), out, function.doc);
  } else if (op.operandCount == 2) {
    module.def(
        function.name,
        [op](nb::handle x, nb::handle y, nb::handle to) {
          return callOp(op, std::array{x, y}, {to});
        },
        "x1"_a, "x2"_a, nb::kw_only(), out, function.doc);
  } else {
    module.def(
        function.name,
        [op](nb::handle x, nb::handle y, nb::handle w, nb::handle to) {
          return callOp(op, std::array{x, y, w}, {to});
        },
        nb::arg(), nb::arg(), nb::arg(), nb::kw_only(), out, function.doc);
  }
}

}  // namespace

opnumOpInfo opOfFunction(const char* name) {
  const auto* function = std::ranges::find_if(
      kFunctions, [&](const Function& each) { return std::string_view(each.name) == name; });
  opnumOpInfo op =
      opNamed(function != kFunctions.end() && function->op != nullptr ? function->op : name);
  op.name = name;
  return op;
}

void defineFunctions(nb::module_& module) {
  for (const Function& function : kFunctions) define(module, function);
}

}  // namespace opnum::python
