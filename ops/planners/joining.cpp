#include "ops/planners/joining.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "ops/planners/elementwise.h"

namespace opnum {
namespace {

void checkAlike(std::span<const ArrayView> arrays) {
  if (arrays.empty()) fail(OPNUM_INVALID_ARGUMENT, "it needs at least one array");
  for (const ArrayView& array : arrays) {
    const bool hasDType = array.dtype == arrays[0].dtype;
    if (!hasDType || !std::ranges::equal(array.shape, arrays[0].shape)) {
      fail(hasDType ? OPNUM_WRONG_SHAPE : OPNUM_WRONG_DTYPE,
           "the arrays must be alike, but one is ", arrays[0].dtype, arrays[0].shape,
           " and another ", array.dtype, array.shape);
    }
  }
}

void apply(const Backend& backend, int number, std::initializer_list<ArrayView> inputs,
           const ArrayView& z, uint8_t literals = 0) {
  execute(backend,
          {.op = findOp(Family::PAIRWISE, number),
           .inputs = inputs,
           .promotes = true,
           .literals = literals},
          z);
}

// Halves of a long list are summed apart, which keeps the rounding error small.
Tensor sumOf(const Backend& backend, std::span<const ArrayView> arrays, DType dtype) {
  constexpr size_t kShortList = 16;
  if (arrays.size() > kShortList) {
    Tensor sum = sumOf(backend, arrays.first(arrays.size() / 2), dtype);
    apply(backend, opnumPairwiseAdd,
          {sum.view(), sumOf(backend, arrays.subspan(arrays.size() / 2), dtype).view()},
          sum.view());
    return sum;
  }
  Tensor sum(backend, denseLike(arrays[0], dtype));
  assign(backend, arrays[0], sum.view());
  for (const ArrayView& array : arrays.subspan(1))
    apply(backend, opnumPairwiseAdd, {sum.view(), array}, sum.view());
  return sum;
}

}  // namespace

Layout concatLayout(std::span<const ArrayView> inputs, int32_t axis) {
  if (inputs.empty()) fail(OPNUM_INVALID_ARGUMENT, "it needs at least one array");
  // ND4J's shapeless empty arrays join anything.
  const auto shaped = std::ranges::find(inputs, false, &ArrayView::isShapeless);
  const ArrayView& model = shaped != inputs.end() ? *shaped : inputs[0];
  const int along = resolveAxis(axis, model.rank());
  std::vector<int64_t> shape(model.shape.begin(), model.shape.end());
  DType dtype = model.dtype;
  int64_t total = 0;
  for (const ArrayView& input : inputs) {
    if (input.isShapeless) continue;
    if (input.rank() == model.rank()) shape[along] = input.shape[along];
    if (!std::ranges::equal(input.shape, shape) ||
        __builtin_add_overflow(total, shape[along], &total)) {
      fail(OPNUM_WRONG_SHAPE, "shapes ", model.shape, " and ", input.shape,
           " cannot be joined along axis ", along);
    }
    dtype = resultType(dtype, input.dtype);
  }
  shape[along] = total;
  return {dtype, shape};
}

void concatenate(const Backend& backend, std::span<const ArrayView> inputs, int32_t axis,
                 const ArrayView& z) {
  const Layout joined = concatLayout(inputs, axis);
  if (!std::ranges::equal(joined.shape(), z.shape)) {
    fail(OPNUM_WRONG_SHAPE, "the output z has shape ", z.shape, ", but the result has shape ",
         joined.shape());
  }
  if (kindOf(z.dtype) < kindOf(joined.dtype()))
    fail(OPNUM_WRONG_DTYPE, "the output z has dtype ", z.dtype, ", but the result is ",
         joined.dtype());
  checkOutputLayout(z);
  const bool overlaps =
      std::ranges::any_of(inputs, [&](const ArrayView& input) { return mayOverlap(input, z); });
  const Tensor target = overlaps ? Tensor(backend, joined) : Tensor(z);
  const ArrayView whole = target.view();
  const int along = resolveAxis(axis, z.rank());
  std::byte* next = whole.data;
  for (const ArrayView& input : inputs) {
    if (input.length == 0) continue;
    Layout part(whole.dtype);
    for (int i = 0; i < whole.rank(); ++i) part.addAxis(input.shape[i], whole.strides[i]);
    const ArrayView place = part.view(next);
    // Planning a copy takes longer than a short row does.
    const bool isShortRun = backend.device() == nullptr && input.endByte <= 4096 &&
                            input.dtype == place.dtype && input.isRowMajor() && place.isRowMajor();
    if (isShortRun) {
      std::memcpy(next, input.data, input.endByte);
    } else {
      assign(backend, input, place);
    }
    next += input.shape[along] * whole.strides[along] * sizeOf(whole.dtype);
  }
  if (overlaps) assign(backend, whole, z);
}

void average(const Backend& backend, std::span<const ArrayView> arrays, const ArrayView* z,
             bool propagates) {
  checkAlike(arrays);
  std::vector<ArrayView> targets(arrays.begin(), propagates ? arrays.end() : arrays.begin());
  if (z != nullptr) {
    checkAlike(std::array{arrays[0], *z});
    targets.push_back(*z);
  }
  for (const ArrayView& target : targets) checkOutputLayout(target);
  const Tensor mean = sumOf(backend, arrays, rules::AllAsFloat.computeType(arrays[0].dtype));
  const Value count = Value(static_cast<double>(arrays.size())).castTo(mean.view().dtype);
  apply(backend, opnumPairwiseDivide, {mean.view(), scalarView(count.data(), count.type())},
        mean.view(), 0b10);
  for (const ArrayView& target : targets) assign(backend, mean.view(), target);
}

void accumulate(const Backend& backend, std::span<const ArrayView> inputs, const ArrayView& z) {
  checkAlike(inputs);
  checkAlike(std::array{inputs[0], z});
  apply(backend, opnumPairwiseAdd,
        {z, sumOf(backend, inputs, rules::All.computeType(z.dtype)).view()}, z);
}

}  // namespace opnum
