// What some fused ops do to one element, as straight-line operations of the lane vocabulary. It is
// recorded from the functors themselves, so code that is generated from it has their bits.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "ops/catalogue/catalogue.h"
#include "ops/catalogue/parameters.h"

namespace opnum {

class Formula {
 public:
  // clang-format off
  enum class Code : uint8_t {
    // These take no operands. `detail` is the bits, or a slot.
    kConstant, kUniform, kLoad,
    kAdd, kSubtract, kMultiply, kDivide, kMin, kMax, kFma, kSqrt,
    kRound,  // `detail` is a Rounding
    kAnd, kOr, kXor, kAddBits, kSubtractBits,
    kShiftLeft, kShiftRight,  // by `detail`
    kSelect,
    // These give masks.
    kMaskConstant,
    kCompare,  // `detail` is a Predicate
    kHasTopBit, kMaskAnd, kMaskOr, kMaskNot,
    // These give nothing. A guard's mask is set for elements that the formula does not cover.
    kGuard, kStore,
  };
  // clang-format on

  // Both are numbered as x86 numbers them.
  enum Rounding : uint8_t { kToNearest, kDown, kUp, kTowardZero };
  enum Predicate : uint8_t { kEqual = 0, kLess = 1, kLessOrEqual = 2, kNegated = 4 };

  using Id = int32_t;  // a term's place

  struct Term {
    Code code;
    std::array<Id, 3> operands = {-1, -1, -1};
    uint64_t detail = 0;

    auto operator<=>(const Term&) const = default;

    [[nodiscard]] bool isInvariant() const { return code < Code::kLoad; }
    [[nodiscard]] bool isMask() const { return code >= Code::kMaskConstant && hasResult(); }
    [[nodiscard]] bool hasResult() const { return code < Code::kGuard; }
  };

  // Of float32 or float64.
  explicit Formula(DType type) : dtype(type) {}

  // Equal terms are kept once.
  Id add(const Term& term) {
    const auto [known, isNew] = ids_.try_emplace(term, static_cast<Id>(terms.size()));
    if (isNew) terms.push_back(term);
    return known->second;
  }

  DType dtype;
  std::vector<Term> terms;
  bool isWhole = true;  // false if a functor has used something for which there is no term

 private:
  std::map<Term, Id> ids_;
};

// Whether the op can be recorded for operands of that dtype. A bool is held as the float 0 or 1.
bool canRecord(const OpInfo& op, DType computeType);

Formula::Id record(Formula& formula, const OpInfo& op, DType computeType,
                   std::span<const Formula::Id> operands, const ParameterValues& parameters);

}  // namespace opnum
