// Linear attention, whose state is a matrix for each head. It is unrolled over time.

#include <cmath>

#include "ops/library/onnx/call.h"

namespace opnum::onnx {
namespace {

// `chunk_size` is only a hint.
Refs linearlyAttended(const Call& call) {
  enum : uint8_t { kQuery, kKey, kValue, kPast, kDecay, kRate };
  ProgramBuilder& program = call.program;
  const NodeDescription& node = call.node;
  const std::string_view rule = node.choice("update_rule", "gated_delta linear gated delta");
  require(
      call.has(kDecay) == rule.starts_with("gated") && call.has(kRate) == rule.ends_with("delta"),
      "the inputs do not fit the rule '", rule, "'");
  requireRank(call.inputs[kQuery], 3, "the queries");
  const int64_t batch = call.inputs[kQuery].shape[0];
  const int64_t steps = call.inputs[kQuery].shape[1];
  const int64_t keyHeads = node.positive("kv_num_heads");
  const int64_t stateHeads =
      node.integer("v_num_heads", 0) != 0 ? node.positive("v_num_heads") : keyHeads;
  require(stateHeads % keyHeads == 0 &&
              (stateHeads == keyHeads || node.positive("q_num_heads") == keyHeads),
          "v_num_heads must be a multiple of kv_num_heads, and may exceed it only if q_num_heads "
          "equals kv_num_heads");
  // As [batch, steps, key heads, states for each, rows, size].
  const auto inHeads = [&](size_t input, int64_t heads, int64_t states) {
    const Term x = call.floats(input).cast(DType::FLOAT32);
    requireShape(x, Shape{batch, steps, x.size(-1)}, concat("input ", input));
    return splitAxis(splitAxis(splitAxis(x, 2, heads), 2, keyHeads), 3, states);
  };
  const int64_t states = stateHeads / keyHeads;
  const Term q = inHeads(kQuery, node.positive("q_num_heads"), 1);
  const Term k = inHeads(kKey, keyHeads, 1);
  const Term v = inHeads(kValue, stateHeads, states);
  const Ref decay =
      call.has(kDecay) ? inHeads(kDecay, stateHeads, states).apply("exp").swappedLastAxes() : Ref();
  Ref rate;
  if (call.has(kRate))
    rate = call.inputs[kRate].size(-1) == 1
               ? call.floats(kRate).reshaped({batch, steps, 1, 1, 1, 1})
               : inHeads(kRate, stateHeads, states);
  const Shape pastShape = {batch, stateHeads, k.shape[5], v.shape[5]};
  const Ref past =
      call.has(kPast) ? call.inputs[kPast] : program.full(0, call.inputs[kQuery].dtype, pastShape);
  requireShape(past, pastShape, "the past state");
  Term state = splitAxis(call.term(past).cast(DType::FLOAT32), 1, keyHeads);
  const double scale = node.number("scale", 0) != 0
                           ? node.number("scale", 0)
                           : 1 / std::sqrt(static_cast<double>(k.shape[5]));
  const Ref z = program.blank(call.inputs[kQuery].dtype,
                              Shape{batch, steps, keyHeads, states, q.shape[4], v.shape[5]});
  const Ref history = program.blank(
      past.dtype, Shape{batch, call.wants(2) ? steps : 0, stateHeads, k.shape[5], v.shape[5]});
  for (int64_t t = 0; t < steps && state.length() > 0; ++t) {
    const Term key = call.term(k.at(1, t));
    Term change = call.term(v.at(1, t));
    if (decay.exists()) state = state * decay.at(1, t);
    if (rate.exists()) change = (change - key.matmul(state)) * rate.at(1, t);
    state = state + (call.term(key.swappedLastAxes()) * change);
    program.assign(call.term(q.at(1, t)).matmul(state) * scale, z.at(1, t));
    if (call.wants(2)) program.assign(state.reshaped(pastShape), history.at(1, t));
  }
  require(z.length() == 0 || state.length() > 0, "the keys are empty");
  return {joinedAxes(call.term(z), 2, 6), state.reshaped(pastShape).cast(past.dtype), history};
}

constexpr auto kLinearAttentionOps = std::to_array<Op>({
    {"LinearAttention", "query key value [past] [decay] [beta]",
     "chunk_size kv_num_heads q_num_heads scale update_rule v_num_heads", linearlyAttended},
});

}  // namespace

std::span<const Op> linearAttentionOps() { return kLinearAttentionOps; }

}  // namespace opnum::onnx
