/* Ops of an array and a smaller one that spans some of its axes. opnum/ops.h explains the columns.
 */
#ifndef OPNUM_OPS_BROADCAST_H
#define OPNUM_OPS_BROADCAST_H

/* clang-format off */
#define OPNUM_BROADCAST_OPS(X) \
  X(0, Add, "add", All, "") \
  X(1, Subtract, "subtract", All, "") \
  X(2, Multiply, "multiply", All, "") \
  X(3, Divide, "divide", All, "") \
  X(4, ReverseDivide, "reverse_divide", All, "") \
  X(5, ReverseSubtract, "reverse_subtract", All, "") \
  X(6, CopyPws, "copy_second", All, "") \
  X(7, Pow, "pow", AllWideComplex, "") \
  X(13, MinPairwise, "minimum", Real, "") \
  X(14, MaxPairwise, "maximum", Real, "") \
  X(15, AMinPairwise, "abs_minimum", Real, "") \
  X(16, AMaxPairwise, "abs_maximum", Real, "") \
  X(17, SquaredSubtract, "squared_subtract", All, "") \
  X(18, FloorMod, "floor_mod", Real, "") \
  X(19, FloorDiv, "floor_div", Real, "") \
  X(20, ReverseMod, "reverse_mod", Real, "") \
  X(21, SafeDivide, "safe_divide", All, "") \
  X(22, Mod, "mod", Real, "") \
  X(23, TruncateDiv, "truncate_div", Real, "") \
  X(26, Atan2, "reverse_atan2", RealAsFloat, "") \
  X(27, LogicalOr, "truncated_or", RealAsInteger, "") \
  X(28, LogicalXor, "truncated_xor", RealAsInteger, "") \
  X(29, LogicalNot, "truncated_nand", RealAsInteger, "") \
  X(30, LogicalAnd, "truncated_and", RealAsInteger, "") \
  X(31, DivideNoNan, "divide_no_nan", All, "") \
  X(32, IGamma, "igamma", RealAsDouble, "") \
  X(33, IGammac, "igammac", RealAsDouble, "") \
  X(34, PowDerivative, "pow_derivative", Real, "")

#define OPNUM_BROADCAST_BOOL_OPS(X) \
  X(0, EqualTo, "equal", All, "") \
  X(1, GreaterThan, "greater", All, "") \
  X(2, LessThan, "less", All, "") \
  X(3, Epsilon, "within_epsilon", Real, "") \
  X(4, GreaterThanOrEqual, "greater_equal", All, "") \
  X(5, MatchCondition, "match_condition", Real, "unused,eps,mode") \
  X(6, NotEqualTo, "not_equal", All, "") \
  X(7, And, "logical_and", All, "c=0") \
  X(8, Or, "logical_or", All, "c=0") \
  X(9, Xor, "logical_xor", All, "c=0") \
  X(10, Not, "differs", All, "") \
  X(11, LessThanOrEqual, "less_equal", All, "")

#define OPNUM_BROADCAST_INT_OPS(X) \
  X(0, ShiftLeft, "shift_left", Integer, "") \
  X(1, ShiftRight, "shift_right", Integer, "") \
  X(2, CyclicShiftLeft, "cyclic_shift_left", Integer, "") \
  X(3, CyclicShiftRight, "cyclic_shift_right", Integer, "") \
  X(4, IntAnd, "bitwise_and", Bits, "") \
  X(5, IntOr, "bitwise_or", Bits, "") \
  X(6, IntXor, "bitwise_xor", Bits, "")
/* clang-format on */

#endif
