#include "ops/library/onnx/integer_products.h"

#include <algorithm>
#include <utility>

#include "helpers/rounding.h"
#include "ops/backend/layer_task.h"
#include "ops/library/arrays/standard.h"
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
    values = (values.cast(DType::FLOAT32) + shift).cast(dtype);
    zeros = zeros + shift;
    areZerosZero = false;
  }

  [[nodiscard]] Term centred(DType dtype) const { return values.cast(dtype) - zeros; }

  // With its one zero point, which adds nothing to a product.
  void pad(const Shape& widths) {
    values = values.with(padded(values.program(), values, widths, zeros.cast(values.dtype)));
  }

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

// Of uint8 a[outer..., runs, run] and int8 b[depth, columns]. The sum of (a - p)(b - q) is that of
// a b, less p times that of b - q, less q times that of a.
Term productAsLayer(const Quantised& a, const Quantised& b, const Ref& bias) {
  ProgramBuilder& program = a.values.program();
  const int64_t depth = b.values.shape[0];
  const int64_t columns = b.values.shape[1];
  const Shape whole = {depth, roundUp(columns, kWidestPanel)};
  const Term& rows = a.values;
  Shape shape(rows.shape.begin(), rows.shape.end() - 2);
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
  const Term offsets = ((b.zeros * depth) - b.values.reduce("sum", {0})) * a.zeros;
  addForEachColumn(bias.exists() ? offsets + bias : offsets);
  if (!b.areZerosZero) addForEachColumn(-b.zeros);
  shape.push_back(columns);
  return rows.with(program.layer({ByteProduct{!b.areZerosZero}}, std::move(inputs),
                                 Layout(DType::INT32, shape)));
}

// A layer takes four bytes at a time, from the last axis of a and the one before it of b.
void prepareForLayer(Quantised& a, Shape aWidths, Quantised& b) {
  a.convertTo(DType::UINT8);
  b.convertTo(DType::INT8);
  Shape shape = b.values.shape;
  shape.end()[-2] = roundUp(a.values.size(-1), 4);
  aWidths.back() = shape.end()[-2] - a.values.size(-1);
  a.pad(aWidths);
  b.values = paddedAtEnds(b.values, shape);
}

bool suitsLayer(const Quantised& a, const Quantised& b) {
  return a.values.program().allowsLayers() && a.values.length() > 0 && b.values.length() > 0 &&
         a.zeros.rank() == 0 && b.zeros.rank() <= 1 && a.values.rank() > 0 &&
         a.values.size(-1) == b.values.size(-2);
}

// With so few terms of at most 255 x 255, float32 is exact.
constexpr int64_t kLongestFloatSum = 256;

struct Dequantised {
  // The scale and the zero point may vary only along that axis, if there is one.
  static std::optional<Dequantised> of(const Term& x, std::optional<int> axis = {}) {
    const ProgramBuilder::Note* note = x.program().noteOn(x);
    if (note == nullptr || note->value != x || x.dtype != DType::FLOAT32 || x.length() == 0 ||
        !x.program().allowsLayers())
      return {};
    Dequantised found{note->sources[0], note->sources[1], note->sources[2]};
    for (Ref* part : {&found.scale, &found.zero}) {
      for (int each = x.rank() - 1; each >= 0 && part->exists(); --each) {
        if (part->shape[each] == 1 || part->strides[each] == 0) {
          *part = part->at(each, 0);
        } else if (each != axis) {
          return {};
        }
      }
    }
    return found;
  }

  Ref values;
  Ref scale;
  Ref zero;
};

// No int32 sum of so many terms wraps.
bool isShortEnough(int64_t depth) { return depth <= INT32_MAX / (255 * 255); }

}  // namespace

Term integerProduct(const Term& a, const Ref& aZero, const Ref& b, const Ref& bZero) {
  Quantised left(a, aZero.exists() && aZero.rank() == 1 ? aZero.withAxis(1) : aZero);
  Quantised right(a.with(b), bZero);
  if (b.rank() == 2 && suitsLayer(left, right)) {
    prepareForLayer(left, Shape(2 * a.shape.size(), 0), right);
    left.values = a.with(left.values.withAxis(a.rank() - 1));
    return productAsLayer(left, right, {});
  }
  // Every sum is a whole number that float64 holds.
  return left.centred(DType::FLOAT64)
      .matmul(right.centred(DType::FLOAT64))
      .cast(DType::INT64)
      .cast(DType::INT32);
}

Term integerCorrelation(const Call& call, const Ref& x, const Ref& xZero, const Ref& weights,
                        const Ref& weightsZero, const Ref& bias) {
  Correlation parts(call.node, x, weights);
  require(!xZero.exists() || xZero.length() == 1, "x must have one zero point");
  if (bias.exists()) requireShape(bias, Shape{weights.shape[0]}, "the bias");
  Quantised images(call.term(parts.x), xZero);
  Quantised filters(call.term(parts.weights), weightsZero);
  if (parts.groups > 1 || !suitsLayer(images, filters)) {
    const bool isShort = productOf(Sizes(weights.shape).subspan(1)) <= kLongestFloatSum;
    const DType dtype = isShort ? DType::FLOAT32 : DType::FLOAT64;
    const Term sums = call.term(correlate(call.program, images.centred(dtype),
                                          filters.centred(dtype), parts.slides, parts.groups));
    return bias.exists() ? sums + bias : sums;
  }
  Shape widths = {0, 0};
  for (Slide& slide : parts.slides)
    widths.insert(widths.end(), {std::exchange(slide.before, 0), std::exchange(slide.after, 0)});
  widths.insert(widths.end(), {0, 0});
  prepareForLayer(images, widths, filters);
  const Term windows = call.term(windowsOf(call.program, images.values, parts.slides, 0));
  // The last axis of taps lies beside the channels, unless it is dilated.
  const int first = x.rank() - 1;
  const Term runs = joinedAxes(
      windows, windows.rank() - (parts.slides.back().dilation == 1 ? 2 : 1), windows.rank());
  images.values = runs.rank() == first + 1 ? runs.with(runs.withAxis(first))
                                           : joinedAxes(runs, first, runs.rank() - 1);
  filters.values = joinedAxes(filters.values, 0, weights.rank() - 1);
  return productAsLayer(images, filters, bias);
}

void noteDequantised(const Term& z, const Ref& values, const Ref& scale, const Ref& zero) {
  if (z.dtype != DType::FLOAT32 || (values.dtype != DType::INT8 && values.dtype != DType::UINT8) ||
      (zero.exists() && zero.dtype != values.dtype))
    return;
  z.program().addNote(
      {z, {values, scale.broadcastTo(z.shape), zero.exists() ? zero.broadcastTo(z.shape) : zero}});
}

Ref productOfDequantised(const Term& a, bool transposesA, const Ref& b, bool transposesB) {
  if (b.rank() != 2 || !isShortEnough(b.shape[transposesB ? 1 : 0])) return {};
  const std::optional<Dequantised> left = Dequantised::of(a);
  const std::optional<Dequantised> right = Dequantised::of(a.with(b), transposesB ? 0 : 1);
  if (!left || !right) return {};
  const Term sums = integerProduct(a.with(transposedIf(transposesA, left->values)), left->zero,
                                   transposedIf(transposesB, right->values), right->zero);
  return sums.cast(DType::FLOAT32) * (a.with(left->scale).cast(DType::FLOAT32) * right->scale);
}

Ref correlationOfDequantised(const Call& call) {
  const std::optional<Dequantised> x = Dequantised::of(call.term(0));
  const std::optional<Dequantised> filters = Dequantised::of(call.term(1), 0);
  if (!x || !filters || filters->values.rank() == 0) return {};
  const int64_t depth = productOf(Sizes(filters->values.shape).subspan(1));
  if (call.node.positive("group", 1) > 1 ? depth > kLongestFloatSum : !isShortEnough(depth))
    return {};
  const Term sums = integerCorrelation(call, x->values, x->zero, filters->values, filters->zero);
  return sums.cast(DType::FLOAT32) * (call.term(x->scale).cast(DType::FLOAT32) * filters->scale);
}

}  // namespace opnum::onnx
