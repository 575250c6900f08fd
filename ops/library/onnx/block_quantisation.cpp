// Weights of 2, 4 or 8 bits, with a scale and a zero point for each block of them.

#include "ops/backend/layer_task.h"
#include "ops/library/onnx/call.h"

namespace opnum::onnx {
namespace {

int64_t bitsOf(const NodeDescription& node) {
  const int64_t bits = node.integer("bits", 4);
  if (bits != 2 && bits != 4 && bits != 8)
    fail(OPNUM_UNSUPPORTED, "bits is ", bits, ", but must be 2, 4 or 8");
  return bits;
}

// Each byte of the last axis becomes its codes, the lowest first. The first `count` are kept.
Term unpackedCodes(const Term& bytes, int64_t bits, int64_t count) {
  if (bytes.dtype != DType::UINT8)
    fail(OPNUM_WRONG_DTYPE, "packed codes must be uint8, not ", bytes.dtype);
  const Ref shifts =
      bytes.program().table(8 / bits, DType::UINT8, [&](int64_t i) { return i * bits; });
  const Term codes = bytes.with(bytes.withAxis(-1))
                         .apply("shift_right", shifts)
                         .apply("bitwise_and", (1 << bits) - 1);
  return bytes.with(joinedAxes(codes, bytes.rank() - 1, codes.rank()).sliced(-1, 0, count));
}

// accuracy_level would allow a lower precision, which is not taken.
Ref productWithBlocks(const Call& call) {
  enum : uint8_t { kCodes = 1, kScales, kZeros, kGroups, kBias };
  ProgramBuilder& program = call.program;
  const NodeDescription& node = call.node;
  if (call.has(kGroups)) fail(OPNUM_UNSUPPORTED, "g_idx is not supported");
  const int64_t bits = bitsOf(node);
  const int64_t depth = node.positive("K");
  const int64_t columns = node.positive("N");
  const int64_t size = node.positive("block_size");
  const Term x = call.floats(0).cast(DType::FLOAT32);
  require(size % 16 == 0, "block_size is ", size, ", but must be a multiple of 16");
  require(x.size(-1) == depth, "K is ", depth, ", but the last axis of a has size ", x.size(-1));
  const int64_t blocks = ((depth - 1) / size) + 1;
  const Term codes = call.term(kCodes).reshaped({columns, blocks, size / 8 * bits});
  const Term scales = call.floats(kScales).cast(DType::FLOAT32).reshaped({columns, blocks});
  Ref zeros = program.full(1 << (bits - 1), DType::UINT8, scales.shape);
  if (call.has(kZeros))
    zeros = call.inputs[kZeros].dtype == DType::UINT8
                ? unpackedCodes(call.term(kZeros).reshaped({columns, -1}), bits, blocks)
                : call.term(kZeros).reshaped(scales.shape);
  Ref z;
  if (program.allowsLayers() && bits >= 4 && size % BlockProduct::kRun == 0 &&
      zeros.dtype == DType::UINT8 && codes.dtype == DType::UINT8 && x.length() > 0) {
    Shape widths(2 * x.shape.size());
    widths.back() = (blocks * size) - depth;
    const Term rows = x.with(padded(program, x, widths, x.with(0)));
    const Ref ordered =
        bits == 4 ? rows.reshaped({-1, BlockProduct::kRun / 2, 2}).swappedLastAxes() : Ref(rows);
    Shape shape = x.shape;
    shape.back() = columns;
    z = program.layer({BlockProduct{static_cast<int>(bits)}},
                      {program.reshape(program.rowMajor(ordered), rows.shape),
                       program.rowMajor(codes), program.rowMajor(scales), program.rowMajor(zeros)},
                      Layout(DType::FLOAT32, shape));
  } else {
    const Term weights =
        (unpackedCodes(codes, bits, size).cast(DType::FLOAT32) - zeros.withAxis(2)) *
        scales.withAxis(2);
    z = x.matmul(joinedAxes(weights, 1, 3).sliced(1, 0, depth).swappedLastAxes());
  }
  return call.narrowed(call.has(kBias) ? call.term(z) + call.inputs[kBias] : z);
}

// Codes come packed in uint8 along the last axis, or as integers of 4 bits, which the reader has
// widened. Only what is gathered is dequantised.
Ref gatheredBlocks(const Call& call) {
  enum : uint8_t { kIndices = 1, kScales, kZeros };
  ProgramBuilder& program = call.program;
  const int rank = call.inputs[0].rank();
  const int gathered = resolveAxis(call.node.integer("gather_axis", 0), rank);
  const int quantised = resolveAxis(call.node.integer("quantize_axis", 1), rank);
  if (gathered == quantised) fail(OPNUM_UNSUPPORTED, "it cannot gather along the quantised axis");
  const bool isPacked = call.inputs[0].dtype == DType::UINT8 && !call.node.flag("opnum_widened");
  const int64_t bits = bitsOf(call.node);
  const auto taken = [&](size_t input) {
    return call.term(program.take(call.inputs[input], call.inputs[kIndices], gathered));
  };
  Term codes = taken(0);
  if (isPacked) codes = unpackedCodes(codes, bits, times(codes.size(-1), 8 / bits));
  const Term scales = taken(kScales);
  Term zeros =
      call.has(kZeros)
          ? taken(kZeros)
          : call.term(program.full(isPacked ? 1 << (bits - 1) : 0, DType::UINT8, scales.shape));
  if (isPacked && call.has(kZeros)) zeros = unpackedCodes(zeros, bits, scales.size(-1));
  const int axis = quantised < gathered ? quantised : quantised + codes.rank() - rank;
  const int64_t size = call.node.positive("block_size", 128);
  return ((codes.cast(DType::FLOAT32) - spreadOverBlocks(zeros, axis, size, codes)) *
          spreadOverBlocks(scales, axis, size, codes))
      .cast(scales.dtype);
}

constexpr auto kBlockQuantisationOps = std::to_array<Op>({
    {"com.microsoft.MatMulNBits", "a codes scales [zeros] [g_idx] [bias]",
     "K N accuracy_level bits block_size", productWithBlocks},
    {"com.microsoft.GatherBlockQuantized", "codes indices scales [zeros]",
     "bits block_size gather_axis quantize_axis opnum_widened", gatheredBlocks},
});

}  // namespace

std::span<const Op> blockQuantisationOps() { return kBlockQuantisationOps; }

}  // namespace opnum::onnx
