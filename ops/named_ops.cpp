#include "ops/named_ops.h"

#include <algorithm>
#include <array>

#include "ops/elementwise.h"

namespace opnum {
namespace {

Tensor apply(const Backend& backend, std::string_view name, std::initializer_list<ArrayView> inputs,
             Axes dims = {}) {
  return evaluateInFirstType(backend, {findOpByName(name), inputs, dims});
}

Tensor applyWithSetting(const NamedCall& call, std::string_view name, double setting) {
  return apply(call.backend, name, {call.inputs[0].view(), scalarView(&setting, DType::FLOAT64)});
}

// Swaps the last two axes.
Tensor transposedIf(bool transposes, const Tensor& x) {
  const ArrayView view = x.view();
  if (!transposes || view.rank() < 2) return x;
  std::vector<int32_t> order;
  order.reserve(view.rank());
  for (int axis = 0; axis < view.rank() - 2; ++axis) order.push_back(axis);
  order.insert(order.end(), {-1, -2});
  return x.viewedAs(permutedView(view, order));
}

Tensor identity(const NamedCall& call, std::string_view /*detail*/) { return call.inputs[0]; }

Tensor unary(const NamedCall& call, std::string_view name) {
  return apply(call.backend, name, {call.inputs[0].view()});
}

Tensor binary(const NamedCall& call, std::string_view name) {
  return apply(call.backend, name, {call.inputs[0].view(), call.inputs[1].view()});
}

Tensor cast(const NamedCall& call, std::string_view /*detail*/) {
  return copyOf(call.backend, call.inputs[0].view(),
                dtypeFromCode(call.arguments.integerOr(0, 0), "the target dtype"));
}

Tensor activation(const NamedCall& call, std::string_view name) {
  const double fallback = name == "elu" ? 1 : (name == "leaky_relu" ? 0.01 : 0);
  return applyWithSetting(call, name, call.arguments.floatOr(0, fallback));
}

Tensor softmax(const NamedCall& call, std::string_view name) {
  const int64_t axis = call.arguments.integerOr(0, -1);
  return apply(call.backend, name, {call.inputs[0].view()}, axesFrom({&axis, 1}));
}

Tensor matmul(const NamedCall& call, std::string_view /*detail*/) {
  const Arguments& arguments = call.arguments;
  const Tensor x = transposedIf(arguments.integerOr(0, 0) != 0, call.inputs[0]);
  const Tensor y = transposedIf(arguments.integerOr(1, 0) != 0, call.inputs[1]);
  Tensor z = transposedIf(arguments.integerOr(2, 0) != 0,
                          apply(call.backend, "matmul", {x.view(), y.view()}));
  const double alpha = arguments.floatOr(0, 1);
  return alpha == 1 ? z : applyWithSetting({call.backend, {&z, 1}, arguments}, "multiply", alpha);
}

Tensor addBias(const Backend& backend, const Tensor& x, const Tensor& bias, int32_t axis) {
  return apply(backend, "broadcast.add", {x.view(), bias.view()}, {&axis, 1});
}

Tensor biasAdd(const NamedCall& call, std::string_view /*detail*/) {
  return addBias(call.backend, call.inputs[0], call.inputs[1],
                 call.arguments.boolOr(0, false) ? 1 : -1);
}

Tensor dense(const NamedCall& call, std::string_view /*detail*/) {
  const Tensor weights = transposedIf(call.arguments.integerOr(0, 0) != 0, call.inputs[1]);
  return addBias(call.backend,
                 apply(call.backend, "matmul", {call.inputs[0].view(), weights.view()}),
                 call.inputs[2], -1);
}

Tensor reduction(const NamedCall& call, std::string_view name) {
  const Arguments& arguments = call.arguments;
  std::vector<int32_t> axes = call.inputs.size() > 1 ? axesFrom(call.backend, call.inputs[1])
                                                     : axesFrom(arguments.integers);
  if (axes.empty()) axes = {OPNUM_ALL_AXES};
  const ArrayView x = call.inputs[0].view();
  return evaluate(call.backend, {.op = findOpByName(name),
                                 .inputs = {&x, 1},
                                 .dims = axes,
                                 .keepsDims = arguments.boolOr(0, arguments.floatOr(0, 0) != 0)});
}

constexpr auto kNamedOps = std::to_array<NamedOp>({
    {"add", 2, 2, binary, "add"},
    {"subtract", 2, 2, binary, "subtract"},
    {"sub", 2, 2, binary, "subtract"},
    {"multiply", 2, 2, binary, "multiply"},
    {"divide", 2, 2, binary, "divide"},
    {"realdiv", 2, 2, binary, "divide"},
    {"reversesubtract", 2, 2, binary, "reverse_subtract"},
    {"reversedivide", 2, 2, binary, "reverse_divide"},
    {"squaredsubtract", 2, 2, binary, "squared_subtract"},
    {"maximum", 2, 2, binary, "maximum"},
    {"minimum", 2, 2, binary, "minimum"},
    {"Pow", 2, 2, binary, "pow"},
    {"floordiv", 2, 2, binary, "floor_div"},
    {"floormod", 2, 2, binary, "floor_mod"},
    {"mod", 2, 2, binary, "mod"},
    {"truncatediv", 2, 2, binary, "truncate_div"},
    {"tf_atan2", 2, 2, binary, "atan2"},
    {"equals", 2, 2, binary, "equal"},
    {"not_equals", 2, 2, binary, "not_equal"},
    {"less", 2, 2, binary, "less"},
    {"less_equal", 2, 2, binary, "less_equal"},
    {"greater", 2, 2, binary, "greater"},
    {"greater_equal", 2, 2, binary, "greater_equal"},
    {"boolean_and", 2, 2, binary, "logical_and"},
    {"boolean_or", 2, 2, binary, "logical_or"},
    {"boolean_xor", 2, 2, binary, "logical_xor"},
    {"boolean_not", 1, 1, unary, "logical_not"},
    {"identity", 1, 1, identity},
    {"stop_gradient", 1, 1, identity},
    {"cast", 1, 1, cast},
    {"matmul", 2, 2, matmul},
    {"mmul", 2, 2, matmul},
    {"xw_plus_b", 3, 3, dense},
    {"biasadd", 2, 2, biasAdd},
    {"relu", 1, 1, activation, "relu"},
    {"relu6", 1, 1, activation, "relu6"},
    {"lrelu", 1, 1, activation, "leaky_relu"},
    {"elu", 1, 1, activation, "elu"},
    {"softmax", 1, 1, softmax, "softmax"},
    {"log_softmax", 1, 1, softmax, "log_softmax"},
    {"reduce_sum", 1, 2, reduction, "reduce_sum"},
    {"reduce_mean", 1, 2, reduction, "mean"},
    {"reduce_max", 1, 2, reduction, "reduce_max"},
    {"reduce_min", 1, 2, reduction, "reduce_min"},
    {"reduce_prod", 1, 2, reduction, "reduce_prod"},
    {"reduce_norm1", 1, 2, reduction, "norm1"},
    {"reduce_norm2", 1, 2, reduction, "norm2"},
    {"reduce_logsumexp", 1, 2, reduction, "logsumexp"},
    {"argmax", 1, 2, reduction, "argmax"},
    {"argmin", 1, 2, reduction, "argmin"},
});

}  // namespace

const NamedOp* findNamedOp(std::string_view name) {
  const auto* found = std::ranges::find(kNamedOps, name, &NamedOp::name);
  return found != kNamedOps.end() ? found : nullptr;
}

Tensor runNamedOp(const NamedOp& op, const NamedCall& call) {
  if (std::ssize(call.inputs) < op.leastInputs || std::ssize(call.inputs) > op.mostInputs) {
    fail(OPNUM_INVALID_ARGUMENT, "it takes ", op.leastInputs,
         op.mostInputs > op.leastInputs ? concat(" to ", op.mostInputs) : "", " input(s), not ",
         call.inputs.size());
  }
  return op.run(call, op.detail);
}

Tensor evaluateInFirstType(const Backend& backend, Call call) {
  checkOperandCount(call.op, std::ssize(call.inputs));
  std::array<Tensor, kMaxInputs> converted;
  std::array<ArrayView, kMaxInputs> inputs{};
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    inputs[i] = call.inputs[i];
    if (inputs[i].dtype == inputs[0].dtype) continue;
    converted[i] = snapshot(backend, inputs[i], inputs[0].dtype);
    inputs[i] = converted[i].view();
  }
  call.inputs = std::span(inputs).first(call.inputs.size());
  return evaluate(backend, call);
}

std::vector<int32_t> axesFrom(const Backend& backend, const Tensor& axes) {
  const ArrayView view = axes.view();
  if (view.length == 0) return {};
  if (kindOf(view.dtype) != Kind::kInteger || view.length > kMaxRank) {
    fail(OPNUM_INVALID_ARGUMENT, "axes must be a few integers, not ", view.dtype, " of shape ",
         view.shape);
  }
  const Tensor values = copyOf(backend, view, DType::INT64);
  return axesFrom(
      {reinterpret_cast<const int64_t*>(values.data()), static_cast<size_t>(view.length)});
}

std::vector<int32_t> axesFrom(std::span<const int64_t> axes) {
  std::vector<int32_t> narrow;
  for (const int64_t axis : axes) {
    if (axis != static_cast<int32_t>(axis))
      fail(OPNUM_OUT_OF_RANGE, "axis ", axis, " is out of range");
    narrow.push_back(static_cast<int32_t>(axis));
  }
  return narrow;
}

}  // namespace opnum
