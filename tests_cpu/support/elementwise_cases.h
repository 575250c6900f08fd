// The element-wise case list: every op x accepted dtype x arrangement. It runs on any Device.
#pragma once

#include "tests_cpu/reference/elementwise.h"
#include "tests_cpu/support/test_array.h"

namespace opnum::test {

enum class Arrangement : uint8_t {
  kContiguous,
  kOddLength,
  kSingle,
  kEmpty,
  kStrided,
  kReversed,
  kTransposed,
  kBroadcast,
  kInPlace,
  kOverlapping,
  kCount
};

struct ElementwiseCase {
  opnumOpInfo op;
  const Type* type;
  const Type* resultType;
  Arrangement arrangement;
  int variant;  // seeds the values, and picks a condition's mode
};

std::vector<opnumOpInfo> elementwiseOps();
std::vector<ElementwiseCase> casesOf(const opnumOpInfo& op);

struct Outcome {
  std::string failure;  // empty if it passed
  std::vector<Number> results;
};

Outcome runCase(Device& device, const ElementwiseCase& test);

// Compares one op's results with its reference.
class Judge {
 public:
  Judge(const opnumOpInfo& op, const Type& type, const Type& resultType,
        std::span<const double> parameters);

  [[nodiscard]] Expected<Number> expected(Number x, Number y, Number w) const;
  [[nodiscard]] double error(Number got, const Expected<Number>& want) const;
  [[nodiscard]] double bound() const { return bound_; }

 private:
  const Type& type_;
  const Type& resultType_;
  bool isCast_;
  bool keepsSignOfZero_;
  Operands<Number> shared_;
  Reference<Real> real_;
  Reference<Number> complex_;
  IntegerReference integer_;
  double bound_;
};

// NaN equals NaN, and zeros differ by sign.
bool areIdentical(std::span<const Number> a, std::span<const Number> b);

}  // namespace opnum::test
