// Fourier transforms, windows and filter banks. A last axis of 2 holds the parts of a complex
// number.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "ops/library/layers/windows.h"
#include "ops/library/onnx/call.h"

namespace opnum::onnx {
namespace {

Ref transformedSignal(const Call& call, const Term& x, int axis, int64_t length, bool isInverse,
                      bool isOneSided) {
  ProgramBuilder& program = call.program;
  const auto sameBytes = [&](const Ref& values, DType dtype) {
    return lowerNamedOp(program, "bitcast", {values}, {{}, {codeOf(dtype)}, {}, {}})[0];
  };
  const bool isReal = x.size(-1) == 1;
  require(isReal || x.size(-1) == 2, "the last axis has size ", x.size(-1), ", not 1 or 2");
  require(axis < x.rank() - 1, "the last axis cannot be the signal's");
  require(isReal || isInverse || !isOneSided, "only a real signal has a one-sided transform");
  const Ref signal = isReal ? x.at(-1, 0) : sameBytes(x, resultType(x.dtype, DType::COMPLEX64));
  const std::string name = concat("opnum_", isInverse ? "i" : "", isOneSided ? "r" : "", "fft");
  const Ref z = lowerNamedOp(program, name, {signal}, {{}, {0, axis, length}, {}, {}})[0];
  return call.narrowed(isInverse && isOneSided ? z.withAxis(-1) : sameBytes(z, x.dtype));
}

Ref fourierTransform(const Call& call) {
  const Term x = call.floats(0);
  const int64_t axis =
      call.has(2) ? call.integer(2) : call.node.integer("axis", call.node.opset < 20 ? 1 : -2);
  require(!call.has(1) || call.integer(1) > 0, "the length is not positive");
  return transformedSignal(call, x, resolveAxis(axis, x.rank()), call.has(1) ? call.integer(1) : -1,
                           call.node.flag("inverse"), call.node.flag("onesided"));
}

// In float64, since models take the phase of faint bins as atan(imag / real), and float32 would
// round some of those to 0 / 0.
Ref shortTimeTransform(const Call& call) {
  const Term given = call.floats(0).cast(DType::FLOAT64);
  const Ref x = given.rank() == 2 ? given.withAxis(2) : Ref(given);
  requireRank(x, 3, "the signal");
  const int64_t length =
      call.has(3) ? call.integer(3) : (call.has(2) ? call.inputs[2].length() : x.shape[1]);
  require(length > 0 && call.integer(1) > 0, "the frames' length or step is not positive");
  Term frames = call.term(windowsOf(call.program, x, {{length, call.integer(1), 1, 0, 0}}, 0));
  if (call.has(2)) frames = frames * alongAxisOf(call.term(2), 2, frames);
  return transformedSignal(call, frames, 2, length, false, call.node.flag("onesided", true));
}

Ref cosineWindow(const Call& call) {
  const NodeDescription& node = call.node;
  std::array<double, 3> terms = {0.5, 0.5, 0};
  if (call.detail == "Blackman") terms = {0.42, 0.5, 0.08};
  if (call.detail == "Hamming")
    terms = {node.number("alpha", node.opset < 29 ? 25.0 / 46 : 0.54),
             node.number("beta", node.opset < 29 ? 21.0 / 46 : 0.46), 0};
  const int64_t size = call.integer(0);
  const double period = static_cast<double>(size) - (node.flag("periodic", true) ? 0 : 1);
  return call.program.table(size, node.dtype("output_datatype", DType::FLOAT32), [&](int64_t i) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(i) / period;
    return terms[0] - (terms[1] * std::cos(angle)) + (terms[2] * std::cos(2 * angle));
  });
}

// Triangles whose corners are whole bins, evenly spaced in mels.
Ref melFilters(const Call& call) {
  const int64_t filters = call.integer(0);
  const int64_t length = call.integer(1);
  require(filters > 0 && length > 0 && call.number(2) > 0,
          "the counts and the rate must be positive");
  const double low = std::log1p(call.number(3) / 700);
  const double step = (std::log1p(call.number(4) / 700) - low) / (static_cast<double>(filters) + 2);
  const double binsPerHertz = (static_cast<double>(length) + 1) / call.number(2);
  const auto corner = [&](int64_t i) {
    return std::floor(700 * std::expm1(low + (static_cast<double>(i) * step)) * binsPerHertz);
  };
  const Shape shape = {(length / 2) + 1, filters};
  const Ref weights = call.program.table(
      productOf(shape), call.node.dtype("output_datatype", DType::FLOAT32), [&](int64_t i) {
        const int64_t row = i / filters;
        const auto bin = static_cast<double>(row);
        const double peak = corner((i % filters) + 1);
        const double foot = corner((i % filters) + (bin < peak ? 0 : 2));
        return bin == peak ? 1 : (foot == peak ? 0 : std::max((bin - foot) / (peak - foot), 0.0));
      });
  return call.program.reshape(weights, shape);
}

constexpr auto kSignalOps = std::to_array<Op>({
    {"DFT", "x [length!] [axis!]", "axis inverse onesided", fourierTransform},
    {"STFT", "x step! [window] [length!]", "onesided", shortTimeTransform},
    {"HannWindow", "size!", "output_datatype periodic", cosineWindow},
    {"HammingWindow", "size!", "alpha beta output_datatype periodic", cosineWindow, "Hamming"},
    {"BlackmanWindow", "size!", "output_datatype periodic", cosineWindow, "Blackman"},
    {"MelWeightMatrix", "filters! length! rate! low! high!", "output_datatype", melFilters},
});

}  // namespace

std::span<const Op> signalOps() { return kSignalOps; }

}  // namespace opnum::onnx
