// The functors, compiled over lanes that record.

#include "loops/fused/formula.h"

#include <algorithm>
#include <bit>
#include <concepts>
#include <functional>

#include "ops/catalogue/family_dispatch.h"
#include "ops/prelude.h"

namespace opnum {
namespace recording {

#define OPNUM_INLINE inline
#define OPNUM_OUTLINE inline

#include "ops/lanes/scalar-inl.h"

#include "loops/fused/recording_lanes-inl.h"

#include "ops/simd_ops-inl.h"

namespace {

using Recorder = Formula::Id (*)(std::span<const Formula::Id> operands,
                                 const ParameterValues& given);

template <class T>
Parameters<Recorded<T>> parametersOf(const ParameterValues& given) {
  const auto at = [&](int i) { return given.values[i].as<T>(); };
  return {{at(0), at(1), at(2), at(3)}, given.condition, given.dtype};
}

// What DISPATCH_BY_OPNUM selects from.
template <size_t... kInput>
struct Recorders {
  template <class Op, class T>
  static Formula::Id apply(std::span<const Formula::Id> operands, const ParameterValues& given) {
    using V = Recorded<T>;
    const auto result = applyFunctor<Op>(parametersOf<T>(given), V::at(operands[kInput])...);
    if constexpr (std::is_same_v<decltype(result), const RecordedMask>) {
      return oneIf<V>(result).id;
    } else {
      return result.id;
    }
  }

  // An iteration is never rare, and is slow enough to gain nothing.
  template <class Op, const TypeRule& kRule>
  static Recorder select(DType computeType) {
    if constexpr (Op::kCost < Iterative::kCost && kRule.computesIn(DType::FLOAT32)) {
      if (computeType == DType::FLOAT32) return apply<Op, float>;
    }
    if constexpr (Op::kCost < Iterative::kCost && kRule.computesIn(DType::FLOAT64)) {
      if (computeType == DType::FLOAT64) return apply<Op, double>;
    }
    return nullptr;
  }
};

using UnaryLoops = Recorders<0>;
using BinaryLoops = Recorders<0, 1>;
using TernaryLoops = Recorders<0, 1, 2>;

#define OPNUM_RECORDED_FAMILIES(ROW)           \
  OPNUM_UNARY_FAMILIES(ROW)                    \
  ROW(TRANSFORM_STRICT, transform, UnaryLoops) \
  OPNUM_ARITHMETIC_FAMILIES(ROW)               \
  OPNUM_LOGIC_FAMILIES(ROW)

Recorder recorderOf(const OpInfo& op, DType computeType) {
  DISPATCH_BY_FAMILY(OPNUM_RECORDED_FAMILIES, op, computeType);
}

// The op that does the same to bools that are held as floats. Null if there is none.
const OpInfo* logicalFormOf(const OpInfo& op) {
  const std::string_view name = op.name;
  if (name == "bitwise_invert") return &findOpByName("logical_not");
  for (const std::string_view kind : {"and", "or", "xor", "not"}) {
    if (name == concat("logical_", kind) || name == concat("bitwise_", kind))
      return &findOpByName(concat("logical_", kind));
  }
  return nullptr;
}

}  // namespace
}  // namespace recording

bool canRecord(const OpInfo& op, DType computeType) {
  return computeType == DType::BOOL ? recording::logicalFormOf(op) != nullptr
                                    : recording::recorderOf(op, computeType) != nullptr;
}

Formula::Id record(Formula& formula, const OpInfo& op, DType computeType,
                   std::span<const Formula::Id> operands, const ParameterValues& parameters) {
  recording::formula = &formula;
  const OpInfo& onFloats = computeType == DType::BOOL ? *recording::logicalFormOf(op) : op;
  return recording::recorderOf(onFloats, formula.dtype)(operands, parameters);
}

}  // namespace opnum
