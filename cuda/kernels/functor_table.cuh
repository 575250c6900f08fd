// Every element-wise functor under a small number, for the interpreters.
#pragma once

#include "cuda/drivers/fused_kernel.h"
#include "cuda/kernels/pack.cuh"

namespace opnum::cuda {

template <class Op, const TypeRule& kRule, int kInputCount>
struct FunctorRow {
  using Functor = Op;
  static constexpr const TypeRule& kTypes = kRule;
  static constexpr int kInputs = kInputCount;
};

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

  // Returns Apply::to<Row>(arguments...). The compiler makes a jump table of the comparisons.
  template <class T, class Apply, int... kNumber, class... Arguments>
  OPNUM_DEVICE static Element call(std::integer_sequence<int, kNumber...> /*numbers*/, int number,
                                   const Arguments&... arguments) {
    Element result{};
    static_cast<void>((... || callIf<T, Apply, Rows, kNumber>(number, result, arguments...)));
    return result;
  }

  using Numbers = std::make_integer_sequence<int, sizeof...(Rows)>;

 private:
  template <class T, class Apply, class Row, int kNumber, class... Arguments>
  OPNUM_DEVICE static bool callIf(int number, Element& result, const Arguments&... arguments) {
    if constexpr (numberOf<typename Row::Functor>(kDTypeOf<T>) == kNumber) {
      if (number != kNumber) return false;
      result = Apply::template to<Row>(arguments...);
      return true;
    }
    return false;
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

// Operands and results are slots of T, which holds a bool or a complex number's part exactly.
template <class T>
struct ApplyToSlots {
  template <class Row>
  OPNUM_DEVICE static Element to(const KernelParameters& parameters, const Element& x,
                                 const Element& y, const Element& w) {
    const auto apply = [&](auto... slots) {
      return elementOf(
          applyToPacks<typename Row::Functor, T>(parametersAs<T>(parameters), as<Slot<T>>(slots)...)
              .template castTo<T>());
    };
    if constexpr (Row::kInputs == 1) {
      return apply(x);
    } else if constexpr (Row::kInputs == 2) {
      return apply(x, y);
    } else {
      return apply(x, y, w);
    }
  }
};

// Each is compiled once, in float_instructions.cu or other_instructions.cu, and called.
template <class T>
__device__ Element applyInstruction(const FusedInstruction* instruction, Element x, Element y,
                                    Element w);

}  // namespace opnum::cuda
