/* Ops of one operand. opnum/ops.h explains the columns. */
#ifndef OPNUM_OPS_TRANSFORM_H
#define OPNUM_OPS_TRANSFORM_H

/* clang-format off */
#define OPNUM_TRANSFORM_SAME_OPS(X) \
  X(0, Abs, "abs", AllToReal, "") \
  X(1, Sign, "sign", All, "") \
  X(2, Ones, "ones", All, "") \
  X(3, Neg, "negative", All, "") \
  X(4, Round, "round_away", Real, "") \
  X(5, TimesOneMinus, "times_one_minus", All, "") \
  X(6, Cube, "cube", All, "") \
  X(7, OneMinus, "one_minus", All, "") \
  X(11, Reciprocal, "reciprocal", All, "") \
  X(12, Square, "square", All, "") \
  X(13, CompareAndSetTransform, "compare_and_set_value", Real, "compare,set,eps,mode") \
  X(15, Identity, "identity", All, "") \
  X(17, Ceiling, "ceil", Real, "") \
  X(18, Floor, "floor", Real, "") \
  X(19, ClipByValue, "clip_by_value", Real, "min,max") \
  X(21, Copy, "copy", All, "") \
  X(1000, RoundEven, "round", All, "") \
  X(1001, Trunc, "trunc", Real, "") \
  X(1002, Invert, "bitwise_invert", Bits, "") \
  X(1003, Conjugate, "conj", All, "") \
  X(1004, RealPart, "real", AllToReal, "") \
  X(1005, ImaginaryPart, "imag", AllToReal, "")

#define OPNUM_TRANSFORM_FLOAT_OPS(X) \
  X(1, Sqrt, "sqrt", AllAsFloat, "") \
  X(3, RSqrt, "rsqrt", AllAsFloat, "")

#define OPNUM_TRANSFORM_STRICT_OPS(X) \
  X(2, ScaledTanh, "scaled_tanh", Float, "a,b") \
  X(3, Affine, "affine", Float, "a,b") \
  X(4, TanhDerivative, "tanh_derivative", Float, "") \
  X(5, HardTanhDerivative, "hard_tanh_derivative", Float, "") \
  X(6, SigmoidDerivative, "sigmoid_derivative", Float, "") \
  X(7, SoftSignDerivative, "softsign_derivative", Float, "") \
  X(8, TanDerivative, "tan_derivative", Float, "") \
  X(9, SELUDerivative, "selu_derivative", Float, "") \
  X(10, HardSigmoidDerivative, "hard_sigmoid_derivative", Float, "") \
  X(11, RationalTanhDerivative, "rational_tanh_derivative", Float, "") \
  X(12, RectifiedTanhDerivative, "rectified_tanh_derivative", Float, "") \
  X(13, SwishDerivative, "swish_derivative", Float, "") \
  X(14, ACoshDerivative, "acosh_derivative", Float, "") \
  X(15, ASinhDerivative, "asinh_derivative", Float, "") \
  X(16, SinhDerivative, "sinh_derivative", Float, "") \
  X(17, LogSigmoidDerivative, "log_sigmoid_derivative", Float, "") \
  X(18, SpecialDerivative, "special_derivative", Float, "") \
  X(19, Stabilize, "stabilize", Float, "k") \
  X(20, StabilizeFP16, "stabilize_fp16", Float, "") \
  X(21, CubeDerivative, "cube_derivative", Float, "") \
  X(22, Cosine, "cos", Inexact, "") \
  X(23, Exp, "exp", Inexact, "") \
  X(24, Log, "log", Inexact, "") \
  X(25, SetRange, "set_range", Float, "min,max") \
  X(26, Sigmoid, "sigmoid", Float, "") \
  X(27, Sin, "sin", Inexact, "") \
  X(28, SoftPlus, "softplus", Float, "") \
  X(29, Tanh, "tanh", Inexact, "") \
  X(30, ACos, "acos", Inexact, "") \
  X(31, ASin, "asin", Inexact, "") \
  X(32, ATan, "atan", Inexact, "") \
  X(33, HardTanh, "hard_tanh", Float, "") \
  X(34, SoftSign, "softsign", Float, "") \
  X(36, HardSigmoid, "hard_sigmoid", Float, "") \
  X(37, RationalTanh, "rational_tanh", Float, "") \
  X(38, RectifiedTanh, "rectified_tanh", Float, "") \
  X(39, Sinh, "sinh", Inexact, "") \
  X(40, Cosh, "cosh", Inexact, "") \
  X(41, Tan, "tan", Inexact, "") \
  X(42, SELU, "selu", Float, "") \
  X(43, Swish, "swish", Float, "") \
  X(44, Log1p, "log1p", Inexact, "") \
  X(45, Erf, "erf", Float, "") \
  X(46, ACosh, "acosh", Inexact, "") \
  X(47, ASinh, "asinh", Inexact, "") \
  X(48, Rint, "rint", Float, "") \
  X(49, LogSigmoid, "log_sigmoid", Float, "") \
  X(50, Erfc, "erfc", Float, "") \
  X(51, Expm1, "expm1", Inexact, "") \
  X(52, ATanh, "atanh", Inexact, "") \
  X(53, GELU, "gelu_sigmoid", Float, "") \
  X(54, GELUDerivative, "gelu_sigmoid_derivative", Float, "") \
  X(55, PreciseGELU, "precise_gelu", Float, "") \
  X(56, PreciseGELUDerivative, "precise_gelu_derivative", Float, "") \
  X(57, Mish, "mish", Float, "") \
  X(58, MishDerivative, "mish_derivative", Float, "") \
  X(1000, ErfGELU, "gelu", Float, "") \
  X(1001, Log2, "log2", Inexact, "") \
  X(1002, Log10, "log10", Inexact, "") \
  X(1003, LGamma, "lgamma", FloatAsDouble, "") \
  X(1004, Digamma, "digamma", FloatAsDouble, "") \
  X(1005, HardSwish, "hard_swish", Float, "")

#define OPNUM_TRANSFORM_BOOL_OPS(X) \
  X(1, IsInf, "isinf", All, "") \
  X(2, IsNan, "isnan", All, "") \
  X(3, IsFinite, "isfinite", All, "") \
  X(4, IsInfOrNan, "is_inf_or_nan", All, "") \
  X(5, MatchConditionBool, "match_value", Real, "compare,eps,mode") \
  X(6, IsPositive, "is_positive", Real, "") \
  X(7, Not, "logical_not", All, "") \
  X(8, IsNegative, "is_negative", Real, "") \
  X(1000, SignBit, "signbit", Real, "")

#define OPNUM_TRANSFORM_ANY_OPS(X) \
  X(0, Assign, "assign", All, "")
/* clang-format on */

#endif
