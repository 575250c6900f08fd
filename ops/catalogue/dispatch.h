#pragma once

#include "helpers/elements.h"
#include "helpers/error.h"
#include "opnum/ops.h"
#include "ops/catalogue/type_rule.h"

namespace opnum {

// make(T{}) for the element type of `computeType`. Only types that the rule computes in are
// compiled.
template <const TypeRule& kRule, class Make>
auto selectByDType(DType computeType, const Make& make) {
  switch (computeType) {
#define OPNUM_ROW(constant, T)                                                               \
  case DType::constant:                                                                      \
    if constexpr (kRule.computesIn(DType::constant)) return make(std::type_identity_t<T>{}); \
    break;
    OPNUM_ELEMENTS(OPNUM_ROW)
#undef OPNUM_ROW
  }
  fail(OPNUM_INTERNAL_ERROR, "no kernel computes in ", computeType);
}

}  // namespace opnum

#define OPNUM_DISPATCH_CASE(number, functor, name, dtypes, parameters) \
  case number:                                                         \
    return Target::template select<functor, rules::dtypes>(targetArgument);

// Returns Loops::select<functor, type rule>(argument) for the row of OPS that has number opNum.
// The functors are those of namespace simdOps::group.
#define DISPATCH_BY_OPNUM(OPS, opNum, group, Loops, argument)           \
  do {                                                                  \
    using namespace simdOps::group;                                     \
    using Target = Loops;                                               \
    const auto& targetArgument = argument;                              \
    switch (opNum) {                                                    \
      OPS(OPNUM_DISPATCH_CASE)                                          \
      default:                                                          \
        fail(OPNUM_UNKNOWN_OP, "no op of " #OPS " has number ", opNum); \
    }                                                                   \
  } while (false)
