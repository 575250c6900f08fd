#include "graph/runtime/delivery.h"

#include <algorithm>
#include <chrono>

#include "helpers/error.h"
#include "ops/backend/transfer.h"
#include "ops/planners/elementwise.h"

namespace opnum {
namespace {

void check(const Backend& backend, const Target& target, DType dtype, Sizes shape) {
  if (!target.given) return;
  const ArrayView& z = *target.given;
  const bool isAnyEmpty = z.isShapeless && std::ranges::count(shape, 0) > 0;
  if (!std::ranges::equal(z.shape, shape) && !isAnyEmpty) {
    fail(OPNUM_WRONG_SHAPE, "the array for '", target.name, "' has shape ", z.shape,
         ", but the result has shape ", shape);
  }
  if (kindOf(z.dtype) < kindOf(dtype))
    fail(OPNUM_WRONG_DTYPE, "the array for '", target.name, "' has dtype ", z.dtype,
         ", but the result is ", dtype);
  if (!z.isRowMajor()) checkOutputLayout(z);
  checkPlace(backend, z, target.name);
}

void copyOut(const Backend& backend, std::span<Target> targets) {
  for (Target& target : targets) {
    if (!target.given || !target.made.exists()) continue;
    if (target.given->length > 0) assign(backend, target.made.view(), *target.given);
    target.made = {};
  }
}

bool hasLayout(const ArrayView& z, const Layout& layout) {
  if (z.dtype != layout.dtype()) return false;
  if (z.length == 0) return true;
  for (int axis = 0; axis < z.rank(); ++axis) {
    if (z.shape[axis] > 1 && z.strides[axis] != layout.strides()[axis]) return false;
  }
  return true;
}

bool canWriteDirectly(const Plan& plan, std::span<const ArrayView> inputs,
                      std::span<const Target> targets, size_t output) {
  const std::optional<ArrayView>& z = targets[output].given;
  if (!z || !hasLayout(*z, plan.outputs()[output])) return false;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (mayOverlap(*z, inputs[i]) && !(z->data == inputs[i].data && plan.canShare(i, output)))
      return false;
  }
  return std::ranges::none_of(targets, [&](const Target& other) {
    return &other != &targets[output] && other.given && mayOverlap(*z, *other.given);
  });
}

}  // namespace

void runInto(const Plan& plan, RunContext& context, std::span<const ArrayView> inputs,
             std::span<Target> targets, Workspace& workspace, Addresses& addresses, uint64_t seed) {
  addresses.inputs.clear();
  addresses.outputs.clear();
  for (const ArrayView& input : inputs) addresses.inputs.push_back(input.data);
  for (size_t i = 0; i < targets.size(); ++i) {
    Target& target = targets[i];
    const Layout& layout = plan.outputs()[i];
    check(context.backend, target, layout.dtype(), layout.shape());
    if (!canWriteDirectly(plan, inputs, targets, i))
      target.made = context.limits.allocate(context.backend, layout);
    addresses.outputs.push_back(target.given && !target.made.exists() ? target.given->data
                                                                      : target.made.data());
  }
  const int workers = context.backend.workerLimit();
  plan.run(context,
           {addresses.inputs, addresses.outputs,
            workspace.reserve(context, plan.workspaceBytes(workers)), workers},
           seed);
  copyOut(context.backend, targets);
}

void deliver(RunContext& context, std::vector<Tensor> results, std::span<Target> targets) {
  for (size_t i = 0; i < targets.size(); ++i) {
    const ArrayView result = results[i].view();
    check(context.backend, targets[i], result.dtype, result.shape);
    if (results[i].isSoleOwner() && result.isRowMajor()) {
      targets[i].made = std::move(results[i]);
    } else {
      targets[i].made =
          context.limits.allocate(context.backend, Layout(result.dtype, result.shape));
      assign(context.backend, result, targets[i].made.view());
    }
  }
  copyOut(context.backend, targets);
}

uint64_t seedOrFresh(uint64_t seed) {
  if (seed != 0) return seed;
  // The clock tells forked processes apart, and the address tells threads apart.
  thread_local uint64_t count = 0;
  const auto now =
      static_cast<uint64_t>(std::chrono::system_clock::now().time_since_epoch().count());
  return mixSeeds(mixSeeds(now, reinterpret_cast<uintptr_t>(&count)), ++count);
}

}  // namespace opnum
