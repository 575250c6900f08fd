/* The op lists, and the constants that follow from them.
 *
 * An op is one row, X(number, functor, name, dtypes, parameters):
 *   number      ND4J's; opnum's own ops start at 1000. A published number keeps its meaning.
 *   functor     its simdOps functor, named as in ND4J.
 *   name        the same in every family that has the op.
 *   dtypes      what it accepts: All, Real (not complex), Inexact (float or complex), Float,
 *               Integer or Bits (integer or bool). A suffix says how it computes: see
 *               docs/ops.md.
 *   parameters  their names, in order. "c=0" may be left out, and is then 0.
 */
#ifndef OPNUM_OPS_H
#define OPNUM_OPS_H

#include "opnum/ops/axis.h"
#include "opnum/ops/broadcast.h"
#include "opnum/ops/pairwise.h"
#include "opnum/ops/random.h"
#include "opnum/ops/reduce.h"
#include "opnum/ops/scalar.h"
#include "opnum/ops/ternary.h"
#include "opnum/ops/transform.h"

#define OPNUM_FIRST_OWN_OP 1000

/* X(constant, code, name, operands). Codes under 100 are ND4J's OpType. Random ops may take
 * fewer operands. */
/* clang-format off */
#define OPNUM_FAMILIES(X) \
  X(TRANSFORM_FLOAT, 0, "transform_float", 1) \
  X(TRANSFORM_SAME, 1, "transform_same", 1) \
  X(TRANSFORM_BOOL, 2, "transform_bool", 1) \
  X(TRANSFORM_STRICT, 3, "transform_strict", 1) \
  X(TRANSFORM_ANY, 4, "transform_any", 1) \
  X(PAIRWISE, 14, "pairwise", 2) \
  X(PAIRWISE_BOOL, 15, "pairwise_bool", 2) \
  X(PAIRWISE_INT, 101, "pairwise_int", 2) \
  X(SCALAR, 10, "scalar", 2) \
  X(SCALAR_BOOL, 11, "scalar_bool", 2) \
  X(SCALAR_INT, 100, "scalar_int", 2) \
  X(BROADCAST, 12, "broadcast", 2) \
  X(BROADCAST_BOOL, 13, "broadcast_bool", 2) \
  X(BROADCAST_INT, 102, "broadcast_int", 2) \
  X(TERNARY, 103, "ternary", 3) \
  X(REDUCE_FLOAT, 5, "reduce_float", 1) \
  X(REDUCE_SAME, 6, "reduce_same", 1) \
  X(REDUCE_LONG, 7, "reduce_long", 1) \
  X(REDUCE_BOOL, 8, "reduce_bool", 1) \
  X(INDEX_REDUCE, 9, "index_reduce", 1) \
  X(REDUCE3, 16, "reduce3", 2) \
  X(SUMMARY_STATS, 17, "summary_stats", 1) \
  X(ALONG_AXIS, 104, "along_axis", 1) \
  X(MATRIX, 105, "matrix", 2) \
  X(RANDOM, 20, "random", 2) \
  X(STATELESS, 106, "stateless", 0)

/* OPNUM_TRANSFORM_FLOAT, OPNUM_PAIRWISE, ... */
#define OPNUM_FAMILY_CONSTANT(constant, code, name, operands) OPNUM_##constant = (code),
enum opnumFamily { OPNUM_FAMILIES(OPNUM_FAMILY_CONSTANT) };
#undef OPNUM_FAMILY_CONSTANT

/* The family, then the functor: opnumTransformStrictTanh is 29, opnumPairwiseSubtract is 6. */
#define OPNUM_ROW(number, functor, ...) opnumTransformFloat##functor = (number),
enum opnumTransformFloatOp { OPNUM_TRANSFORM_FLOAT_OPS(OPNUM_ROW) };
#undef OPNUM_ROW
#define OPNUM_ROW(number, functor, ...) opnumTransformSame##functor = (number),
enum opnumTransformSameOp { OPNUM_TRANSFORM_SAME_OPS(OPNUM_ROW) };
#undef OPNUM_ROW
#define OPNUM_ROW(number, functor, ...) opnumTransformBool##functor = (number),
enum opnumTransformBoolOp { OPNUM_TRANSFORM_BOOL_OPS(OPNUM_ROW) };
#undef OPNUM_ROW
#define OPNUM_ROW(number, functor, ...) opnumTransformStrict##functor = (number),
enum opnumTransformStrictOp { OPNUM_TRANSFORM_STRICT_OPS(OPNUM_ROW) };
#undef OPNUM_ROW
#define OPNUM_ROW(number, functor, ...) opnumTransformAny##functor = (number),
enum opnumTransformAnyOp { OPNUM_TRANSFORM_ANY_OPS(OPNUM_ROW) };
#undef OPNUM_ROW
#define OPNUM_ROW(number, functor, ...) opnumPairwise##functor = (number),
enum opnumPairwiseOp { OPNUM_PAIRWISE_OPS(OPNUM_ROW) };
#undef OPNUM_ROW
#define OPNUM_ROW(number, functor, ...) opnumPairwiseBool##functor = (number),
enum opnumPairwiseBoolOp { OPNUM_PAIRWISE_BOOL_OPS(OPNUM_ROW) };
#undef OPNUM_ROW
#define OPNUM_ROW(number, functor, ...) opnumPairwiseInt##functor = (number),
enum opnumPairwiseIntOp { OPNUM_PAIRWISE_INT_OPS(OPNUM_ROW) };
#undef OPNUM_ROW
#define OPNUM_ROW(number, functor, ...) opnumScalar##functor = (number),
enum opnumScalarOp { OPNUM_SCALAR_OPS(OPNUM_ROW) };
#undef OPNUM_ROW
#define OPNUM_ROW(number, functor, ...) opnumScalarBool##functor = (number),
enum opnumScalarBoolOp { OPNUM_SCALAR_BOOL_OPS(OPNUM_ROW) };
#undef OPNUM_ROW
#define OPNUM_ROW(number, functor, ...) opnumScalarInt##functor = (number),
enum opnumScalarIntOp { OPNUM_SCALAR_INT_OPS(OPNUM_ROW) };
#undef OPNUM_ROW
#define OPNUM_ROW(number, functor, ...) opnumBroadcast##functor = (number),
enum opnumBroadcastOp { OPNUM_BROADCAST_OPS(OPNUM_ROW) };
#undef OPNUM_ROW
#define OPNUM_ROW(number, functor, ...) opnumBroadcastBool##functor = (number),
enum opnumBroadcastBoolOp { OPNUM_BROADCAST_BOOL_OPS(OPNUM_ROW) };
#undef OPNUM_ROW
#define OPNUM_ROW(number, functor, ...) opnumBroadcastInt##functor = (number),
enum opnumBroadcastIntOp { OPNUM_BROADCAST_INT_OPS(OPNUM_ROW) };
#undef OPNUM_ROW
#define OPNUM_ROW(number, functor, ...) opnumTernary##functor = (number),
enum opnumTernaryOp { OPNUM_TERNARY_OPS(OPNUM_ROW) };
#undef OPNUM_ROW
#define OPNUM_ROW(number, functor, ...) opnumReduceFloat##functor = (number),
enum opnumReduceFloatOp { OPNUM_REDUCE_FLOAT_OPS(OPNUM_ROW) };
#undef OPNUM_ROW
#define OPNUM_ROW(number, functor, ...) opnumReduceSame##functor = (number),
enum opnumReduceSameOp { OPNUM_REDUCE_SAME_OPS(OPNUM_ROW) };
#undef OPNUM_ROW
#define OPNUM_ROW(number, functor, ...) opnumReduceBool##functor = (number),
enum opnumReduceBoolOp { OPNUM_REDUCE_BOOL_OPS(OPNUM_ROW) };
#undef OPNUM_ROW
#define OPNUM_ROW(number, functor, ...) opnumReduceLong##functor = (number),
enum opnumReduceLongOp { OPNUM_REDUCE_LONG_OPS(OPNUM_ROW) };
#undef OPNUM_ROW
#define OPNUM_ROW(number, functor, ...) opnumIndexReduce##functor = (number),
enum opnumIndexReduceOp { OPNUM_INDEX_REDUCE_OPS(OPNUM_ROW) };
#undef OPNUM_ROW
#define OPNUM_ROW(number, functor, ...) opnumSummaryStats##functor = (number),
enum opnumSummaryStatsOp { OPNUM_SUMMARY_STATS_OPS(OPNUM_ROW) };
#undef OPNUM_ROW
#define OPNUM_ROW(number, functor, ...) opnumReduce3##functor = (number),
enum opnumReduce3Op { OPNUM_REDUCE3_OPS(OPNUM_ROW) };
#undef OPNUM_ROW
#define OPNUM_ROW(number, functor, ...) opnumAlongAxis##functor = (number),
enum opnumAlongAxisOp { OPNUM_ALONG_AXIS_OPS(OPNUM_ROW) };
#undef OPNUM_ROW
#define OPNUM_ROW(number, functor, ...) opnumMatrix##functor = (number),
enum opnumMatrixOp { OPNUM_MATRIX_OPS(OPNUM_ROW) };
#undef OPNUM_ROW
#define OPNUM_ROW(number, functor, ...) opnumRandom##functor = (number),
enum opnumRandomOp { OPNUM_RANDOM_OPS(OPNUM_ROW) };
#undef OPNUM_ROW
#define OPNUM_ROW(number, functor, ...) opnumStateless##functor = (number),
enum opnumStatelessOp { OPNUM_STATELESS_OPS(OPNUM_ROW) };
#undef OPNUM_ROW
/* clang-format on */

#endif
