#include "ops/library/onnx/halves.h"

#include <algorithm>

#include "ops/program/formulas.h"

namespace opnum::onnx {
namespace {

// The first result of each has the dtype of its float inputs.
constexpr std::string_view kComputingOps =
    "Abs Add AveragePool BatchNormalization Clip Conv ConvTranspose Div Erf Exp Gelu Gemm "
    "GlobalAveragePool HardSigmoid HardSwish LayerNormalization LeakyRelu Log MatMul MaxPool Mul "
    "Neg Pow RMSNormalization Reciprocal ReduceMean ReduceSum Relu Sigmoid Softmax Sqrt Sub Tanh "
    "Where com.microsoft.BiasGelu com.microsoft.FastGelu com.microsoft.FusedMatMul "
    "com.microsoft.Gelu com.microsoft.QuickGelu";

// These would copy what they cannot view.
constexpr std::string_view kReshapingOps = "Flatten Reshape";

// The same view of the float32 that halves were rounded from. It may not exist.
Ref unrounded(const ProgramBuilder& program, Ref x) {
  const ProgramBuilder::Note* note = program.noteOn(x);
  if (note == nullptr || note->value.dtype != x.dtype) return {};
  const Ref& wide = note->sources[0];
  x.buffer = wide.buffer;
  x.dtype = wide.dtype;
  x.offset = wide.offset + (2 * (x.offset - note->value.offset));
  return x;
}

Ref widened(ProgramBuilder& program, const Ref& x) {
  if (Ref wide = unrounded(program, x); wide.exists()) return wide;
  // An op may look at a number, as Pow does at its exponent.
  if (x.length() == 1 && program.isConstant(x))
    return program.constant(program.contents(x, DType::FLOAT32));
  return program.cast(x, DType::FLOAT32);
}

}  // namespace

std::optional<DType> widenHalves(Call& call) {
  const auto isFloat = [](const Ref& x) { return x.exists() && kindOf(x.dtype) == Kind::kFloat; };
  const auto first = std::ranges::find_if(call.inputs, isFloat);
  if (first == call.inputs.end() || !contains(kHalves, first->dtype)) return {};
  const DType dtype = first->dtype;
  const std::string_view name = call.node.op->name;
  const bool gains = hasWord(kComputingOps, name) ||
                     (hasWord(kReshapingOps, name) && unrounded(call.program, *first).exists());
  const auto differs = [&](const Ref& x) { return isFloat(x) && x.dtype != dtype; };
  if (!gains || !call.wants(0) || std::ranges::count(call.node.isWanted, true) != 1 ||
      std::ranges::any_of(call.inputs, differs))
    return {};
  for (Ref& x : call.inputs) {
    if (isFloat(x)) x = widened(call.program, x);
  }
  return dtype;
}

Ref narrowToHalves(ProgramBuilder& program, const Ref& z, DType dtype) {
  if (z.dtype != DType::FLOAT32) return z;
  Ref halves = program.cast(z, dtype);
  bool liesAlike = true;
  for (int axis = 0; axis < z.rank(); ++axis)
    liesAlike &= z.shape[axis] == 1 || halves.strides[axis] == z.strides[axis];
  if (liesAlike) program.addNote({halves, {z}});
  return halves;
}

}  // namespace opnum::onnx
