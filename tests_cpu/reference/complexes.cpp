#include <map>

#include "tests_cpu/reference/elementwise.h"

namespace opnum::test {
namespace {

constexpr Number kZero = 0;
constexpr Number kOne = 1;

bool hasNan(Number z) { return std::isnan(z.real()) || std::isnan(z.imag()); }
bool isFinite(Number z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); }

bool isBefore(Number a, Number b) {
  return !hasNan(a) && !hasNan(b) && std::pair(a.real(), a.imag()) < std::pair(b.real(), b.imag());
}

Number expm1(Number z) {
  return std::abs(z) < 1 ? 2.0L * std::exp(z / 2.0L) * std::sinh(z / 2.0L) : std::exp(z) - kOne;
}

// Adding a complex 1 would turn an imaginary -0 into +0, across the branch cut.
Number log1p(Number z) {
  return std::abs(z) < 0.5 ? 2.0L * std::atanh(z / (z + 2.0L)) : std::log(z + 1.0L);
}

// C leaves the sign of the imaginary part open at 0 + NaN i.
Number arcCosh(Number z) {
  const Number value = std::acosh(z);
  return {value.real(), std::copysign(value.imag(), z.imag())};
}

// complex64 computes it in complex128, where the error grows with the exponent.
Expected<Number> power(Number z, Number w, const Type& type) {
  if (w == kZero) return {kOne};
  if (z == kZero) return {w.real() > 0 ? kZero : Number(w.real() < 0 ? INFINITY : NAN, NAN)};
  const Number value = std::exp(w * std::log(z));
  return {value, type.code == OPNUM_COMPLEX128
                     ? std::abs(value) * (std::abs(w * std::log(z)) + std::abs(w))
                     : 0};
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are an initialiser
#define OP(name, bound, ...)                                 \
  {                                                          \
    name, {                                                  \
      [](const Operands<Number>& a) -> Expected<Number> {    \
        [[maybe_unused]] const auto& [x, y, w, p, type] = a; \
        return __VA_ARGS__;                                  \
      },                                                     \
          bound                                              \
    }                                                        \
  }
#define TEST_OP(name, ...) OP(name, 0, {(__VA_ARGS__) ? kOne : kZero})
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace

Reference<Number> complexReference(const opnumOpInfo& op) {
  static const std::map<std::string, Reference<Number>> kTable = {
      OP("Abs", 2, {std::abs(x)}),
      OP("Sign", 4, {x == kZero ? kZero : x / std::abs(x)}),
      OP("Ones", 0, {kOne}),
      OP("Neg", 0, {-x}),
      OP("TimesOneMinus", 4, {x * (kOne - x)}),
      OP("Cube", 6, {x * x * x}),
      OP("OneMinus", 1, {kOne - x}),
      OP("Reciprocal", 4, {kOne / x}),
      OP("Square", 3, {x * x}),
      OP("Identity", 0, {x}),
      OP("Copy", 0, {x}),
      OP("RoundEven", 0, {Number(std::rint(x.real()), std::rint(x.imag()))}),
      OP("Conjugate", 0, {std::conj(x)}),
      OP("RealPart", 0, {x.real()}),
      OP("ImaginaryPart", 0, {x.imag()}),
      OP("Sqrt", 4, {std::sqrt(x)}),
      OP("RSqrt", 6, {kOne / std::sqrt(x)}),
      OP("Exp", 4, {std::exp(x)}),
      OP("Expm1", 6, {expm1(x)}),
      OP("Log", 4, {std::log(x)}),
      OP("Log2", 6, {std::log(x) / std::log(2.0L)}),
      OP("Log10", 6, {std::log(x) / std::log(10.0L)}),
      OP("Log1p", 4, {log1p(x)}),
      OP("Sin", 8, {std::sin(x)}),
      OP("Cosine", 8, {std::cos(x)}),
      OP("Tan", 8, {std::tan(x)}),
      OP("Sinh", 8, {std::sinh(x)}),
      OP("Cosh", 8, {std::cosh(x)}),
      OP("Tanh", 8, {std::tanh(x)}),
      OP("ASin", 8, {std::asin(x)}),
      OP("ACos", 8, {std::acos(x)}),
      OP("ATan", 8, {std::atan(x)}),
      OP("ASinh", 8, {std::asinh(x)}),
      OP("ACosh", 8, {arcCosh(x)}),
      OP("ATanh", 8, {std::atanh(x)}),
      TEST_OP("IsInf", std::isinf(x.real()) || std::isinf(x.imag())),
      TEST_OP("IsNan", hasNan(x)),
      TEST_OP("IsFinite", isFinite(x)),
      TEST_OP("IsInfOrNan", !isFinite(x)),
      TEST_OP("Not", x == kZero),
      OP("Add", 1, {x + y}),
      OP("Subtract", 1, {x - y}),
      OP("ReverseSubtract", 1, {y - x}),
      OP("Multiply", 3, {x * y}),
      OP("Divide", 4, {x / y}),
      OP("TrueDivide", 4, {x / y}),
      OP("ReverseDivide", 4, {y / x}),
      OP("SafeDivide", 4, {y == kZero ? kZero : x / y}),
      OP("DivideNoNan", 4, {y == kZero ? kZero : x / y}),
      OP("SquaredSubtract", 6, {(x - y) * (x - y)}),
      OP("SquaredReverseSubtract", 6, {(x - y) * (x - y)}),
      OP("CopyPws", 0, {y}),
      OP("Copy2", 0, {y}),
      OP("Axpy", 4, {(p[0] * x) + y, std::abs(p[0] * x)}),
      OP("Pow", 8, power(x, y, *type)),
      OP("ReversePow", 8, power(y, x, *type)),
      OP("ReplaceNans", 0, {hasNan(x) ? y : x}),
      TEST_OP("EqualTo", x == y),
      TEST_OP("NotEqualTo", x != y),
      TEST_OP("Not2", x != y),
      TEST_OP("LessThan", isBefore(x, y)),
      TEST_OP("GreaterThan", isBefore(y, x)),
      TEST_OP("LessThanOrEqual", isBefore(x, y) || x == y),
      TEST_OP("GreaterThanOrEqual", isBefore(y, x) || x == y),
      TEST_OP("And", x != p[0] && y != p[0]),
      TEST_OP("Or", x != p[0] || y != p[0]),
      TEST_OP("Xor", (x != p[0]) != (y != p[0])),
      OP("Where", 0, {x != kZero ? y : w}),
  };
  const auto found = kTable.find(referenceKey(op));
  return found != kTable.end() ? found->second : Reference<Number>{};
}

}  // namespace opnum::test
