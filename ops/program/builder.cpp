// The builder's buffers, and what is made of copies. Its other functions are in ops/steps.

#include "ops/program/builder.h"

#include <algorithm>

#include "ops/planners/elementwise.h"
#include "ops/planners/joining.h"
#include "ops/program/overlap.h"
#include "ops/program/step_runner.h"

namespace opnum {
namespace {

void checkWork(const Limits& limits, const Program& program, const Step& step) {
  int64_t elements = 0;
  int64_t bytes = 0;
  for (const auto* refs : {&step.inputs, &step.outputs}) {
    for (const Ref& ref : *refs) {
      const ArrayView view = ref.view();
      elements = std::max(elements, view.length);
      // Other buffers may be fused away, and so never need their memory.
      if (program.is(ref, Buffer::Kind::kInput) || program.is(ref, Buffer::Kind::kConstant))
        bytes = std::max(bytes, view.endByte - view.firstByte);
    }
  }
  const std::optional<int64_t> product = step.productSize();
  limits.checkWork(std::max(elements, product.value_or(0)), bytes, product.has_value());
}

}  // namespace

void ProgramBuilder::emit(Step step, bool mayFail) {
  const auto isEmpty = [](const Ref& output) { return output.length() == 0; };
  if (!mayFail && std::ranges::all_of(step.outputs, isEmpty)) return;
  limits_.checkRoom(std::ssize(program_.steps) * kBytesPerStep);
  limits_.checkCancelled();
  checkWork(limits_, program_, step);
  const auto isKnown = [&](const Ref& input) { return isConstant(input); };
  if (origin_.isNeededAtOnce && !step.isRandom() && std::ranges::all_of(step.inputs, isKnown)) {
    foldStep(backend_, limits_, program_, step);
    return;
  }
  if (origin_.node >= 0) step.nodes = {origin_.node};
  if (mayFail) step.subject = origin_.describe ? origin_.describe() : "a step";
  program_.steps.push_back(std::move(step));
}

Ref ProgramBuilder::input(int32_t slot, const ArrayView& layout) {
  program_.buffers.push_back({.kind = Buffer::Kind::kInput, .slot = slot, .constant = {}});
  return {static_cast<int32_t>(program_.buffers.size() - 1), Layout(layout)};
}

void ProgramBuilder::output(int32_t slot, const Ref& value, const Layout& layout) {
  program_.buffers.push_back({.kind = Buffer::Kind::kOutput,
                              .slot = slot,
                              .bytes = layout.view(nullptr).endByte,
                              .constant = {}});
  assign(value, {static_cast<int32_t>(program_.buffers.size() - 1), layout});
}

Ref ProgramBuilder::constant(const Tensor& value) {
  program_.buffers.push_back({.kind = Buffer::Kind::kConstant, .constant = value});
  return {static_cast<int32_t>(program_.buffers.size() - 1), Layout(value.view())};
}

Ref ProgramBuilder::constant(const Value& value, DType dtype) {
  const Value narrow = value.castTo(dtype);
  return constant(copyOf(backend_, scalarView(narrow.data(), dtype), dtype));
}

// The copy is a row-major matrix with the split axis last. Products do not read it, so it is
// usually never made.
Ref ProgramBuilder::constantFromPanels(const Tensor& value, int split) {
  const Ref stored = constant(value);
  const Ref columnsLast = stored.movedAxis(split + 1, -1).movedAxis(split, -2);
  // The other axes, in their order in memory.
  std::vector<int32_t> order = memoryOrder(columnsLast);
  std::erase_if(order, [&](int32_t axis) { return axis >= stored.rank() - 2; });
  order.insert(order.end(), {stored.rank() - 2, stored.rank() - 1});
  Ref plain = copy(columnsLast.permuted(order)).permuted(inverseOf(order));
  plain.mergeAxes(plain.rank() - 2);
  const int64_t width = stored.shape[split + 1];
  const Shape panels{stored.shape[split], stored.length() / plain.shape.back(), width};
  storedWeights_[plain.buffer] = {stored.viewedAs(Layout(stored.dtype, panels)), true};
  return plain.movedAxis(-1, split);
}

Ref ProgramBuilder::storedFormOf(const Ref& matrix) const {
  const auto found = storedWeights_.find(matrix.buffer);
  if (found == storedWeights_.end() || matrix.dtype != DType::FLOAT32 || !allowsLayers()) return {};
  const auto& [elements, isInPanels] = found->second;
  if (isInPanels) {
    const bool isWhole =
        matrix.shape == Shape{elements.shape[1], elements.shape[0] * elements.shape[2]};
    return isWhole && matrix.view().isRowMajor() && elements.shape[2] == backend_.panelColumns()
               ? elements
               : Ref();
  }
  Ref halves = matrix;
  halves.buffer = elements.buffer;
  halves.dtype = elements.dtype;
  halves.offset = elements.offset + (matrix.offset / 2);
  return halves;
}

Tensor ProgramBuilder::converted(const Tensor& values, DType dtype) const {
  const ArrayView view = values.view();
  if (view.dtype == dtype && view.isRowMajor()) return values;
  const Tensor result = limits_.allocate(backend_, Layout(dtype, view.shape));
  opnum::assign(backend_, view, result.view());
  return result;
}

Tensor ProgramBuilder::contents(const Ref& ref, DType dtype) const {
  if (ref.length() == 0) return {backend_, Layout(dtype, ref.shape)};
  ArrayView view = ref.view();
  view.data = program_.constantData(ref);
  if (view.data == nullptr) {
    fail(OPNUM_UNSUPPORTED, "the result's shape depends on the values in ", ref,
         ", which are not known yet");
  }
  return converted(Tensor(view), dtype);
}

void ProgramBuilder::overwrite(const Ref& from, const Ref& to) {
  program_.buffers[to.buffer].isOverwritten = true;
  assign(from, to);
}

Ref ProgramBuilder::cast(const Ref& x, DType dtype) {
  if (x.dtype == dtype) return x;
  // Each element once, however often broadcasting repeats it.
  Ref distinct = x;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.strides[axis] == 0 && x.shape[axis] > 1 && x.length() > 0) distinct.shape[axis] = 1;
  }
  const Ref result = program_.addTemporary(denseLike(distinct.view(), dtype));
  assign(distinct, result);
  if (allowsLayers() && dtype == DType::FLOAT32 && contains(kHalves, x.dtype) &&
      distinct.strides == result.strides) {
    const auto known = storedWeights_.find(x.buffer);
    if (program_.is(x, Buffer::Kind::kConstant)) {
      storedWeights_[result.buffer] = {distinct, false};
    } else if (known != storedWeights_.end() && coversBuffer(program_, distinct)) {
      storedWeights_[result.buffer] = known->second;
    }
  }
  return result.broadcastTo(x.shape);
}

Ref ProgramBuilder::copy(const Ref& x) {
  Ref result = blank(x.dtype, x.shape);
  assign(x, result);
  return result;
}

Ref ProgramBuilder::reshape(const Ref& x, Sizes shape) {
  const Layout dense = resolveReshape(x.view(), shape);
  const std::optional<Layout> view = reshapedView(x.view(), dense.shape());
  return view ? x.viewedAs(*view) : copy(x).viewedAs(dense);
}

Ref ProgramBuilder::join(std::span<const Ref> parts, int64_t axis) {
  std::vector<ArrayView> views;
  for (const Ref& part : parts) {
    // A file's empty array of rank 0 is read as a vector.
    views.push_back(part.view());
    views.back().isShapeless = part.shape == Shape{0};
  }
  const Layout sizes =
      concatLayout(views, static_cast<int32_t>(std::clamp<int64_t>(axis, INT32_MIN, INT32_MAX)));
  const auto first = std::ranges::find_if(parts, [](const Ref& part) { return part.length() > 0; });
  const Ref& model = first != parts.end() ? *first : parts[0];
  // In the order in which a convolution has left its axes, if one has.
  Ref ordered = model;
  ordered.shape.assign(sizes.shape().begin(), sizes.shape().end());
  const bool keepsOrder = model.length() > 0 && !model.view().isRowMajor() && model.size(axis) > 1;
  Ref whole = keepsOrder ? program_.addTemporary(denseLike(ordered.view(), model.dtype))
                         : blank(model.dtype, sizes.shape());
  int64_t start = 0;
  for (const Ref& part : parts) {
    if (part.length() == 0) continue;
    assign(part, whole.sliced(axis, start, part.size(axis)));
    start += part.size(axis);
  }
  return whole;
}

}  // namespace opnum
