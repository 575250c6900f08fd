/* Ops of an array and one value. opnum/ops.h explains the columns. */
#ifndef OPNUM_OPS_SCALAR_H
#define OPNUM_OPS_SCALAR_H

/* clang-format off */
#define OPNUM_SCALAR_OPS(X) \
  X(0, Add, "add", All, "") \
  X(1, Subtract, "subtract", All, "") \
  X(2, Multiply, "multiply", All, "") \
  X(3, Divide, "divide", All, "") \
  X(4, ReverseDivide, "reverse_divide", All, "") \
  X(5, ReverseSubtract, "reverse_subtract", All, "") \
  X(6, MaxPairwise, "maximum", Real, "") \
  X(7, ELU, "elu", Real, "") \
  X(8, ELUDerivative, "elu_derivative", RealAsFloat, "") \
  X(13, MinPairwise, "minimum", Real, "") \
  X(14, CopyPws, "copy_second", All, "") \
  X(15, Mod, "mod", Real, "") \
  X(16, ReverseMod, "reverse_mod", Real, "") \
  X(17, Remainder, "ieee_remainder", Real, "") \
  X(18, FMod, "fmod", Real, "") \
  X(19, TruncateDiv, "truncate_div", Real, "") \
  X(20, FloorDiv, "floor_div", Real, "") \
  X(21, FloorMod, "floor_mod", Real, "") \
  X(22, SquaredSubtract, "squared_subtract", All, "") \
  X(23, SafeDivide, "safe_divide", All, "") \
  X(24, AMaxPairwise, "abs_maximum", Real, "") \
  X(25, AMinPairwise, "abs_minimum", Real, "") \
  X(26, Atan2, "reverse_atan2", RealAsFloat, "") \
  X(27, LogicalOr, "truncated_or", RealAsInteger, "") \
  X(28, LogicalXor, "truncated_xor", RealAsInteger, "") \
  X(29, LogicalNot, "truncated_nand", RealAsInteger, "") \
  X(30, LogicalAnd, "truncated_and", RealAsInteger, "") \
  X(31, Pow, "pow", AllWideComplex, "") \
  X(32, PowDerivative, "pow_derivative", Real, "") \
  X(33, CompareAndSet, "compare_and_set", Real, "compare,unused,eps,mode") \
  X(34, SXELogitsSmoother, "smooth_labels", RealAsFloat, "") \
  X(35, LeakyRELU, "leaky_relu", Real, "") \
  X(36, LeakyRELUDerivative, "leaky_relu_derivative", Real, "") \
  X(37, ReplaceNans, "replace_nans", All, "") \
  X(38, LogX, "log_base", RealAsFloat, "") \
  X(39, RELU, "relu", Real, "") \
  X(40, RELU6, "relu6", Real, "") \
  X(41, Step, "step", Real, "") \
  X(42, LstmClip, "lstm_clip", Real, "") \
  X(43, TruncateMod, "truncate_mod", Real, "") \
  X(44, SquaredReverseSubtract, "squared_reverse_subtract", All, "") \
  X(45, ReversePow, "reverse_pow", AllWideComplex, "") \
  X(46, DivideNoNan, "divide_no_nan", All, "") \
  X(47, IGamma, "igamma", RealAsDouble, "") \
  X(48, IGammac, "igammac", RealAsDouble, "") \
  X(49, RELUDerivative, "relu_derivative", Real, "")

#define OPNUM_SCALAR_BOOL_OPS(X) \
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

#define OPNUM_SCALAR_INT_OPS(X) \
  X(0, ShiftLeft, "shift_left", Integer, "") \
  X(1, ShiftRight, "shift_right", Integer, "") \
  X(2, CyclicShiftLeft, "cyclic_shift_left", Integer, "") \
  X(3, CyclicShiftRight, "cyclic_shift_right", Integer, "") \
  X(4, IntAnd, "bitwise_and", Bits, "") \
  X(5, IntOr, "bitwise_or", Bits, "") \
  X(6, IntXor, "bitwise_xor", Bits, "")
/* clang-format on */

#endif
