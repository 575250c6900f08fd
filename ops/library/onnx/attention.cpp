// Attention, and rotary embeddings.

#include "ops/library/onnx/attention.h"

#include <cmath>

#include "ops/library/arrays/standard.h"

namespace opnum::onnx {
namespace {

Term headsOf(const Call& call, size_t input, std::string_view countName) {
  Term x = call.term(input);
  if (x.rank() == 3) return splitHeads(x, call.node.positive(countName));
  requireRank(x, 4, concat("input ", input));
  require(
      call.node.integer(countName, x.shape[1]) == x.shape[1] || call.node.integer(countName) == 0,
      countName, " differs from the input's ", x.shape[1], " heads");
  return x;
}

// All that is added to the scores, with -inf where a key is masked. It need not exist.
Ref biasOfAttention(const Call& call, DType dtype, int64_t queries, int64_t keys) {
  ProgramBuilder& program = call.program;
  Ref bias;
  const auto keepWhere = [&](const Term& isKept) {
    bias = isKept.where(bias.exists() ? bias : program.constant(0, dtype), -HUGE_VAL);
  };
  if (call.has(3)) {
    const Term mask = call.term(3);
    bias = mask.dtype == DType::BOOL ? mask.where(program.constant(0, dtype), -HUGE_VAL)
                                     : mask.cast(dtype);
    Shape widths(2 * mask.shape.size());
    if (mask.size(-1) < keys) widths.back() = keys - mask.shape.back();
    bias = padded(program, bias, widths, program.constant(-HUGE_VAL, dtype));
  }
  const Term offsets = call.has(4) || !call.has(6)
                           ? call.index(call.has(4) ? call.inputs[4].size(2) : 0)
                           : call.term(6) - call.index(queries);
  const int64_t behind = call.node.integer("left_window_size", -1);
  const int64_t ahead =
      call.node.flag("is_causal") ? 0 : call.node.integer("right_window_size", -1);
  if (ahead >= 0) keepWhere(distancesBehind(offsets, queries, keys) >= call.index(-ahead));
  if (behind >= 0) keepWhere(distancesBehind(offsets, queries, keys) <= call.index(behind));
  if (call.has(6)) keepWhere(distancesBehind(call.term(6), 1, keys) > 0);
  return bias;
}

Refs attended(const Call& call) {
  const NodeDescription& node = call.node;
  require(call.has(4) == call.has(5), "it needs both past keys and past values, or neither");
  const Term q = headsOf(call, 0, "q_num_heads");
  Refs results(4);
  for (const size_t i : {1, 2}) {
    const Ref current = headsOf(call, i, "kv_num_heads");
    results[i] =
        call.has(i + 3) ? call.program.join(std::array{call.inputs[i + 3], current}, 2) : current;
  }
  const int64_t shown = node.integer("qk_matmul_output_mode", 0);
  require(shown >= 0 && shown <= 3, "qk_matmul_output_mode is ", shown,
          ", but must be from 0 to 3");
  const double scale = node.number("scale", 0);
  // A scale of 0 is meant here.
  const Term scaled = node.isSet("scale") && scale == 0 ? q * 0 : q;
  Attending attention(scaled, call.term(results[1]), scale, node.number("softcap", 0));
  const auto show = [&](int64_t stage, const Term& scores) {
    if (call.wants(3) && stage == shown) results[3] = call.narrowed(scores);
  };
  if (call.wants(3)) show(0, Attending(scaled, call.term(results[1]), scale).scores());
  show(1, attention.scores());
  const DType dtype = attention.scores().dtype;
  const Ref bias = biasOfAttention(call, dtype, q.shape[2], results[1].shape[2]);
  if (bias.exists()) attention.add(bias);
  show(2, attention.scores());
  attention.weigh(resultType(dtype, node.dtype("softmax_precision", dtype)));
  // A query for which every key is masked gives zeros.
  const auto masked = [&](const Term& x) {
    return bias.exists()
               ? call.term(bias).apply("not_equal", -HUGE_VAL).reduce("any", {-1}, true).where(x, 0)
               : x;
  };
  if (call.wants(3)) show(3, masked(attention.scores()));
  const Term z = masked(attention.appliedTo(call.term(results[2])));
  results[0] = call.narrowed(call.inputs[0].rank() == 3 ? joinedHeads(z) : z);
  return results;
}

Ref rotaryEmbedded(const Call& call) {
  const Term x = headsOf(call, 0, "num_heads");
  const int64_t given = call.node.integer("rotary_embedding_dim", 0);
  const auto angles = [&](size_t input) {
    Ref table =
        call.has(3) ? call.program.take(call.inputs[input], call.inputs[3], 0) : call.inputs[input];
    require(2 * table.size(-1) == (given != 0 ? given : x.shape[3]), "the caches have ",
            table.size(-1), " angles for each position, which is not half of what is rotated");
    return table;
  };
  const Term z = rotatedHeads(x, angles(1), angles(2), call.node.flag("interleaved"));
  return call.inputs[0].rank() == 3 ? joinedHeads(z) : z;
}

constexpr auto kAttentionOps = std::to_array<Op>({
    {"Attention", "q k v [mask] [past_keys] [past_values] [key_counts]",
     "is_causal kv_num_heads left_window_size q_num_heads qk_matmul_output_mode right_window_size "
     "scale softcap softmax_precision",
     attended},
    {"RotaryEmbedding", "x cosines sines [positions]", "interleaved num_heads rotary_embedding_dim",
     rotaryEmbedded},
});

}  // namespace

Term splitHeads(const Term& x, int64_t heads) {
  requireRank(x, 3, "an input whose heads lie side by side");
  return x.with(splitAxis(x, 2, heads).movedAxis(2, 1));
}

Term joinedHeads(const Term& x) { return joinedAxes(x.with(x.movedAxis(1, 2)), 2, 4); }

Attending::Attending(const Term& q, const Term& k, double scale, double cap) : scores_(q) {
  requireRank(k, 4, "the keys");
  const Term queries = splitAxis(q.with(asComputeFloat(q.program(), q)), 1, k.shape[1]);
  scores_ = queries.matmul(k.withAxis(2).swappedLastAxes()) *
            (scale != 0 ? scale : 1 / std::sqrt(static_cast<double>(q.shape[3])));
  if (cap > 0) scores_ = (scores_ / cap).apply("tanh") * cap;
}

Term Attending::scores() const { return joinedAxes(scores_, 1, 3); }

Ref Attending::inGroups(const Ref& operand) const {
  return scores_.with(operand.broadcastTo(scores().shape)).reshaped(scores_.shape);
}

void Attending::add(const Ref& bias) { scores_ = scores_ + inGroups(bias); }

void Attending::keepWhere(const Ref& isKept, double otherwise) {
  scores_ = scores_.with(inGroups(isKept)).where(scores_, otherwise);
}

void Attending::weigh(DType precision) {
  scores_ =
      scores_.with(scores_.program().softmax(scores_.cast(precision), -1)).cast(scores_.dtype);
}

Term Attending::appliedTo(const Term& v) const {
  requireShape(v, Shape{scores_.shape[0], scores_.shape[1], scores_.shape[4], v.size(-1)},
               "the values");
  return joinedAxes(scores_.matmul(v.withAxis(2)), 1, 3);
}

Term distancesBehind(const Term& offsets, int64_t queries, int64_t keys) {
  ProgramBuilder& program = offsets.program();
  return offsets.cast(DType::INT64).reshaped({offsets.length(), 1, 1, 1}) +
         counting(program, queries).withAxis(1) - counting(program, keys);
}

// The result has its heads side by side, as x most likely has.
Term rotatedHeads(const Term& x, const Ref& cosines, const Ref& sines, bool isInterleaved) {
  ProgramBuilder& program = x.program();
  requireRank(cosines, 3, "the cosines");
  requireShape(sines, cosines.shape, "the sines");
  const int64_t pairs = cosines.shape[2];
  const auto part = [&](const Ref& heads, int64_t which) {
    return x.with(isInterleaved ? heads.sliced(3, which, pairs, 2)
                                : heads.sliced(3, which * pairs, pairs));
  };
  const Term first = x.with(asComputeFloat(program, part(x, 0)));
  const Term second = x.with(asComputeFloat(program, part(x, 1)));
  const Ref z = program.blank(x.dtype, x.movedAxis(1, 2).shape).movedAxis(2, 1);
  program.assign((first * cosines.withAxis(1)) - (second * sines.withAxis(1)), part(z, 0));
  program.assign((first * sines.withAxis(1)) + (second * cosines.withAxis(1)), part(z, 1));
  const int64_t rest = x.shape[3] - (2 * pairs);
  program.assign(x.sliced(3, 2 * pairs, rest), z.sliced(3, 2 * pairs, rest));
  return x.with(z);
}

std::span<const Op> attentionOps() { return kAttentionOps; }

}  // namespace opnum::onnx
