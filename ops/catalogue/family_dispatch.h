// Which families share a file of kernels, on the CPU and on a GPU. The file defines the loops that
// its list names.
#pragma once

#include "ops/catalogue/catalogue.h"
#include "ops/catalogue/dispatch.h"

#define OPNUM_UNARY_FAMILIES(ROW)             \
  ROW(TRANSFORM_SAME, transform, UnaryLoops)  \
  ROW(TRANSFORM_FLOAT, transform, UnaryLoops) \
  ROW(TRANSFORM_BOOL, transform, UnaryLoops)

#define OPNUM_ARITHMETIC_FAMILIES(ROW) \
  ROW(SCALAR, pairwise, BinaryLoops)   \
  ROW(PAIRWISE, pairwise, BinaryLoops) \
  ROW(BROADCAST, pairwise, BinaryLoops)

#define OPNUM_LOGIC_FAMILIES(ROW)            \
  ROW(SCALAR_BOOL, pairwise, BinaryLoops)    \
  ROW(PAIRWISE_BOOL, pairwise, BinaryLoops)  \
  ROW(BROADCAST_BOOL, pairwise, BinaryLoops) \
  ROW(SCALAR_INT, pairwise, BinaryLoops)     \
  ROW(PAIRWISE_INT, pairwise, BinaryLoops)   \
  ROW(BROADCAST_INT, pairwise, BinaryLoops)  \
  ROW(TERNARY, ternary, TernaryLoops)

#define OPNUM_ARITHMETIC_REDUCE_FAMILIES(ROW)   \
  ROW(REDUCE_SAME, reduce, SingleReduceLoops)   \
  ROW(REDUCE_FLOAT, reduce, SingleReduceLoops)  \
  ROW(SUMMARY_STATS, reduce, SingleReduceLoops) \
  ROW(REDUCE3, reduce, PairedReduceLoops)

#define OPNUM_COUNTING_REDUCE_FAMILIES(ROW)   \
  ROW(REDUCE_BOOL, reduce, SingleReduceLoops) \
  ROW(REDUCE_LONG, reduce, SingleReduceLoops) \
  ROW(INDEX_REDUCE, reduce, SingleReduceLoops)

#define OPNUM_REDUCE_FAMILIES(ROW) \
  OPNUM_ARITHMETIC_REDUCE_FAMILIES(ROW) OPNUM_COUNTING_REDUCE_FAMILIES(ROW)

#define OPNUM_FAMILY_CASE(FAMILY, group, Loops) \
  case Family::FAMILY:                          \
    DISPATCH_BY_OPNUM(OPNUM_##FAMILY##_OPS, dispatched.number, group, Loops, dispatchedType);

// Returns the kernel of an op of one of those families.
#define DISPATCH_BY_FAMILY(FAMILIES, op, computeType)                                \
  do {                                                                               \
    const OpInfo& dispatched = op;                                                   \
    const DType dispatchedType = computeType;                                        \
    switch (dispatched.family) {                                                     \
      FAMILIES(OPNUM_FAMILY_CASE)                                                    \
      default:                                                                       \
        fail(OPNUM_INTERNAL_ERROR, "no kernel here serves ", dispatched.familyName); \
    }                                                                                \
  } while (false)

namespace opnum {

// Picks, of a device's four files of element-wise kernels, the one that has that family.
template <class Finder>
Finder finderFor(Family family, Finder unary, Finder strict, Finder arithmetic, Finder logic) {
#define OPNUM_ROW(FAMILY, group, Loops) case Family::FAMILY:
  switch (family) {
    OPNUM_UNARY_FAMILIES(OPNUM_ROW)
    return unary;
    OPNUM_ARITHMETIC_FAMILIES(OPNUM_ROW)
    return arithmetic;
    default:
      return family == Family::TRANSFORM_STRICT ? strict : logic;
  }
#undef OPNUM_ROW
}

}  // namespace opnum
