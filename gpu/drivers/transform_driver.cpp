#include <algorithm>
#include <unordered_map>
#include <vector>

#include "gpu/drivers/drivers.h"
#include "gpu/drivers/transform_kernel.h"

namespace opnum::gpu {
namespace {

using Axis = IterationPlan::Axis;

constexpr int64_t kSmallLength = Branches::kSmallLength;

// The axis along which the operand is contiguous, if a tile would read it better than rows do. Else
// 0.
int transposedAxis(const IterationPlan& plan, int operand) {
  constexpr int64_t kShortestSide = kTransposeTile / 2;
  const int64_t size = sizeOf(plan.dtypes[operand]);
  if (plan.axes[0].size < kShortestSide || plan.axes[0].strides[operand] == 0) return 0;
  for (int axis = 0; axis < plan.rank; ++axis) {
    if (plan.axes[axis].strides[operand] == size && plan.axes[axis].size >= kShortestSide)
      return axis;
  }
  return 0;
}

// Operand 0 is contiguous along axis 0, and operand 1 along `rowAxis`.
void transpose(const GpuBackend& device, const IterationPlan& plan, int rowAxis) {
  const Axis& columns = plan.axes[0];
  const Axis& rows = plan.axes[rowAxis];
  TransposeArguments arguments{plan.data[0],    plan.data[1],       rows.size, columns.size,
                               rows.strides[0], columns.strides[1], {}};
  for (int i = 0; i < plan.rank; ++i) {
    const Axis& axis = plan.axes[i];
    const int64_t span = i == 0 || i == rowAxis ? kTransposeTile : 1;
    arguments.tiles.addAxis(divideUp(axis.size, span),
                            std::array{axis.strides[0] * span, axis.strides[1] * span,
                                       i == rowAxis ? span : 0, i == 0 ? span : 0});
  }
  device.launch(transposeKernel(plan.dtypes[0]), {static_cast<int64_t>(arguments.tiles.length())},
                arguments);
}

class Transform {
 public:
  // A null `op` casts.
  Transform(const GpuBackend& device, const IterationPlan& plan, const OpInfo* op,
            DType computeType, uint8_t literals)
      : device_(device), plan_(plan), computeType_(computeType) {
    for (int i = 1; i < plan.operandCount; ++i) {
      if (((literals >> (i - 1)) & 1) == 0) continue;
      literals_[i - 1] = Value(plan.data[i], plan.dtypes[i]);
      plan_.data[i] = nullptr;
    }
    if (op == nullptr) prepareCast();
    kernel_ = op == nullptr ? castKernel(plan_.dtypes[1], plan_.dtypes[0])
                            : functorKernel(*op, computeType);
  }

  void run(const ParameterValues& parameters, const Items& items) {
    if (items.count == 0 && isCopy_ && plan_.axes[0].strides[0] == sizeOf(plan_.dtypes[0])) {
      if (const int axis = transposedAxis(plan_, 1)) return transpose(device_, plan_, axis);
    }
    std::vector<Memory> staged;
    for (int i = 1; items.count == 0 && plan_.length >= kSmallLength && i < plan_.operandCount;
         ++i) {
      if (transposedAxis(plan_, i) != 0) staged.push_back(stage(i));
    }
    Axis& inner = plan_.axes[0];
    const int64_t rest = inner.size % kernel_.packLength;
    const bool isWorthTwo = inner.size > rest && plan_.length >= kSmallLength;
    const bool isWorthCompiling =
        !device_.limits().compilesOnFirstUse || elementsWith(items) >= kSmallLength;
    if ((rest == 0 || isWorthTwo) && isWorthCompiling && suitsPacks(items)) {
      launch(kernel_.packed, kernel_.packLength, parameters, items);
      if (rest == 0) return;
      inner.advance(plan_.data, inner.size - rest);
      inner.size = rest;
    }
    launch(kernel_.strided, 1, parameters, items);
  }

 private:
  void prepareCast() {
    DType& to = plan_.dtypes[0];
    DType& from = plan_.dtypes[1];
    if (isLiteral(1)) literals_[0] = literals_[0].castTo(from = to);
    isCopy_ = from == to;
    if (isCopy_) from = to = wordTypeOf(to);
    if (isLiteral(1)) literals_[0] = Value(literals_[0].data(), to);
    computeType_ = from;
  }

  [[nodiscard]] bool isLiteral(int operand) const { return plan_.data[operand] == nullptr; }

  [[nodiscard]] int64_t elementsWith(const Items& items) const {
    return plan_.length * std::max<int64_t>(items.count, 1);
  }

  // Replaces an input by a copy in the output's order.
  Memory stage(int operand) {
    IterationPlan copy = plan_;
    copy.dtypes[0] = copy.dtypes[1] = plan_.dtypes[operand];
    copy.data[1] = plan_.data[operand];
    int64_t bytes = sizeOf(copy.dtypes[0]);
    for (int i = 0; i < plan_.rank; ++i) {
      int64_t& stride = plan_.axes[i].strides[operand];
      copy.axes[i] = {stride == 0 ? 1 : plan_.axes[i].size, {bytes, stride}};
      if (stride != 0) stride = bytes;
      bytes *= copy.axes[i].size;
    }
    Memory memory = device_.scratch(bytes);
    copy.data[0] = plan_.data[operand] = memory.get();
    transpose(device_, copy, transposedAxis(copy, 1));
    return memory;
  }

  [[nodiscard]] bool suitsPacks(const Items& items) const {
    if (plan_.rank + (items.count > 0 ? 1 : 0) > kMostPackedAxes) return false;
    auto alignment = static_cast<uint64_t>(items.alignment);
    for (int i = 0; i < plan_.operandCount; ++i) {
      if (isLiteral(i)) continue;
      const DType dtype = plan_.dtypes[i];
      const bool standsIn =
          kernel_.packsHalves && kernel_.types[i] == DType::FLOAT32 && contains(kHalves, dtype);
      if (dtype != kernel_.types[i] && !standsIn) return false;
      const int64_t stride = plan_.axes[0].strides[i];
      if (stride == 0) continue;
      if (stride != sizeOf(dtype)) return false;
      alignment |= reinterpret_cast<uintptr_t>(plan_.data[i]);
      for (const Axis& axis : axesOf(plan_).subspan(1)) alignment |= axis.strides[i];
    }
    return alignment % kPackBytes == 0;
  }

  template <int kAxes>
  void launch(Kernel<TransformArguments<kAxes>> kernel, int64_t packLength,
              const ParameterValues& parameters, const Items& items) const {
    TransformArguments<kAxes> arguments;
    arguments.parameters = KernelParameters::of(parameters);
    arguments.functor = kernel_.functor;
    arguments.inputCount = plan_.operandCount - 1;
    arguments.items = items.shifts;
    arguments.repeating = 0;
    Axis inner = plan_.axes[0];
    for (int i = 0; i < kMaxOperands; ++i) {
      arguments.operands[i] = {plan_.data[i], plan_.dtypes[i]};
      if (i < plan_.operandCount && isLiteral(i)) {
        arguments.operands[i].dtype = kAxes == kMostPackedAxes ? kernel_.types[i] : computeType_;
        arguments.literals[i - 1] =
            Element::of(literals_[i - 1].castTo(arguments.operands[i].dtype));
        inner.strides[i] = 0;
      }
      if (inner.strides[i] == 0) arguments.repeating |= 1U << i;
      inner.strides[i] *= packLength;
    }
    arguments.indexer.addAxis(inner.size / packLength, inner.strides);
    arguments.indexer.addAxes(axesOf(plan_).subspan(1));
    if (items.count > 0) arguments.indexer.addAxis(items.count, PerOperand<int64_t>{});
    Branches branches;
    for (int i = 0; i < plan_.operandCount; ++i) branches.add(arguments.operands[i].dtype);
    branches.addFunctor(kernel_.functor);
    branches.shareIfFew(static_cast<int64_t>(arguments.indexer.length()) * packLength);
    device_.launch(kernel, Grid::covering(arguments.indexer.length()), arguments, branches);
  }

  const GpuBackend& device_;
  IterationPlan plan_;
  DType computeType_;
  std::array<Value, kMaxInputs> literals_;
  TransformKernel kernel_;
  bool isCopy_ = false;
};

void runRepeated(const GpuBackend& device, const ElementwiseTask& task, const Items& items) {
  const OpInfo* op = task.op.family == Family::TRANSFORM_ANY ? nullptr : &task.op;
  Transform(device, task.plan, op, task.computeType, task.literals).run(task.parameters, items);
}

// Round k has each item that is the k-th to write its place, so a round's items are independent.
std::vector<std::vector<PerOperand<int64_t>>> roundsOf(std::span<const PerOperand<int64_t>> items) {
  std::vector<std::vector<PerOperand<int64_t>>> rounds;
  std::unordered_map<int64_t, size_t> writes;
  for (const PerOperand<int64_t>& item : items) {
    const size_t round = writes[item[0]]++;
    if (round == rounds.size()) rounds.emplace_back();
    rounds[round].push_back(item);
  }
  return rounds;
}

}  // namespace

void runTransform(const GpuBackend& device, const ElementwiseTask& task) {
  runRepeated(device, task, {});
}

void runTransformEach(const GpuBackend& device, const ElementwiseTask& task,
                      std::span<const PerOperand<int64_t>> items, bool independent) {
  std::vector<PerOperand<int64_t>> reordered;
  std::vector<int64_t> counts;
  if (independent) {
    counts = {std::ssize(items)};
  } else {
    for (const auto& round : roundsOf(items)) {
      reordered.insert(reordered.end(), round.begin(), round.end());
      counts.push_back(std::ssize(round));
    }
    items = reordered;
  }
  if (items.empty()) return;
  int64_t alignment = 0;
  for (const PerOperand<int64_t>& item : items) {
    for (const int64_t shift : item) alignment |= shift;
  }
  const Memory shifts = device.copyOf(std::as_bytes(items));
  const std::byte* next = shifts.get();
  for (const int64_t count : counts) {
    runRepeated(device, task, {next, count, alignment});
    next += count * sizeof(items[0]);
  }
}

void runCopy(const GpuBackend& device, const IterationPlan& plan, const Items& items) {
  Transform(device, plan, nullptr, plan.dtypes[1], 0).run({}, items);
}

void runCopy(const GpuBackend& device, Operand to, int64_t toStep, Operand from, int64_t fromStep,
             int64_t length) {
  IterationPlan plan(2, length);
  plan.data = {to.data, from.data};
  plan.dtypes = {to.dtype, from.dtype};
  plan.axes[0].strides = {toStep, fromStep};
  runCopy(device, plan);
}

}  // namespace opnum::gpu
