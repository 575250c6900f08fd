#include "ops/planners/elementwise.h"

#include <algorithm>
#include <optional>

#include "helpers/error.h"
#include "ops/catalogue/call_types.h"
#include "ops/selection/eager.h"

namespace opnum {
namespace {

Layout oneForEachSubArray(const ArrayView& y, AxisSet spanned, Sizes target) {
  Layout sizes(y.dtype);
  for (size_t axis = 0; axis < target.size(); ++axis)
    sizes.addAxis(spanned[axis] ? 1 : target[axis], 0);
  const int64_t count = sizes.view(nullptr).length;
  const auto placed = y.length == count ? reshapedView(y, sizes.shape()) : std::nullopt;
  if (!placed) {
    fail(OPNUM_WRONG_SHAPE, "y has shape ", y.shape, ", but must list one scalar for each of the ",
         count, " sub-arrays");
  }
  return *placed;
}

// The inputs in a form that broadcasts as NumPy's arrays do.
class Inputs {
 public:
  Inputs(const Call& call, DType operandType, Sizes target) : views_(call.inputs) {
    if (isScalarFamily(call.op.family) && call.dims.empty()) {
      const ArrayView& y = call.inputs[1];
      if (y.length != 1) {
        fail(OPNUM_WRONG_SHAPE, "the scalar must have one element, but has shape ", y.shape);
      }
      if (y.rank() > 0) replace(1, scalarView(y.data, y.dtype));
    }
    if (!call.dims.empty()) placeAlongDims(call, target);
    for (size_t i = 0; call.literals != 0 && i < views_.size(); ++i) {
      if (!call.isLiteral(i)) continue;
      literals_[i] = literalValue(call, i, operandType);
      replace(i, scalarView(literals_[i].data(), literals_[i].type()));
    }
  }

  Inputs(const Inputs&) = delete;
  Inputs& operator=(const Inputs&) = delete;

  [[nodiscard]] std::span<const ArrayView> views() const { return views_; }

  void replace(size_t input, const ArrayView& view) {
    if (views_.data() != changed_.data()) {
      std::ranges::copy(views_, changed_.begin());
      views_ = std::span(changed_).first(views_.size());
    }
    changed_[input] = view;
  }

 private:
  void placeAlongDims(const Call& call, Sizes target) {
    if (!isBroadcastFamily(call.op.family) && !isScalarFamily(call.op.family)) {
      fail(OPNUM_INVALID_ARGUMENT, "dims were given, but the family takes none");
    }
    const ArrayView& y = call.inputs[1];
    const AxisSet axes = resolveAxes(call.dims, static_cast<int>(target.size()));
    if (y.isShapeless) return;
    placed_ = isScalarFamily(call.op.family) ? oneForEachSubArray(y, axes, target)
                                             : viewAlongAxes(y, axes, target);
    replace(1, placed_.view(y.data));
  }

  std::span<const ArrayView> views_;
  std::array<ArrayView, kMaxInputs> changed_;
  std::array<Value, kMaxInputs> literals_;
  Layout placed_{DType::BOOL};
};

void checkShapes(std::span<const ArrayView> inputs, const ArrayView& z) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (broadcastsTo(inputs[i].shape, z.shape)) continue;
    // ND4J's shapeless empty array stands for any empty one.
    const bool eitherIsShapeless = inputs[i].isShapeless || z.isShapeless;
    const auto isEmpty = [](const ArrayView& view) { return view.length == 0; };
    if (eitherIsShapeless && z.length == 0 && std::ranges::any_of(inputs, isEmpty)) continue;
    fail(OPNUM_WRONG_SHAPE, kInputNames[i], " has shape ", inputs[i].shape,
         ", which does not broadcast to the output's shape ", z.shape);
  }
}

[[gnu::noinline]] void transformSnapshots(const Backend& backend, const ElementwiseTask& task,
                                          Inputs& inputs, const ArrayView& z) {
  std::array<Tensor, kMaxInputs> copies;
  for (int i = 0; i < std::ssize(inputs.views()); ++i) {
    if (!task.plan.leaderClobbers(i + 1, z, inputs.views()[i])) continue;
    copies[i] = snapshot(backend, inputs.views()[i], inputs.views()[i].dtype);
    inputs.replace(i, copies[i].view());
  }
  backend.transform(
      {task.op, task.computeType, task.parameters, {z, inputs.views()}, task.literals});
}

[[gnu::noinline]] void compareAcrossSigns(const Backend& backend, const OpInfo& op,
                                          std::span<const ArrayView> inputs, size_t signedInput,
                                          const ArrayView& z) {
  const Eager eager(backend);
  const Tensor s(inputs[signedInput]);
  const Tensor zero = eager.number(0);
  std::array<Tensor, 2> exact;
  exact[signedInput] = eager.cast(eager.apply("maximum", {s, zero}), DType::UINT64);
  exact[1 - signedInput] =
      eager.apply("maximum", {Tensor(inputs[1 - signedInput]), eager.apply("less", {s, zero})});
  eager.applyInto(op.name, exact[0], exact[1], z);
}

void checkOutputLayout(const IterationPlan& plan, const ArrayView& z) {
  if (plan.leaderOverlapsItself()) {
    fail(OPNUM_INVALID_ARGUMENT, "the output z overlaps itself: shape ", z.shape, ", strides ",
         z.strides);
  }
}

}  // namespace

void checkOutputLayout(const ArrayView& z) {
  if (z.length > 1) checkOutputLayout({z, {}}, z);
}

Layout elementwiseLayout(const Call& call) {
  const CallTypes types = resolveTypes(call);
  const Inputs inputs(call, types.operand, call.inputs[0].shape);
  Layout rowMajor = broadcastTogether(inputs.views(), types.result);
  const int64_t length = rowMajor.view(nullptr).length;
  std::optional<Layout> shared;
  for (const ArrayView& input : inputs.views()) {
    if (input.length != length || input.rank() != rowMajor.rank() || length == 0) continue;
    if (input.isRowMajor()) return rowMajor;
    const Layout own = denseLike(input, types.result);
    if (shared && !std::ranges::equal(shared->strides(), own.strides())) return rowMajor;
    shared = own;
  }
  return shared.value_or(rowMajor);
}

void executeElementwise(const Backend& backend, const Call& call, const ArrayView& z) {
  const CallTypes types = resolveTypes(call, z.dtype);
  const ParameterValues parameters = readParameters(call, types.operand, types.compute);
  Inputs inputs(call, types.operand, z.shape);
  checkShapes(inputs.views(), z);
  if (z.length == 0) return;

  const IterationPlan plan(z, inputs.views());
  checkOutputLayout(plan, z);
  if (const std::optional<size_t> signedInput = signedInputOfMixedComparison(call, types)) {
    compareAcrossSigns(backend, call.op, inputs.views(), *signedInput, z);
    return;
  }
  const ElementwiseTask task{call.op, types.compute, parameters, plan, call.literals};
  for (int i = 1; i < plan.operandCount; ++i) {
    if (plan.leaderClobbers(i, z, inputs.views()[i - 1])) {
      transformSnapshots(backend, task, inputs, z);
      return;
    }
  }
  backend.transform(task);
}

void assign(const Backend& backend, const ArrayView& from, const ArrayView& to) {
  executeElementwise(backend, {assignOp(), {&from, 1}}, to);
}

void fill(const Backend& backend, const ArrayView& z, const Value& value) {
  const ArrayView literal = scalarView(value.data(), value.type());
  executeElementwise(backend, {.op = assignOp(), .inputs = {&literal, 1}, .literals = 1}, z);
}

Tensor snapshot(const Backend& backend, const ArrayView& x, DType dtype) {
  Layout distinct(x.dtype);
  for (int axis = 0; axis < x.rank(); ++axis) {
    distinct.addAxis(x.strides[axis] == 0 ? std::min<int64_t>(x.shape[axis], 1) : x.shape[axis],
                     x.strides[axis]);
  }
  const ArrayView source = distinct.view(x.data);
  const Tensor copy(backend, denseLike(source, dtype));
  assign(backend, source, copy.view());
  return copy.viewedAs(broadcastView(copy.view(), x.shape));
}

Tensor copyOf(const Backend& backend, const ArrayView& x, DType dtype) {
  Tensor copy(backend, Layout(dtype, x.shape));
  assign(backend, x, copy.view());
  return copy;
}

}  // namespace opnum
