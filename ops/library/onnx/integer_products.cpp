#include "ops/library/onnx/integer_products.h"

#include <algorithm>
#include <utility>

#include "helpers/rounding.h"
#include "ops/backend/layer_task.h"
#include "ops/library/layers/correlation.h"
#include "ops/library/onnx/convolution.h"

namespace opnum::onnx {
namespace {

// Bytes, and their zero points as int32.
struct Quantised {
  Quantised(const Term& given, const Ref& zeroPoints)
      : values(given), zeros(given.with(0).cast(DType::INT32)) {
    if (given.dtype != DType::INT8 && given.dtype != DType::UINT8)
      fail(OPNUM_WRONG_DTYPE, "a quantised factor must be int8 or uint8, not ", given.dtype);
    if (!zeroPoints.exists()) return;
    requireOneDType(std::array<Ref, 2>{given, zeroPoints});
    zeros = given.with(zeroPoints.length() == 1 ? zeroPoints.squeezed() : zeroPoints)
                .cast(DType::INT32);
    ProgramBuilder& program = given.program();
    areZerosZero = program.isConstant(zeroPoints);
    const Tensor known = areZerosZero ? program.contents(zeroPoints, given.dtype) : Tensor();
    areZerosZero =
        areZerosZero && std::ranges::count(known.data(), known.data() + zeroPoints.length(),
                                           std::byte{0}) == zeroPoints.length();
  }

  // The same differences, with both sides moved by 128 if need be.
  void convertTo(DType dtype) {
    if (values.dtype == dtype) return;
    const double shift = dtype == DType::UINT8 ? 128 : -128;
    values = (values.cast(DType::INT16) + shift).cast(dtype);
    zeros = zeros + shift;
    areZerosZero = false;
  }

  [[nodiscard]] Term centred(DType dtype) const { return values.cast(dtype) - zeros; }

  Term values;
  Term zeros;
  bool areZerosZero = true;
};

Term paddedAtEnds(const Term& x, const Shape& shape) {
  Shape widths;
  for (int axis = 0; axis < x.rank(); ++axis)
    widths.insert(widths.end(), {0, shape[axis] - x.shape[axis]});
  return x.with(padded(x.program(), x, widths, x.with(0)));
}

// The sum of (a - p)(b - q) is that of a b, less p times that of b - q, less q times that of a.
Term productAsLayer(Quantised a, Quantised b) {
  ProgramBuilder& program = a.values.program();
  a.convertTo(DType::UINT8);
  b.convertTo(DType::INT8);
  const int64_t depth = b.values.shape[0];
  const int64_t columns = b.values.shape[1];
  const Shape whole = {roundUp(depth, 4), roundUp(columns, kWidestPanel)};
  Shape shape = a.values.shape;
  shape.back() = whole[0];
  const Term rows = paddedAtEnds(a.values, shape);
  shape.pop_back();
  Refs inputs = {rows.strides.back() == 1 ? Ref(rows) : program.copy(rows)};
  const auto addForAllRows = [&](const Ref& operand) {
    Shape spread = shape;
    spread.insert(spread.end(), operand.shape.begin(), operand.shape.end());
    inputs.push_back(program.rowMajor(operand).broadcastTo(spread));
  };
  const auto addForEachColumn = [&](const Term& values) {
    addForAllRows(paddedAtEnds(values.with(values.broadcastTo(Shape{columns})), {whole[1]}));
  };
  addForAllRows(paddedAtEnds(b.values, whole)
                    .reshaped({whole[0] / 4, 4, whole[1] / kWidestPanel, kWidestPanel})
                    .permuted(std::array{2, 0, 3, 1}));
  addForEachColumn(((b.zeros * depth) - b.values.reduce("sum", {0})) * a.zeros);
  if (!b.areZerosZero) addForEachColumn(-b.zeros);
  shape.push_back(columns);
  return rows.with(program.layer({ByteProduct{!b.areZerosZero}}, std::move(inputs),
                                 Layout(DType::INT32, shape)));
}

}  // namespace

Term integerProduct(const Term& a, const Ref& aZero, const Ref& b, const Ref& bZero) {
  const Quantised left(a, aZero.exists() && aZero.rank() == 1 ? aZero.withAxis(1) : aZero);
  const Quantised right(a.with(b), bZero);
  const bool suitsLayer = a.program().allowsLayers() && b.rank() == 2 && a.rank() > 0 &&
                          a.size(-1) == b.shape[0] && a.length() > 0 && b.length() > 0 &&
                          left.zeros.rank() == 0 && right.zeros.rank() <= 1;
  if (suitsLayer) return productAsLayer(left, right);
  // Every sum is a whole number that float64 holds.
  return left.centred(DType::FLOAT64)
      .matmul(right.centred(DType::FLOAT64))
      .cast(DType::INT64)
      .cast(DType::INT32);
}

Term integerCorrelation(const Call& call, const Ref& x, const Ref& xZero, const Ref& weights,
                        const Ref& weightsZero) {
  ProgramBuilder& program = call.program;
  Correlation parts(call.node, x, weights);
  require(!xZero.exists() || xZero.length() == 1, "x must have one zero point");
  const int64_t depth = productOf(Sizes(weights.shape).subspan(1));
  if (parts.groups > 1) {
    // With so few terms of at most 255 x 255, float32 is exact too.
    const DType dtype = depth <= 256 ? DType::FLOAT32 : DType::FLOAT64;
    const Ref sums = correlate(program, Quantised(call.term(parts.x), xZero).centred(dtype),
                               Quantised(call.term(parts.weights), weightsZero).centred(dtype),
                               parts.slides, parts.groups);
    return call.term(sums).cast(DType::INT32);
  }
  Shape widths = {0, 0};
  for (Slide& slide : parts.slides)
    widths.insert(widths.end(), {std::exchange(slide.before, 0), std::exchange(slide.after, 0)});
  widths.insert(widths.end(), {0, 0});
  const Ref wide = padded(program, parts.x, widths,
                          xZero.exists() ? xZero.squeezed() : program.constant(0, x.dtype));
  const Term windows = call.term(windowsOf(program, wide, parts.slides, 0));
  return integerProduct(joinedAxes(windows, x.rank() - 1, windows.rank()), xZero,
                        program.reshape(parts.weights, Shape{depth, weights.shape[0]}),
                        weightsZero);
}

}  // namespace opnum::onnx
