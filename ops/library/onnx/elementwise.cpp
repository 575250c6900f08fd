// Arithmetic, comparisons and casts.

#include <cmath>

#include "ops/library/arrays/standard.h"
#include "ops/library/onnx/call.h"

namespace opnum::onnx {
namespace {

Ref catalogueOp(const Call& call) {
  requireOneDType(call.inputs);
  return call.program.apply(call.detail, call.inputs);
}

Term foldedInputs(const Call& call, DType dtype) {
  requireOneDType(call.inputs);
  Term z = call.term(0).cast(dtype);
  for (const Ref& x : std::span(call.inputs).subspan(1)) z = z.apply(call.detail, x);
  return z;
}

Ref foldOfInputs(const Call& call) {
  return call.narrowed(foldedInputs(call, withoutHalves(call.inputs[0].dtype)));
}

Ref meanOfInputs(const Call& call) {
  return call.narrowed(foldedInputs(call, withoutHalves(call.inputs[0].dtype)) /
                       call.inputs.size());
}

Ref power(const Call& call) {
  const Term x = call.term(0);
  const Term y = call.term(1);
  if (call.program.isConstant(y) && y.length() == 1 && y.rank() <= x.rank()) {
    if (call.number(1) == 2) return x.apply("square");
    if (call.number(1) == 3) return x.apply("cube");
  }
  const bool areIntegers = kindOf(x.dtype) == Kind::kInteger && kindOf(y.dtype) == Kind::kInteger;
  const DType dtype =
      areIntegers ? (x.dtype == y.dtype ? x.dtype : DType::INT64) : resultType(x.dtype, y.dtype);
  return call.narrowed(x.cast(dtype).apply("pow", y));
}

Ref modulo(const Call& call) {
  requireOneDType(call.inputs);
  return call.program.apply(call.node.flag("fmod") ? "fmod" : "floor_mod", call.inputs);
}

Ref shiftedBits(const Call& call) {
  requireOneDType(call.inputs);
  require(call.node.isSet("direction"), "attribute 'direction' is missing");
  return call.program.apply(
      call.node.choice("direction", "LEFT RIGHT") == "LEFT" ? "shift_left" : "shift_right",
      call.inputs);
}

// In two steps, since each can then be a stage of a product's ending.
Ref clipped(const Call& call) {
  requireOneDType(call.inputs);
  Term x = call.term(0);
  if (call.has(1)) x = x.apply("maximum", call.scalar(1));
  if (call.node.isSet("min")) x = x.apply("maximum", call.node.number("min", 0));
  if (call.has(2)) x = x.apply("minimum", call.scalar(2));
  return call.node.isSet("max") ? x.apply("minimum", call.node.number("max", 0)) : x;
}

Ref chosenWhere(const Call& call) {
  requireOneDType(std::span(call.inputs).subspan(1));
  return call.term(0).where(call.inputs[1], call.inputs[2]);
}

Ref infinities(const Call& call) {
  const Term x = call.term(0);
  const bool findsPositive = call.node.flag("detect_positive", true);
  const bool findsNegative = call.node.flag("detect_negative", true);
  if (findsPositive != findsNegative) return x.apply("equal", findsPositive ? HUGE_VAL : -HUGE_VAL);
  return findsPositive ? x.apply("isinf") : call.program.full(0, DType::BOOL, x.shape);
}

// `saturate` and `round_mode` apply only to floats of 8 bits. An integer wraps.
Ref castTo(const Call& call) {
  return call.term(0).cast(call.has(1) ? call.inputs[1].dtype : call.node.dtype("to"));
}

Ref sameBits(const Call& call) {
  const DType dtype = call.node.dtype("to");
  if (sizeOf(dtype) != sizeOf(call.inputs[0].dtype))
    fail(OPNUM_WRONG_DTYPE, dtype, " has another width than ", call.inputs[0].dtype);
  return lowerNamedOp(call.program, "bitcast", call.inputs, {{}, {codeOf(dtype)}, {}, {}})[0];
}

Ref itself(const Call& call) { return call.inputs[0]; }

Ref biasAndSkipAdded(const Call& call) { return call.term(0) + call.inputs[1] + call.inputs[2]; }

constexpr auto kElementwiseOps = std::to_array<Op>({
    {"Abs", "x", "", catalogueOp, "abs"},
    {"Acos", "x", "", catalogueOp, "acos"},
    {"Acosh", "x", "", catalogueOp, "acosh"},
    {"Asin", "x", "", catalogueOp, "asin"},
    {"Asinh", "x", "", catalogueOp, "asinh"},
    {"Atan", "x", "", catalogueOp, "atan"},
    {"Atanh", "x", "", catalogueOp, "atanh"},
    {"BitwiseNot", "x", "", catalogueOp, "bitwise_invert"},
    {"Ceil", "x", "", catalogueOp, "ceil"},
    {"Cos", "x", "", catalogueOp, "cos"},
    {"Cosh", "x", "", catalogueOp, "cosh"},
    {"Erf", "x", "", catalogueOp, "erf"},
    {"Exp", "x", "", catalogueOp, "exp"},
    {"Expm1", "x", "", catalogueOp, "expm1"},
    {"Floor", "x", "", catalogueOp, "floor"},
    {"IsNaN", "x", "", catalogueOp, "isnan"},
    {"Log", "x", "", catalogueOp, "log"},
    {"Log1p", "x", "", catalogueOp, "log1p"},
    {"Neg", "x", "", catalogueOp, "negative"},
    {"Not", "x", "", catalogueOp, "logical_not"},
    {"Reciprocal", "x", "", catalogueOp, "reciprocal"},
    {"Round", "x", "", catalogueOp, "round"},
    {"Sign", "x", "", catalogueOp, "sign"},
    {"Sin", "x", "", catalogueOp, "sin"},
    {"Sinh", "x", "", catalogueOp, "sinh"},
    {"Sqrt", "x", "", catalogueOp, "sqrt"},
    {"Tan", "x", "", catalogueOp, "tan"},
    {"Tanh", "x", "", catalogueOp, "tanh"},
    {"Sigmoid", "x", "", catalogueOp, "sigmoid"},
    {"Softplus", "x", "", catalogueOp, "softplus"},
    {"Softsign", "x", "", catalogueOp, "softsign"},
    {"Mish", "x", "", catalogueOp, "mish"},
    {"HardSwish", "x", "", catalogueOp, "hard_swish"},
    {"Add", "a b", "", catalogueOp, "add"},
    {"And", "a b", "", catalogueOp, "logical_and"},
    {"BitwiseAnd", "a b", "", catalogueOp, "bitwise_and"},
    {"BitwiseOr", "a b", "", catalogueOp, "bitwise_or"},
    {"BitwiseXor", "a b", "", catalogueOp, "bitwise_xor"},
    {"Div", "a b", "", catalogueOp, "divide"},
    {"Equal", "a b", "", catalogueOp, "equal"},
    {"Greater", "a b", "", catalogueOp, "greater"},
    {"GreaterOrEqual", "a b", "", catalogueOp, "greater_equal"},
    {"Less", "a b", "", catalogueOp, "less"},
    {"LessOrEqual", "a b", "", catalogueOp, "less_equal"},
    {"Mul", "a b", "", catalogueOp, "multiply"},
    {"Or", "a b", "", catalogueOp, "logical_or"},
    {"Sub", "a b", "", catalogueOp, "subtract"},
    {"Xor", "a b", "", catalogueOp, "logical_xor"},
    {"Max", "x+", "", foldOfInputs, "maximum"},
    {"Min", "x+", "", foldOfInputs, "minimum"},
    {"Sum", "x+", "", foldOfInputs, "add"},
    {"Mean", "x+", "", meanOfInputs, "add"},
    {"Pow", "x y", "", power},
    {"Mod", "a b", "fmod", modulo},
    {"BitShift", "x y", "direction", shiftedBits},
    {"Clip", "x [min] [max]", "min max", clipped},
    {"Where", "condition x y", "", chosenWhere},
    {"IsInf", "x", "detect_negative detect_positive", infinities},
    {"Cast", "x", "to saturate round_mode", castTo},
    {"CastLike", "x model", "saturate round_mode", castTo},
    {"BitCast", "x", "to", sameBits},
    {"Identity", "x", "", itself},
    {"com.microsoft.BiasAdd", "x bias skip", "", biasAndSkipAdded},
});

}  // namespace

std::span<const Op> elementwiseOps() { return kElementwiseOps; }

}  // namespace opnum::onnx
