// The attention ops that ONNX Runtime's optimiser and model builder write.

#include <algorithm>
#include <cmath>

#include "ops/library/arrays/standard.h"
#include "ops/library/onnx/attention.h"
#include "ops/library/onnx/integer_products.h"

namespace opnum::onnx {
namespace {

// Refuses an option that is not implemented, unless it has its default value.
void requireDefault(const NodeDescription& node, std::string_view name, int64_t value = 0) {
  if (node.integer(name, value) != value) fail(OPNUM_UNSUPPORTED, name, " must be ", value);
}

void requireAbsent(const Call& call, size_t first, size_t end) {
  for (size_t input = first; input < end; ++input) {
    if (call.has(input)) fail(OPNUM_UNSUPPORTED, "input ", input, " is not supported");
  }
}

// The mask has each sequence's length, or its end and then its start, or else a flag for each key.
Term keptKeys(const Term& mask, int64_t batch, int64_t keys) {
  if (mask.rank() == 2) return mask.with(mask.withAxis(1).withAxis(1)) > 0;
  if (mask.rank() == 3) return mask.with(mask.withAxis(1)) > 0;
  if (mask.shape != Shape{batch} && mask.shape != Shape{2 * batch})
    fail(OPNUM_UNSUPPORTED, "a mask of shape ", mask.shape, " is not supported");
  const Term isBeforeEnd = distancesBehind(mask.with(mask.sliced(0, 0, batch)), 1, keys) > 0;
  return mask.length() == batch
             ? isBeforeEnd
             : isBeforeEnd &
                   (distancesBehind(mask.with(mask.sliced(0, batch, batch)), 1, keys) <= 0);
}

Term attendedWithMasks(const Call& call, const Term& q, const Term& k, const Term& v,
                       const Ref& mask, const Ref& bias) {
  const NodeDescription& node = call.node;
  Attending attention(q, k, node.number("scale", 0));
  const int64_t queries = q.shape[2];
  const int64_t keys = k.shape[2];
  if (bias.exists()) attention.add(bias);
  if (mask.exists())
    attention.add(keptKeys(q.with(mask), q.shape[0], keys)
                      .where(attention.scores().with(0), node.number("mask_filter_value", -10000)));
  if (node.flag("unidirectional") && queries > 1)
    attention.keepWhere(distancesBehind(call.index(keys - queries), queries, keys) >= 0, -HUGE_VAL);
  attention.weigh(attention.scores().dtype);
  return joinedHeads(attention.appliedTo(v));
}

// `projected` has q, k and v side by side. The past is the keys and the values, stacked.
Refs selfAttended(const Call& call, const Term& projected, const Ref& mask, const Ref& past,
                  const Ref& bias, DType dtype) {
  ProgramBuilder& program = call.program;
  requireDefault(call.node, "do_rotary");
  requireDefault(call.node, "past_present_share_buffer");
  Shape sizes = call.node.integers("qkv_hidden_sizes");
  if (sizes.empty()) sizes.resize(3, splitAxis(projected, -1, 3).shape.back());
  require(sizes.size() == 3, "qkv_hidden_sizes must have three sizes");
  std::vector<Term> parts;
  for (int64_t start = 0; const int64_t size : sizes) {
    Ref part = splitHeads(projected.with(projected.sliced(-1, start, size)),
                          call.node.positive("num_heads"));
    if (past.exists() && !parts.empty())
      part = program.join(
          std::array{program.cast(past.at(0, std::ssize(parts) - 1), part.dtype), part}, 2);
    parts.push_back(call.term(part));
    start += size;
  }
  return {attendedWithMasks(call, parts[0], parts[1], parts[2], mask, bias).cast(dtype),
          call.wants(1)
              ? program.cast(
                    program.join(std::array{parts[1].withAxis(0), parts[2].withAxis(0)}, 0), dtype)
              : Ref()};
}

Refs projectedAndAttended(const Call& call) {
  requireAbsent(call, 6, 7);
  const Term products = call.floats(0).matmul(call.floats(1));
  return selfAttended(call, call.has(2) ? products + call.inputs[2] : products, call.optional(3),
                      call.optional(4), call.optional(5), call.inputs[0].dtype);
}

Refs quantisedAndAttended(const Call& call) {
  const Term sums = integerProduct(call.term(0), call.optional(6), call.inputs[1], call.optional(7))
                        .cast(DType::FLOAT32);
  return selfAttended(call, (sums * (call.floats(4) * call.scalar(3))) + call.inputs[2],
                      call.optional(5), call.optional(8), {}, call.inputs[2].dtype);
}

Refs multiHeadAttended(const Call& call) {
  requireAbsent(call, 8, 10);
  const int64_t heads = call.node.positive("num_heads");
  std::vector<Term> parts;
  for (int64_t input = 0, start = 0; input < 3; ++input) {
    Term part = call.term(input);
    // Keys and values that come as heads have had their bias.
    const int64_t size = part.rank() == 4 ? part.shape[1] * part.shape[3] : part.size(-1);
    if (call.has(3) && part.rank() != 4) part = part + call.inputs[3].sliced(0, start, size);
    start += size;
    if (input == 0 || part.rank() != 4) part = splitHeads(part, heads);
    if (input > 0 && call.has(input + 5))
      part = part.with(call.program.join(std::array<Ref, 2>{call.inputs[input + 5], part}, 2));
    parts.push_back(part);
  }
  return {call.narrowed(attendedWithMasks(call, parts[0], parts[1], parts[2], call.optional(4),
                                          call.optional(5))),
          parts[1], parts[2]};
}

Term rotatedAt(const Call& call, const Term& x, const Ref& positions, size_t cosines, int64_t pairs,
               bool isInterleaved) {
  const auto angles = [&](size_t input) {
    return call.program.take(call.term(input), positions, 0).sliced(-1, 0, pairs);
  };
  return rotatedHeads(x, angles(cosines), angles(cosines + 1), isInterleaved);
}

Ref fusedRotaryEmbedded(const Call& call) {
  const NodeDescription& node = call.node;
  requireDefault(node, "is_packed_batching");
  if (node.number("scale", 1) != 1) fail(OPNUM_UNSUPPORTED, "the scale must be 1");
  const Term given = call.term(0);
  const int64_t rotated = node.integer("rotary_embedding_dim", 0);
  const int64_t pairs = rotated != 0 ? rotated / 2 : call.inputs[2].size(-1);
  require(pairs > 0,
          "rotary_embedding_dim, or else the cosines, must give at least one pair to rotate");
  const int64_t heads =
      node.integer("num_heads", 0) != 0 ? node.positive("num_heads") : given.size(-1) / (2 * pairs);
  const Term x = given.rank() == 4 ? given : splitHeads(given, heads);
  // A single position is that of the first of the sequence.
  const Ref positions =
      call.inputs[1].length() == 1
          ? (call.scalar(1).cast(DType::INT64) + counting(call.program, x.shape[2])).withAxis(0)
          : call.inputs[1];
  const Term z = rotatedAt(call, x, positions, 2, pairs, node.flag("interleaved"));
  return given.rank() == 4 ? z : joinedHeads(z);
}

class GroupQueryAttention {
 public:
  explicit GroupQueryAttention(const Call& call)
      : call_(call),
        queries_(call.inputs[kQuery].size(1)),
        total_(call.integer(kTotal)),
        starts_(call.integers(kLastPlaces)) {
    // Both 0 and -1 turn it off.
    if (call.node.integer("smooth_softmax", 0) > 0)
      fail(OPNUM_UNSUPPORTED, "smooth_softmax must be 0");
    requireDefault(call.node, "qk_output");
    requireDefault(call.node, "causal", 1);
    require(std::ssize(starts_) == call.inputs[kQuery].shape[0],
            "seqlens_k needs one element for each of the batch");
    // A first prompt starts at 0, and may be padded at its end.
    const int64_t held = call.has(kPastKeys) ? call.inputs[kPastKeys].size(2) : 0;
    for (int64_t& start : starts_) {
      require(start >= 0 && start < total_, "seqlens_k has ", start,
              ", but total_sequence_length is ", total_);
      start = queries_ == total_ ? 0 : start + 1 - queries_;
      require(start >= 0 && start <= held, "seqlens_k asks for ", start,
              " past positions, but there are ", held);
    }
  }

  [[nodiscard]] Refs run() const {
    const NodeDescription& node = call_.node;
    const int64_t heads = node.positive("num_heads");
    const int64_t keyHeads = node.positive("kv_num_heads");
    const Term packed =
        splitHeads(call_.term(kQuery), call_.has(kKey) ? heads : plus(heads, times(2, keyHeads)));
    const auto keysOrValues = [&](size_t input) {
      return call_.has(kKey)
                 ? splitHeads(call_.term(input), keyHeads)
                 : packed.with(packed.sliced(1, heads + (input == kKey ? 0 : keyHeads), keyHeads));
    };
    const Ref keys = cached(kPastKeys, rotated(keysOrValues(kKey)));
    const Ref values = cached(kPastValues, keysOrValues(kValue));
    Attending attention(rotated(packed.with(packed.sliced(1, 0, heads))),
                        call_.term(keys.sliced(2, 0, total_)), node.number("scale", 0),
                        node.number("softcap", 0));
    if (call_.has(kBias)) attention.add(call_.inputs[kBias].sliced(-1, 0, total_));
    const int64_t window = node.integer("local_window_size", -1);
    if (std::ranges::count(starts_, total_ - 1) != std::ssize(starts_) || window >= 0) {
      const Term behind = distancesBehind(call_.indexes(starts_), queries_, total_);
      attention.keepWhere(
          window >= 0 ? (behind >= 0) & (behind < call_.index(window)) : behind >= 0, -HUGE_VAL);
    }
    attention.weigh(attention.scores().dtype);
    return {
        call_.narrowed(joinedHeads(attention.appliedTo(call_.term(values.sliced(2, 0, total_))))),
        keys, values};
  }

 private:
  enum Input : uint8_t {
    kQuery,
    kKey,
    kValue,
    kPastKeys,
    kPastValues,
    kLastPlaces,
    kTotal,
    kCosines,
    kSines,
    kPositions,
    kBias
  };

  [[nodiscard]] Term rotated(const Term& x) const {
    if (!call_.node.flag("do_rotary")) return x;
    const Ref positions = call_.has(kPositions) ? call_.inputs[kPositions]
                                                : call_.term(call_.indexes(starts_).withAxis(1)) +
                                                      counting(call_.program, queries_);
    return rotatedAt(call_, x, positions, kCosines, call_.term(kCosines).size(-1),
                     call_.node.flag("rotary_interleaved"));
  }

  // Each sequence's past, then its new positions, and then zeros.
  [[nodiscard]] Ref cached(size_t past, const Ref& current) const {
    ProgramBuilder& program = call_.program;
    Shape shape = current.shape;
    shape[2] = call_.has(past) ? call_.inputs[past].size(2) : 0;
    const Ref earlier =
        call_.has(past) ? call_.inputs[past] : program.full(0, current.dtype, shape);
    requireShape(earlier, shape, "the past");
    shape[2] = std::max(shape[2], total_);
    Ref whole = program.blank(current.dtype, shape);
    for (int64_t first = 0, count = 0; first < shape[0]; first += count) {
      const int64_t start = starts_[first];
      for (count = 1; first + count < shape[0] && starts_[first + count] == start;) ++count;
      const Ref rows = whole.sliced(0, first, count);
      program.assign(earlier.sliced(0, first, count).sliced(2, 0, start), rows.sliced(2, 0, start));
      program.assign(current.sliced(0, first, count), rows.sliced(2, start, queries_));
      program.assign(program.constant(0, current.dtype),
                     rows.sliced(2, start + queries_, shape[2] - start - queries_));
    }
    return whole;
  }

  const Call& call_;
  int64_t queries_;
  int64_t total_;
  Shape starts_;  // of each sequence's new positions
};

Refs groupQueryAttended(const Call& call) { return GroupQueryAttention(call).run(); }

constexpr auto kFusedAttentionOps = std::to_array<Op>({
    {"com.microsoft.Attention", "x weights [bias] [mask] [past] [attention_bias] [past_length]",
     "do_rotary mask_filter_value num_heads past_present_share_buffer qkv_hidden_sizes scale "
     "unidirectional",
     projectedAndAttended},
    {"com.microsoft.QAttention",
     "x weights bias x_scale weights_scale [mask] [x_zero] [weights_zero] [past]",
     "do_rotary mask_filter_value num_heads past_present_share_buffer scale unidirectional",
     quantisedAndAttended},
    {"com.microsoft.MultiHeadAttention",
     "q k v [bias] [mask] [attention_bias] [past_keys] [past_values] [past_length] [indirection]",
     "mask_filter_value num_heads scale unidirectional", multiHeadAttended},
    {"com.microsoft.GroupQueryAttention",
     "q [k] [v] [past_keys] [past_values] last_places! total! [cosines] [sines] [positions] "
     "[attention_bias]",
     "causal do_rotary kv_num_heads local_window_size num_heads qk_output rotary_interleaved scale "
     "smooth_softmax softcap",
     groupQueryAttended},
    {"com.microsoft.RotaryEmbedding", "x positions cosines sines",
     "interleaved is_packed_batching num_heads rotary_embedding_dim scale", fusedRotaryEmbedded},
});

}  // namespace

std::span<const Op> fusedAttentionOps() { return kFusedAttentionOps; }

}  // namespace opnum::onnx
