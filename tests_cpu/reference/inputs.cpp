#include <set>
#include <sstream>

#include "tests_cpu/reference/elementwise.h"

namespace opnum::test {

std::string referenceKey(const opnumOpInfo& op) {
  const std::string functor = op.functor;
  return functor == "Not" && op.operandCount == 2 ? "Not2" : functor;
}

bool holds(Real v, Real c, Real eps, int mode, const Type& type) {
  const Type& compute = typeOf(type.digits <= 24 ? OPNUM_FLOAT32 : OPNUM_FLOAT64);
  const Real gap = std::abs(type.kind == 'f' ? compute.round(v - c).real() : v - c);
  const Real size = std::abs(v);
  const std::array answers = {
      gap <= eps,       gap > eps,        v < c,         c < v,  v <= c, v >= c,    size < c,
      c < size,         std::isinf(v),    std::isnan(v), v == c, v != c, size >= c, size <= c,
      std::isfinite(v), !std::isfinite(v)};
  return answers.at(mode);
}

Number drawOperand(const opnumOpInfo& op, int operand, const Type& type, std::mt19937_64& random) {
  static const std::set<std::string_view> kSeries = {"IGamma", "IGammac", "Betainc"};
  // Their terms overflow before their sums do.
  static const std::set<std::string_view> kSums = {"LogPoissonLoss", "LogPoissonLossFull",
                                                   "SXELogitsSmoother"};
  // Products and quotients of complex infinities are not specified, and their parts overflow early.
  static const std::set<std::string_view> kProducts = {"Sign",
                                                       "TimesOneMinus",
                                                       "Cube",
                                                       "Square",
                                                       "Multiply",
                                                       "SquaredSubtract",
                                                       "SquaredReverseSubtract",
                                                       "Axpy",
                                                       "Pow",
                                                       "ReversePow"};
  static const std::set<std::string_view> kQuotients = {
      "Reciprocal", "RSqrt", "Divide", "TrueDivide", "ReverseDivide", "SafeDivide", "DivideNoNan"};
  const std::string_view functor = op.functor;
  if (functor == "Betainc" && operand == 2 && random() % 4 != 0)
    return type.round(static_cast<Real>(random() % 10000) / 9999);
  for (;;) {
    const Number value = type.draw(random);
    const Real size = std::abs(value);
    const bool isModerate = size == 0 || (size > 1e-3 && size < 60);
    if (kSeries.contains(functor) && std::isfinite(size) && !isModerate) continue;
    if (kSeries.contains(functor) && type.kind == 'f' && random() % 8 != 0) return size;
    if ((kSums.contains(functor) || (type.kind == 'c' && kProducts.contains(functor))) &&
        !isModerate)
      continue;
    if (type.kind == 'c' && kQuotients.contains(functor) && (size == 0 || !std::isfinite(size)))
      continue;
    return value;
  }
}

bool definesSignOfZero(const opnumOpInfo& op) {
  static const std::set<std::string_view> kEitherSign = {
      "Sign", "ExactFloorDiv", "LogSigmoid", "RectifiedTanh", "LGamma", "LogAddExp"};
  return !kEitherSign.contains(op.functor) && !std::string_view(op.functor).ends_with("Derivative");
}

bool givesRealResult(const opnumOpInfo& op) {
  return std::set<std::string_view>{"Abs", "RealPart", "ImaginaryPart"}.contains(op.functor);
}

std::vector<double> parametersFor(const opnumOpInfo& op, int variant) {
  std::vector<double> values;
  std::istringstream names(op.parameters);
  for (std::string name; std::getline(names, name, ',');) {
    if (name == "mode") {
      values.push_back(variant % 16);
    } else if (name == "min" || name == "c=0") {
      values.push_back(variant % 2 == 0 ? 0 : -2);
    } else if (name == "max") {
      values.push_back(variant % 2 == 0 ? 1 : 3);
    } else if (name == "threshold" || name == "relative") {
      values.push_back(0.314159);
    } else {
      values.push_back(name == "compare" && variant % 3 == 0
                           ? -1
                           : 2.5 - (0.6 * static_cast<double>(values.size())));
    }
  }
  return values;
}

}  // namespace opnum::test
