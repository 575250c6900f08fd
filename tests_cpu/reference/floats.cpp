#include <algorithm>
#include <map>
#include <numbers>

#include "tests_cpu/reference/elementwise.h"
#include "tests_cpu/reference/special.h"

namespace opnum::test {
namespace {

using std::abs, std::exp, std::isinf, std::isnan, std::log, std::log1p, std::pow, std::sqrt,
    std::tanh;

constexpr double kExact = 0;
constexpr double kRounded = 0.501;
constexpr double kCore = 2;
constexpr double kElementary = 4;
constexpr double kComposite = 8;
constexpr double kSpecial = 64;

template <class R>
struct Formulas {
  static constexpr R kPi = std::numbers::pi_v<R>;
  static constexpr auto kSeluScale = static_cast<R>(1.0507009873554805L);
  static constexpr auto kSeluAlpha = static_cast<R>(1.6732632423543772L);

  // A decimal constant.
  static R c(Real value) { return static_cast<R>(value); }
  static R cube(R x) { return x * x * x; }
  static R square(R x) { return x * x; }
  static R nanOr(R x, R value) { return isnan(x) ? x : value; }
  static R sign(R x) { return nanOr(x, static_cast<R>((x > 0) - (x < 0))); }
  static R larger(R x, R y) { return x > y || isnan(x) ? x : y; }
  static R smaller(R x, R y) { return x < y || isnan(x) ? x : y; }

  // A limit at infinity is the value at a large number, which no formula below overflows on.
  static R near(R x) { return std::clamp<R>(x, -1e30, 1e30); }

  // For an op that branches on a rounded step: halves compute in float32.
  static R step(const Operands<R>& a, R value) {
    if (a.type->digits <= 24 && a.type->kind == 'f') return static_cast<float>(value);
    return static_cast<double>(value);
  }

  static R sigmoid(R x) { return x > 0 ? 1 / (1 + exp(-x)) : exp(x) / (1 + exp(x)); }
  static R sigmoidSlope(R x) { return sigmoid(x) * sigmoid(-x); }
  static R softplus(R x) { return x > 0 ? x + log1p(exp(-x)) : log1p(exp(x)); }
  static R gated(R x, R u) { return (x > 0 ? x : near(x)) * sigmoid(u); }
  static Expected<R> gatedSlope(R u, R g) {
    return {sigmoid(u) + (g * sigmoidSlope(u)), sigmoid(u)};
  }

  static R rationalTanhExcess(R x) {
    const R d = abs(2 * x / 3);
    return d + (d * d) + (c(1.41645L) * d * d * d * d);
  }

  static R floorMod(R x, R y) {
    const R rest = std::fmod(x, y);
    return std::copysign(rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest, y);
  }

  static Expected<R> floorDivide(const Operands<R>& a) {
    if (!std::isfinite(a.x) || !std::isfinite(a.y) || a.y == 0 || step(a, a.x / a.y) == 0) {
      // The Array API lets the floor of a quotient that rounds to -0 be either.
      return {std::floor(a.x / a.y), a.x != 0 && std::isfinite(a.y) ? c(1e30) : 0};
    }
    return {std::rint((a.x - floorMod(a.x, a.y)) / a.y)};
  }

  static R powDerivative(R x, R y) {
    if (y == 0) return 0;
    if (isinf(y) || isnan(x)) return y * pow(x, y - 1);
    if (x != 0 && !isinf(x)) return y * (pow(x, y) / x);
    return y * std::copysign(pow(x, y - 1), std::fmod(y, 2) == 0 ? x : 1);
  }

  static R relativeError(R x, R y) { return x == 0 && y == 0 ? 0 : abs(x - y) / (abs(x) + abs(y)); }

  static R nextAfter(const Operands<R>& a) {
    if (isnan(a.x) || isnan(a.y) || a.x == a.y) return nanOr(a.x, a.y);
    const R size = std::min(abs(a.x), std::ldexp(R{1}, 2 - a.type->minExponent));
    if (a.x == 0) return std::copysign(a.type->ulp(R{0}), a.y);
    const bool grows = (a.y > a.x) == (a.x > 0);
    return std::copysign(
        grows ? size + a.type->ulp(size) : size - a.type->ulp(std::nextafter(size, R{0})), a.x);
  }

  static R setRange(const Operands<R>& a) {
    if (a.x >= a.p[0] && a.x <= a.p[1]) return a.x;
    if (a.p[0] == 0 && a.p[1] == 1) return std::floor(1 / step(a, 1 + exp(-a.x)));
    return std::floor(step(a, a.x * step(a, a.p[1] - a.p[0]))) + a.p[0];
  }

  static Expected<R> logPoisson(const Operands<R>& a, bool isFull) {
    const R x = a.x;
    const R stirling = isFull && x != 0 ? (x * log(x)) - x + (log(2 * kPi * x) / 2) : 0;
    return {exp(a.y) - (x * a.y) + stirling,
            exp(a.y) + abs(x * a.y) + (stirling != 0 ? ((x + 1) * abs(log(x))) + x + 1 : 0)};
  }

  static bool test(const Operands<R>& a, R v, R compare, R eps, R mode) {
    return holds(v, compare, eps, static_cast<int>(mode), *a.type);
  }

  static const std::map<std::string, Reference<R>>& table();
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are an initialiser
#define OP(name, bound, ...)                                 \
  {                                                          \
    name, {                                                  \
      [](const Operands<R>& a) -> Expected<R> {              \
        [[maybe_unused]] const auto& [x, y, w, p, type] = a; \
        return __VA_ARGS__;                                  \
      },                                                     \
          bound                                              \
    }                                                        \
  }
#define TEST_OP(name, ...) OP(name, kExact, {(__VA_ARGS__) ? R{1} : R{0}})
// NOLINTEND(bugprone-macro-parentheses)

template <class R>
const std::map<std::string, Reference<R>>& Formulas<R>::table() {
  static const std::map<std::string, Reference<R>> kTable = {
      OP("Abs", kExact, {abs(x)}),
      OP("Sign", kExact, {sign(x)}),
      OP("Ones", kExact, {1}),
      OP("Neg", kExact, {-x}),
      OP("Round", kExact, {std::round(x)}),
      OP("TimesOneMinus", kCore, {x * (1 - x)}),
      OP("SpecialDerivative", kCore, {x * (1 - x)}),
      OP("Cube", kCore, {cube(x)}),
      OP("OneMinus", kRounded, {1 - x}),
      OP("Reciprocal", kRounded, {1 / x}),
      OP("Square", kRounded, {x * x}),
      OP("CompareAndSetTransform", kExact, {test(a, x, p[0], p[2], p[3]) ? p[1] : x}),
      OP("Identity", kExact, {x}),
      OP("Copy", kExact, {x}),
      OP("Conjugate", kExact, {x}),
      OP("RealPart", kExact, {x}),
      OP("ImaginaryPart", kExact, {0}),
      OP("Ceiling", kExact, {std::ceil(x)}),
      OP("Floor", kExact, {std::floor(x)}),
      OP("Trunc", kExact, {std::trunc(x)}),
      OP("Rint", kExact, {std::rint(x)}),
      OP("RoundEven", kExact, {std::rint(x)}),
      OP("ClipByValue", kExact, {std::clamp(x, p[0], p[1])}),
      OP("Sqrt", kRounded, {sqrt(x)}),
      OP("RSqrt", kCore, {1 / sqrt(x)}),
      OP("ScaledTanh", kComposite, {p[0] * tanh(p[1] * x)}),
      OP("Affine", kRounded, {std::fma(p[0], x, p[1])}),
      OP("TanhDerivative", kComposite, {4 * sigmoidSlope(2 * x)}),
      OP("HardTanhDerivative", kExact, {nanOr(x, abs(x) <= 1)}),
      OP("SigmoidDerivative", kComposite, {sigmoidSlope(x)}),
      OP("SoftSignDerivative", kComposite, {1 / square(1 + abs(x))}),
      OP("TanDerivative", kComposite, {1 / square(std::cos(x))}),
      OP("SELUDerivative", kComposite, {x > 0 ? kSeluScale : kSeluScale * kSeluAlpha * exp(x)}),
      OP("HardSigmoidDerivative", kRounded, {nanOr(x, abs(x) > 2.5 ? 0 : c(0.2L))}),
      OP("RationalTanhDerivative", kComposite,
         {isinf(x) ? 0
                   : c(1.7159L) * 2 / 3 *
                         (1 + abs(4 * x / 3) + (4 * c(1.41645L) * cube(abs(2 * x / 3)))) /
                         square(1 + rationalTanhExcess(x))}),
      OP("RectifiedTanhDerivative", kComposite, {nanOr(x, x > 0 ? 4 * sigmoidSlope(2 * x) : 0)}),
      OP("SwishDerivative", kComposite, gatedSlope(x, near(x))),
      OP("ACoshDerivative", kComposite, {1 / (sqrt(x - 1) * sqrt(x + 1))}),
      OP("ASinhDerivative", kComposite, {1 / sqrt((x * x) + 1)}),
      OP("SinhDerivative", kElementary, {std::cosh(x)}),
      OP("Cosh", kElementary, {std::cosh(x)}),
      OP("LogSigmoidDerivative", kComposite, {sigmoid(-x)}),
      OP("Stabilize", kCore,
         {abs(step(a, x * p[0])) > step(a, 3.79297773665)
              ? sign(x * p[0]) * c(3.79297773665L) / p[0]
              : x}),
      OP("StabilizeFP16", kExact, {x <= 0 ? R{0x1p-14} : x}),
      OP("CubeDerivative", kComposite, {3 * x * x}),
      OP("Cosine", kCore, {std::cos(x)}),
      OP("Exp", kCore, {exp(x)}),
      OP("Log", kCore, {log(x)}),
      OP("SetRange", kRounded, {setRange(a)}),
      OP("Sigmoid", kElementary, {sigmoid(x)}),
      OP("Sin", kCore, {std::sin(x)}),
      OP("SoftPlus", kComposite, {softplus(x)}),
      OP("Tanh", kElementary, {tanh(x)}),
      OP("ACos", kElementary, {std::acos(x)}),
      OP("ASin", kElementary, {std::asin(x)}),
      OP("ATan", kElementary, {std::atan(x)}),
      OP("HardTanh", kExact, {std::clamp<R>(x, -1, 1)}),
      OP("SoftSign", kComposite, {near(x) / (1 + abs(near(x)))}),
      OP("HardSigmoid", kComposite, {std::clamp<R>((x + R{2.5}) / 5, 0, 1)}),
      OP("RationalTanh", kComposite,
         {std::copysign(c(1.7159L), x) * rationalTanhExcess(near(x)) /
          (1 + rationalTanhExcess(near(x)))}),
      OP("RectifiedTanh", kElementary, {larger(tanh(x), 0)}),
      OP("Sinh", kElementary, {std::sinh(x)}),
      OP("Tan", kElementary, {std::tan(x)}),
      OP("SELU", kComposite, {kSeluScale * (x > 0 ? x : kSeluAlpha * std::expm1(x))}),
      OP("Swish", kComposite, {gated(x, x)}),
      OP("Log1p", kElementary, {log1p(x)}),
      OP("Erf", kElementary, {std::erf(x)}),
      OP("ACosh", kElementary, {std::acosh(x)}),
      OP("ASinh", kElementary, {std::asinh(x)}),
      OP("LogSigmoid", kComposite, {-softplus(-x)}),
      OP("Erfc", kElementary, {std::erfc(x)}),
      OP("Expm1", kElementary, {std::expm1(x)}),
      OP("ATanh", kElementary, {std::atanh(x)}),
      OP("GELU", kComposite, {gated(x, c(1.702L) * x)}),
      OP("GELUDerivative", kComposite, gatedSlope(c(1.702L) * x, c(1.702L) * near(x))),
      OP("PreciseGELU", kComposite, {gated(x, 2 * sqrt(2 / kPi) * (x + cube(c(0.044715L) * x)))}),
      OP("PreciseGELUDerivative", kComposite,
         gatedSlope(2 * ((c(0.797885L) * x) + cube(c(0.0356774L) * x)),
                    4 * ((c(0.398942L) * near(x)) + cube(c(0.0535161L) * near(x))))),
      OP("Mish", kComposite, {(x > 0 ? x : near(x)) * tanh(softplus(x))}),
      OP("MishDerivative", kComposite,
         {tanh(softplus(x)) + (near(x) * sigmoid(x) * 4 * sigmoidSlope(2 * softplus(x))),
          tanh(softplus(x))}),
      OP("ErfGELU", kComposite, {(x > 0 ? x : near(x)) * (std::erfc(-x / sqrt(R{2})) / 2)}),
      OP("HardSwish", kComposite, {std::max<R>(x, -3) * (std::clamp<R>(x + 3, 0, 6) / 6)}),
      OP("Log2", kElementary, {std::log2(x)}),
      OP("Log10", kElementary, {std::log10(x)}),
      OP("LGamma", 16, {c(logGamma(x)), x < 0 ? 4 + abs(c(logGamma(-x))) : 0}),
      OP("Digamma", kComposite, {c(digamma(x)), x < 0 ? 4 + log(1 - x) : R{0.01}}),
      TEST_OP("IsInf", isinf(x)),
      TEST_OP("IsNan", isnan(x)),
      TEST_OP("IsFinite", std::isfinite(x)),
      TEST_OP("IsInfOrNan", !std::isfinite(x)),
      TEST_OP("MatchConditionBool", test(a, x, p[0], p[1], p[2])),
      TEST_OP("IsPositive", x > 0),
      TEST_OP("Not", x == 0),
      TEST_OP("IsNegative", x < 0),
      TEST_OP("SignBit", std::signbit(x)),
      OP("Add", kRounded, {x + y}),
      OP("Subtract", kRounded, {x - y}),
      OP("Multiply", kRounded, {x * y}),
      OP("Divide", kRounded, {x / y}),
      OP("TrueDivide", kRounded, {x / y}),
      OP("ReverseDivide", kRounded, {y / x}),
      OP("ReverseSubtract", kRounded, {y - x}),
      OP("MaxPairwise", kExact, {larger(x, y)}),
      OP("MinPairwise", kExact, {smaller(x, y)}),
      OP("ELU", kComposite, {x >= 0 ? x : y * std::expm1(x)}),
      OP("ELUDerivative", kComposite, {x >= 0 ? 1 : y * (isinf(y) ? nanOr(x, 1) : exp(x))}),
      OP("CopyPws", kExact, {y}),
      OP("Copy2", kExact, {y}),
      OP("Mod", kRounded, {floorMod(x, y)}),
      OP("FloorMod", kRounded, {floorMod(x, y)}),
      OP("ReverseMod", kExact, {std::fmod(y, x)}),
      OP("Remainder", kExact, {std::remainder(x, y)}),
      OP("FMod", kExact, {std::fmod(x, y)}),
      OP("TruncateMod", kExact, {std::fmod(x, y)}),
      OP("TruncateDiv", kRounded, {std::trunc(step(a, x / y))}),
      OP("FloorDiv", kRounded, {std::floor(step(a, x / y))}),
      OP("ExactFloorDiv", 1, floorDivide(a)),
      OP("SquaredSubtract", kElementary, {square(x - y)}),
      OP("SquaredReverseSubtract", kElementary, {square(x - y)}),
      OP("SafeDivide", kRounded, {y == 0 ? 0 : x / y}),
      OP("DivideNoNan", kRounded, {y == 0 ? 0 : x / y}),
      OP("AMaxPairwise", kExact, {abs(x) > abs(y) || isnan(x) ? x : y}),
      OP("AMinPairwise", kExact, {abs(x) < abs(y) || isnan(x) ? x : y}),
      OP("Atan2", kElementary, {std::atan2(y, x)}),
      OP("ArcTan2", kElementary, {std::atan2(x, y)}),
      OP("Pow", 1, {pow(x, y)}),
      OP("ReversePow", 1, {pow(y, x)}),
      OP("PowDerivative", kComposite, {powDerivative(x, y)}),
      OP("CompareAndSet", kExact, {test(a, y, p[0], p[2], p[3]) ? y : x}),
      OP("CompareAndReplace", kExact, {test(a, x, p[0], p[2], p[3]) ? y : x}),
      OP("SXELogitsSmoother", kElementary, {(x * (1 - y)) + (y / 2), abs(y)}),
      OP("LeakyRELU", kRounded, {x < 0 ? y * x : x}),
      OP("LeakyRELUDerivative", kExact, {x >= 0 ? 1 : y}),
      OP("ReplaceNans", kExact, {isnan(x) ? y : x}),
      OP("LogX", kElementary, {log(x) / log(y)}),
      OP("RELU", kExact, {x < y ? y : x}),
      OP("RELU6", kExact, {smaller(larger(x, y), 6)}),
      TEST_OP("Step", x > y),
      TEST_OP("RELUDerivative", x > y),
      OP("LstmClip", kExact, {x > y ? y : std::max(x, -y)}),
      OP("IGamma", kSpecial, {c(lowerGamma(x, y))}),
      OP("IGammac", kSpecial, {c(upperGamma(x, y))}),
      OP("Axpy", kRounded, {std::fma(p[0], x, y)}),
      OP("RelativeError", kElementary, {relativeError(x, y)}),
      TEST_OP("BinaryRelativeError", relativeError(x, y) > p[0]),
      TEST_OP("BinaryMinimumAbsoluteRelativeError",
              relativeError(x, y) > p[0] && step(a, abs(x - y)) >= p[1]),
      OP("LogPoissonLoss", kComposite, logPoisson(a, false)),
      OP("LogPoissonLossFull", kComposite, logPoisson(a, true)),
      OP("Hypot", kCore, {std::hypot(x, y)}),
      OP("CopySign", kExact, {std::copysign(x, y)}),
      OP("LogAddExp", kComposite,
         {x == y ? x + log(R{2}) : larger(x, y) + log1p(exp(-abs(x - y))),
          std::min<R>(abs(larger(x, y)), 1)}),
      OP("NextAfter", kExact, {nextAfter(a)}),
      TEST_OP("EqualTo", x == y),
      TEST_OP("NotEqualTo", x != y),
      TEST_OP("Not2", x != y),
      TEST_OP("GreaterThan", x > y),
      TEST_OP("LessThan", x < y),
      TEST_OP("GreaterThanOrEqual", x >= y),
      TEST_OP("LessThanOrEqual", x <= y),
      TEST_OP("Epsilon", step(a, abs(x - y)) <= step(a, 1e-12)),
      TEST_OP("MatchCondition", test(a, x, y, p[1], p[2])),
      TEST_OP("And", x != p[0] && y != p[0]),
      TEST_OP("Or", x != p[0] || y != p[0]),
      TEST_OP("Xor", (x != p[0]) != (y != p[0])),
      OP("Where", kExact, {x != 0 ? y : w}),
      OP("Clip", kExact, {smaller(larger(x, y), w)}),
      OP("Betainc", 256, {c(regularisedBeta(x, y, w))}),
  };
  return kTable;
}

}  // namespace

template <class R>
Reference<R> floatReference(const opnumOpInfo& op) {
  const auto found = Formulas<R>::table().find(referenceKey(op));
  return found != Formulas<R>::table().end() ? found->second : Reference<R>{};
}

template Reference<double> floatReference(const opnumOpInfo&);
template Reference<Real> floatReference(const opnumOpInfo&);

}  // namespace opnum::test
