/* Ops of two arrays. opnum/ops.h explains the columns. */
#ifndef OPNUM_OPS_PAIRWISE_H
#define OPNUM_OPS_PAIRWISE_H

/* clang-format off */
#define OPNUM_PAIRWISE_OPS(X) \
  X(0, Add, "add", All, "") \
  X(1, CopyPws, "copy_second", All, "") \
  X(2, Divide, "divide", All, "") \
  X(3, Multiply, "multiply", All, "") \
  X(4, Pow, "pow", AllWideComplex, "") \
  X(5, ReverseSubtract, "reverse_subtract", All, "") \
  X(6, Subtract, "subtract", All, "") \
  X(7, MaxPairwise, "maximum", Real, "") \
  X(8, MinPairwise, "minimum", Real, "") \
  X(9, Copy2, "copy_second2", All, "") \
  X(10, Axpy, "axpy", All, "alpha") \
  X(11, ReverseDivide, "reverse_divide", All, "") \
  X(12, CompareAndSet, "compare_and_set", Real, "compare,unused,eps,mode") \
  X(13, CompareAndReplace, "compare_and_replace", Real, "compare,unused,eps,mode") \
  X(14, Remainder, "ieee_remainder", Real, "") \
  X(15, FMod, "fmod", Real, "") \
  X(16, Atan2, "reverse_atan2", RealAsFloat, "") \
  X(17, TruncateDiv, "truncate_div", Real, "") \
  X(18, FloorDiv, "floor_div", Real, "") \
  X(19, FloorMod, "floor_mod", Real, "") \
  X(20, SquaredSubtract, "squared_subtract", All, "") \
  X(21, ReverseMod, "reverse_mod", Real, "") \
  X(22, SafeDivide, "safe_divide", All, "") \
  X(23, Mod, "mod", Real, "") \
  X(24, RelativeError, "relative_error", Real, "") \
  X(25, BinaryRelativeError, "binary_relative_error", Real, "threshold") \
  X(26, BinaryMinimumAbsoluteRelativeError, "binary_minimum_error", Real, "relative,absolute") \
  X(27, LogicalOr, "truncated_or", RealAsInteger, "") \
  X(28, LogicalXor, "truncated_xor", RealAsInteger, "") \
  X(29, LogicalNot, "truncated_nand", RealAsInteger, "") \
  X(30, LogicalAnd, "truncated_and", RealAsInteger, "") \
  X(31, PowDerivative, "pow_derivative", Real, "") \
  X(32, LogPoissonLoss, "log_poisson_loss", RealAsDouble, "") \
  X(33, LogPoissonLossFull, "log_poisson_loss_full", RealAsDouble, "") \
  X(34, AMaxPairwise, "abs_maximum", Real, "") \
  X(35, AMinPairwise, "abs_minimum", Real, "") \
  X(36, TruncateMod, "truncate_mod", Real, "") \
  X(37, ReplaceNans, "replace_nans", All, "") \
  X(38, DivideNoNan, "divide_no_nan", All, "") \
  X(39, IGamma, "igamma", RealAsDouble, "") \
  X(40, IGammac, "igammac", RealAsDouble, "") \
  X(1000, TrueDivide, "true_divide", Inexact, "") \
  X(1001, ExactFloorDiv, "floor_divide", Real, "") \
  X(1002, ArcTan2, "atan2", Float, "") \
  X(1003, Hypot, "hypot", Float, "") \
  X(1004, CopySign, "copysign", Float, "") \
  X(1005, LogAddExp, "logaddexp", Float, "") \
  X(1006, NextAfter, "nextafter", Float, "")

#define OPNUM_PAIRWISE_BOOL_OPS(X) \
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

#define OPNUM_PAIRWISE_INT_OPS(X) \
  X(0, ShiftLeft, "shift_left", Integer, "") \
  X(1, ShiftRight, "shift_right", Integer, "") \
  X(2, CyclicShiftLeft, "cyclic_shift_left", Integer, "") \
  X(3, CyclicShiftRight, "cyclic_shift_right", Integer, "") \
  X(4, IntAnd, "bitwise_and", Bits, "") \
  X(5, IntOr, "bitwise_or", Bits, "") \
  X(6, IntXor, "bitwise_xor", Bits, "")
/* clang-format on */

#endif
