#include <map>

#include "tests_cpu/reference/elementwise.h"

namespace opnum::test {
namespace {

Whole size(Whole x) { return x < 0 ? -x : x; }
Whole width(const Type& type) { return Whole{8} * type.bytes; }

// Modulo 2^64, which is all that any dtype keeps.
Whole times(Whole x, Whole y) {
  const uint64_t product = static_cast<uint64_t>(x) * static_cast<uint64_t>(y);
  return product;
}

Whole quotient(Whole x, Whole y) { return y == 0 ? 0 : x / y; }

Whole floored(Whole x, Whole y) {
  const bool roundedUp = y != 0 && x % y != 0 && (x < 0) != (y < 0);
  return quotient(x, y) - (roundedUp ? 1 : 0);
}

Whole nearestRemainder(Whole x, Whole y) {
  if (y == 0) return 0;
  const Whole n = floored(x, y);
  const Whole below = x - (n * y);
  const Whole above = below - y;
  return size(below) < size(above) || (size(below) == size(above) && n % 2 == 0) ? below : above;
}

Whole power(Whole x, Whole y) {
  if (y < 0) return size(x) == 1 ? power(x, -y) : 0;
  if (y == 0) return 1;
  const Whole root = power(x, y / 2);
  return times(times(root, root), y % 2 == 0 ? 1 : x);
}

Whole rotated(Whole x, Whole count, const Type& type) {
  const Whole bits = width(type);
  Whole result = 0;
  for (int bit = 0; bit < bits; ++bit)
    result |= ((x >> bit) & 1) << ((((bit + count) % bits) + bits) % bits);
  return result;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a whole expression
#define OP(name, ...)                                     \
  {name, [](const Operands<Whole>& a) -> Whole {          \
     [[maybe_unused]] const auto& [x, y, w, p, type] = a; \
     return __VA_ARGS__;                                  \
   }}
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace

IntegerReference integerReference(const opnumOpInfo& op) {
  static const std::map<std::string, IntegerReference> kTable = {
      OP("Abs", size(x)),
      OP("Sign", (x > 0) - (x < 0)),
      OP("Ones", 1),
      OP("Neg", -x),
      OP("Round", x),
      OP("Identity", x),
      OP("Copy", x),
      OP("Ceiling", x),
      OP("Floor", x),
      OP("Trunc", x),
      OP("RoundEven", x),
      OP("Conjugate", x),
      OP("RealPart", x),
      OP("ImaginaryPart", 0),
      OP("TimesOneMinus", times(x, 1 - x)),
      OP("Cube", times(x, times(x, x))),
      OP("OneMinus", 1 - x),
      OP("Reciprocal", quotient(1, x)),
      OP("Square", times(x, x)),
      OP("ClipByValue", x > p[1] ? p[1] : std::max(x, p[0])),
      OP("Invert", type->kind == 'b' ? 1 - x : ~x),
      OP("Add", x + y),
      OP("Subtract", x - y),
      OP("ReverseSubtract", y - x),
      OP("Multiply", times(x, y)),
      OP("Divide", quotient(x, y)),
      OP("TruncateDiv", quotient(x, y)),
      OP("SafeDivide", quotient(x, y)),
      OP("DivideNoNan", quotient(x, y)),
      OP("ReverseDivide", quotient(y, x)),
      OP("FloorDiv", floored(x, y)),
      OP("ExactFloorDiv", floored(x, y)),
      OP("Mod", y == 0 ? 0 : x - (floored(x, y) * y)),
      OP("FloorMod", y == 0 ? 0 : x - (floored(x, y) * y)),
      OP("FMod", y == 0 ? 0 : x % y),
      OP("TruncateMod", y == 0 ? 0 : x % y),
      OP("ReverseMod", x == 0 ? 0 : y % x),
      OP("Remainder", nearestRemainder(x, y)),
      OP("SquaredSubtract", times(x - y, x - y)),
      OP("SquaredReverseSubtract", times(x - y, x - y)),
      OP("Pow", power(x, y)),
      OP("ReversePow", power(y, x)),
      OP("PowDerivative", times(y, power(x, y - 1))),
      OP("Axpy", times(p[0], x) + y),
      OP("LeakyRELU", x < 0 ? times(x, y) : x),
      OP("LogicalOr", x | y),
      OP("IntOr", x | y),
      OP("LogicalXor", x ^ y),
      OP("IntXor", x ^ y),
      OP("LogicalAnd", x & y),
      OP("IntAnd", x & y),
      OP("LogicalNot", x == 0 || y == 0),
      OP("LstmClip", x > y ? y : std::max(x, -y)),
      OP("Epsilon", x == y),
      OP("ShiftLeft", y < 0 || y >= width(*type) ? 0 : times(x, Whole{1} << y)),
      OP("ShiftRight", y < 0 || y >= width(*type) ? -Whole{x < 0} : floored(x, Whole{1} << y)),
      OP("CyclicShiftLeft", rotated(x, y, *type)),
      OP("CyclicShiftRight", rotated(x, -y, *type)),
  };
  const auto found = kTable.find(referenceKey(op));
  return found != kTable.end() ? found->second : nullptr;
}

}  // namespace opnum::test
