// Reductions and running totals.

#include "ops/library/arrays/standard.h"
#include "ops/library/onnx/call.h"

namespace opnum::onnx {
namespace {

Ref reducedInput(const Call& call) {
  Term x = call.term(0);
  ProgramBuilder::Reduction how{
      axesFrom(call.integersOr(1, "axes")), call.node.flag("keepdims", true), {}, true};
  if (how.axes.empty() && !call.node.flag("noop_with_empty_axes")) {
    how.axes = axesFromOn(0, x.rank());
  }
  // Each element is then reduced alone.
  if (how.axes.empty()) {
    x = x.with(x.withAxis(0));
    how = {{0}};
  }
  for (int32_t& axis : how.axes) axis = resolveAxis(axis, x.rank());
  if (call.detail == "log")
    return call.narrowed(
        x.with(
             call.program.reduce("reduce_sum", x.cast(withoutHalves(inexactTypeOf(x.dtype))), how))
            .apply("log"));
  if (call.detail == "square")
    return call.narrowed(
        call.program.reduce("reduce_sum", x.cast(withoutHalves(x.dtype)).apply("square"), how));
  return call.narrowed(call.program.reduce(call.detail, x, how));
}

Ref placeOfExtreme(const Call& call) {
  const Term x = call.term(0);
  const int axis = resolveAxis(call.node.integer("axis", 0), x.rank());
  const bool keepsDims = call.node.flag("keepdims", true);
  if (!call.node.flag("select_last_index")) return x.reduce(call.detail, {axis}, keepsDims);
  return call.index(x.shape[axis] - 1) -
         x.with(x.flipped(axis)).reduce(call.detail, {axis}, keepsDims);
}

Ref runningTotals(const Call& call) {
  const std::array parameters = {call.node.flag("exclusive") ? 1.0 : 0.0,
                                 call.node.flag("reverse") ? 1.0 : 0.0};
  return call.narrowed(call.program.alongAxis(findOpByName(call.detail), call.inputs[0],
                                              call.integer(1), parameters));
}

// Each round joins every prefix with the one that ends where it starts, which doubles its length.
Ref runningLogSumExp(const Call& call) {
  Term z = call.floats(0);
  const int axis = resolveAxis(call.node.integer("axis", 0), z.rank());
  const int64_t size = z.shape[axis];
  for (int64_t shift = 1; shift < size && z.length() > 0; shift *= 2) {
    const Term joined = z.with(z.sliced(axis, shift, size - shift))
                            .apply("logaddexp", z.sliced(axis, 0, size - shift));
    z = z.with(call.program.join(std::array<Ref, 2>{z.sliced(axis, 0, shift), joined}, axis));
  }
  return call.narrowed(z);
}

constexpr auto kReductionOps = std::to_array<Op>({
    {"ReduceL1", "x [axes!]", "axes keepdims noop_with_empty_axes", reducedInput, "abs_sum"},
    {"ReduceL2", "x [axes!]", "axes keepdims noop_with_empty_axes", reducedInput, "norm2"},
    {"ReduceLogSum", "x [axes!]", "axes keepdims noop_with_empty_axes", reducedInput, "log"},
    {"ReduceLogSumExp", "x [axes!]", "axes keepdims noop_with_empty_axes", reducedInput,
     "logsumexp"},
    {"ReduceMax", "x [axes!]", "axes keepdims noop_with_empty_axes", reducedInput, "reduce_max"},
    {"ReduceMean", "x [axes!]", "axes keepdims noop_with_empty_axes", reducedInput, "mean"},
    {"ReduceMin", "x [axes!]", "axes keepdims noop_with_empty_axes", reducedInput, "reduce_min"},
    {"ReduceProd", "x [axes!]", "axes keepdims noop_with_empty_axes", reducedInput, "reduce_prod"},
    {"ReduceSum", "x [axes!]", "axes keepdims noop_with_empty_axes", reducedInput, "reduce_sum"},
    {"ReduceSumSquare", "x [axes!]", "axes keepdims noop_with_empty_axes", reducedInput, "square"},
    {"ArgMax", "x", "axis keepdims select_last_index", placeOfExtreme, "argmax"},
    {"ArgMin", "x", "axis keepdims select_last_index", placeOfExtreme, "argmin"},
    {"CumSum", "x axis!", "exclusive reverse", runningTotals, "cumulative_sum"},
    {"CumProd", "x axis!", "exclusive reverse", runningTotals, "cumulative_prod"},
    {"LogCumSumExp", "x", "axis", runningLogSumExp},
});

}  // namespace

std::span<const Op> reductionOps() { return kReductionOps; }

}  // namespace opnum::onnx
