// Every element-wise functor under a small number, for the interpreters.
#pragma once

#include "gpu/drivers/fused_kernel.h"
#include "gpu/kernels/pack.cuh"

namespace opnum::gpu {

template <class Op, const TypeRule& kRule, int kInputCount>
struct FunctorRow {
  using Functor = Op;
  static constexpr const TypeRule& kTypes = kRule;
  static constexpr int kInputs = kInputCount;
};

// Outside FunctorRows, whose every row would be spelt in the name of each branch.
template <class Row, int kRow, int kNumber, class Visitor>
OPNUM_DEVICE bool visitIf(int number, const Visitor& visitor) {
  if constexpr (kRow == kNumber) {
    if (number != kNumber) return false;
    branch<kFirstFunctorBranch + kNumber>([&] { visitor(Row{}); });
    return true;
  }
  return false;
}

// The first row is a placeholder, so that each of the lists can begin with a comma.
template <class Placeholder, class... Rows>
struct FunctorRows {
  // Families share functors. The first row that computes in the type stands for the others.
  template <class Op>
  static constexpr int numberOf(DType computeType) {
    constexpr bool kMatches[] = {std::is_same_v<Op, typename Rows::Functor>...};
    constexpr const TypeRule* kRules[] = {&Rows::kTypes...};
    for (int i = 0; i < static_cast<int>(sizeof...(Rows)); ++i) {
      if (kMatches[i] && kRules[i]->computesIn(computeType)) return i;
    }
    return -1;
  }

  // Calls visitor(Row{}). The compiler makes a jump table of the comparisons.
  template <class T, class Visitor>
  OPNUM_DEVICE static void visit(int number, const Visitor& visitor) {
    visitOneOf<T>(std::make_integer_sequence<int, sizeof...(Rows)>(), number, visitor);
  }

 private:
  static_assert(kFirstFunctorBranch + sizeof...(Rows) <= kBranchCount);

  template <class T, int... kNumber, class Visitor>
  OPNUM_DEVICE static void visitOneOf(std::integer_sequence<int, kNumber...> /*numbers*/,
                                      int number, const Visitor& visitor) {
    // Saying that one matches lets a compiler drop the comparison where only one is left.
    if (!(... ||
          visitIf<Rows, kNumber, numberOf<typename Rows::Functor>(kDTypeOf<T>)>(number, visitor)))
      __builtin_unreachable();
  }
};

#define OPNUM_UNARY(number, functor, name, dtypes, parameters) \
  , FunctorRow<simdOps::transform::functor, rules::dtypes, 1>
#define OPNUM_BINARY(number, functor, name, dtypes, parameters) \
  , FunctorRow<simdOps::pairwise::functor, rules::dtypes, 2>
#define OPNUM_TERNARY(number, functor, name, dtypes, parameters) \
  , FunctorRow<simdOps::ternary::functor, rules::dtypes, 3>

// The broadcast families, and the other scalar ones, list no functor that these lack.
// clang-format off
using FunctorTable = FunctorRows<void
    OPNUM_TRANSFORM_SAME_OPS(OPNUM_UNARY) OPNUM_TRANSFORM_FLOAT_OPS(OPNUM_UNARY)
    OPNUM_TRANSFORM_STRICT_OPS(OPNUM_UNARY) OPNUM_TRANSFORM_BOOL_OPS(OPNUM_UNARY)
    OPNUM_PAIRWISE_OPS(OPNUM_BINARY) OPNUM_SCALAR_OPS(OPNUM_BINARY)
    OPNUM_PAIRWISE_BOOL_OPS(OPNUM_BINARY) OPNUM_PAIRWISE_INT_OPS(OPNUM_BINARY)
    OPNUM_TERNARY_OPS(OPNUM_TERNARY)>;
// clang-format on

#undef OPNUM_UNARY
#undef OPNUM_BINARY
#undef OPNUM_TERNARY

// How many elements of that type a slot holds.
template <class T>
inline constexpr int kSlotLength = std::is_floating_point_v<T> ? kPackBytes / sizeof(T) : 1;

template <class T>
using Slot = Pack<T, kSlotLength<T>>;

// The functor of that number. Its result is a T, which holds a bool or a complex number's part
// exactly.
template <class T, int kLength>
OPNUM_DEVICE Pack<T, kLength> applyNumbered(int functor, const KernelParameters& parameters,
                                            Pack<T, kLength> x, Pack<T, kLength> y,
                                            Pack<T, kLength> w) {
  Pack<T, kLength> result;
  FunctorTable::visit<T>(functor, [&]<class Row>(Row) {
    const auto apply = [&](auto... packs) {
      result = applyToPacks<typename Row::Functor, T>(parametersAs<T>(parameters), packs...)
                   .template castTo<T>();
    };
    if constexpr (Row::kInputs == 1) {
      apply(x);
    } else if constexpr (Row::kInputs == 2) {
      apply(x, y);
    } else {
      apply(x, y, w);
    }
  });
  return result;
}

// On slots of T. Each vendor defines it.
template <class T>
__device__ Element applyInstruction(const FusedInstruction* instruction, Element x, Element y,
                                    Element w);

}  // namespace opnum::gpu
