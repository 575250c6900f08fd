// Products of matrices.

#include <algorithm>

#include "ops/library/arrays/standard.h"
#include "ops/library/onnx/integer_products.h"

namespace opnum::onnx {
namespace {

Ref matrixProduct(const Call& call) {
  requireOneDType(call.inputs);
  const Ref exact = productOfDequantised(call.term(0), false, call.inputs[1], false);
  return exact.exists() ? exact : call.program.matmul(call.inputs[0], call.inputs[1]);
}

// A half's sums stay in float32 until the end.
Term wideProduct(const Call& call, const Ref& a, const Ref& b) {
  requireOneDType(call.inputs);
  const bool transposesA = call.node.flag("transA");
  const bool transposesB = call.node.flag("transB");
  const Ref exact = productOfDequantised(call.term(a), transposesA, b, transposesB);
  const auto widened = [&](const Ref& x, bool transposes) {
    return call.term(transposedIf(transposes, x)).cast(withoutHalves(x.dtype));
  };
  Term z =
      exact.exists() ? call.term(exact) : widened(a, transposesA).matmul(widened(b, transposesB));
  const double alpha = call.node.number("alpha", 1);
  return alpha == 1 ? z : z.cast(inexactTypeOf(z.dtype)) * alpha;
}

Ref generalProduct(const Call& call) {
  const NodeDescription& node = call.node;
  requireRank(call.inputs[1], 2, "B");
  Term z = wideProduct(call, call.inputs[0], call.inputs[1]);
  const double beta = node.number("beta", 1);
  if (call.has(2) && beta != 0) {
    if (beta != 1) z = z.cast(inexactTypeOf(z.dtype));
    const Term addend = call.term(2).cast(z.dtype);
    z = z + (beta == 1 ? addend : addend * beta).broadcastTo(z.shape);
  }
  if (!node.isSet("activation")) return call.narrowed(z);
  const std::vector<double> alphas = node.numbers("activation_alpha");
  const std::vector<double> betas = node.numbers("activation_beta");
  std::array<std::span<const double>, 2> parameters = {alphas, betas};
  return call.narrowed(NamedActivation(node.text("activation"), parameters[0], parameters[1])(z));
}

Ref fusedProduct(const Call& call) {
  const auto factor = [&](size_t input, std::string_view flag) {
    return call.node.flag(flag) ? call.inputs[input].movedAxis(0, -2) : call.inputs[input];
  };
  return call.narrowed(wideProduct(call, factor(0, "transBatchA"), factor(1, "transBatchB")));
}

// Each row by the matrices that it picks. With many rows, multiplying by all of them and picking
// the results takes less than copying a matrix for each pick.
Ref groupedProduct(const Call& call) {
  constexpr int64_t kRowsThatRepayAll = 16;
  ProgramBuilder& program = call.program;
  const Ref& x = call.inputs[0];
  const Ref& picks = call.inputs[2];
  requireRank(x, 2, "x");
  requireRank(call.inputs[1], 3, "the weights");
  requireShape(picks, Shape{x.shape[0], picks.size(-1)}, "the indices");
  const Ref weights = transposedIf(call.node.flag("transB"), call.inputs[1]);
  const Term wide = call.term(x).cast(withoutHalves(x.dtype));
  program.check(call.term(picks) >= 0, OPNUM_OUT_OF_RANGE, "a group's index is negative");
  Ref z;
  if (times(picks.shape[1], kRowsThatRepayAll) >= weights.shape[0]) {
    z = takeAlongAxis(program, wide.matmul(weights).movedAxis(0, 1), picks.withAxis(2), 1);
  } else {
    z = program.matmul(wide.withAxis(1).withAxis(1), program.take(weights, picks, 0)).at(2, 0);
  }
  return call.narrowed(call.has(3) ? call.term(z) + program.take(call.inputs[3], picks, 0) : z);
}

Ref einsteinSum(const Call& call) {
  requireOneDType(call.inputs);
  const std::string_view equation = call.node.text("equation");
  return call.narrowed(lowerNamedOp(call.program, "opnum_einsum", call.inputs,
                                    {{}, {equation.begin(), equation.end()}, {}, {}})[0]);
}

Ref determinantOfInput(const Call& call) {
  return call.narrowed(lowerNamedOp(call.program, "opnum_det", {call.floats(0)}, {})[0]);
}

constexpr auto kProductOps = std::to_array<Op>({
    {"MatMul", "a b", "", matrixProduct},
    {"Gemm", "a b [c]", "alpha beta transA transB", generalProduct},
    {"GroupedMatMul", "x weights indices [bias]", "transB", groupedProduct},
    {"Einsum", "x+", "equation", einsteinSum},
    {"Det", "x", "", determinantOfInput},
    {"com.microsoft.FusedGemm", "a b [c]",
     "alpha beta transA transB activation activation_alpha activation_beta", generalProduct},
    {"com.microsoft.FusedMatMul", "a b", "alpha transA transB transBatchA transBatchB",
     fusedProduct},
});

}  // namespace

std::span<const Op> productOps() { return kProductOps; }

}  // namespace opnum::onnx
