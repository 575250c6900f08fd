#include "graph/runtime/plan.h"

#include <algorithm>
#include <chrono>
#include <unordered_map>
#include <unordered_set>

#include "compiler/memory_plan.h"
#include "compiler/passes/passes.h"
#include "compiler/weight_store.h"
#include "helpers/error.h"
#include "ops/backend/device.h"

namespace opnum {
namespace {

std::span<Step> partsOf(Step& step) {
  auto* blocked = std::get_if<BlockedStep>(&step.action);
  return blocked != nullptr ? std::span(blocked->steps) : std::span(&step, 1);
}

int64_t blockCount(const Step& step) {
  const auto* blocked = step.as<BlockedStep>();
  return blocked != nullptr ? ((blocked->slabs - 1) / blocked->blockSlabs) + 1 : 1;
}

}  // namespace

class Plan::Compiler {
 public:
  Compiler(const RunContext& context, Program& program, Plan& plan)
      : backend_(context.backend),
        program_(program),
        plan_(plan),
        uses_(program.buffers.size()),
        packingBudget_(kLeastPackingBudget +
                       (context.weights != nullptr ? context.weights->weightBytes() / 5 : 0)) {}

  void run() {
    findUses();
    std::vector<Lifetime> shared;
    for (size_t i = 0; i < uses_.size(); ++i) {
      const Buffer& buffer = program_.buffers[i];
      const bool isUsed = uses_[i].first >= 0;
      if (isUsed && buffer.constant.exists()) plan_.constants_.push_back(buffer.constant);
      const bool isShared =
          isUsed && buffer.kind == Buffer::Kind::kTemporary && !isLocal(static_cast<int32_t>(i));
      shared.push_back({isShared ? buffer.bytes : 0, uses_[i].first, uses_[i].last});
    }
    const MemoryPlan memory(shared, static_cast<int32_t>(program_.steps.size()));
    plan_.sharedBytes_ = memory.bytes;
    offsets_ = memory.offsets;
    for (Step& step : program_.steps) {
      Stage stage = compile(step);
      stage.liveBytes = memory.liveBytes[plan_.stages_.size()];
      plan_.stages_.push_back(std::move(stage));
    }
  }

 private:
  static constexpr int64_t kLeastPackingBudget = 32 << 20;

  // A product may keep a packed copy of its weights. The first ones that fit the budget do, so all
  // of a graph's plans choose alike, and share those copies.
  const Tensor* packableWeight(const Step& step) {
    if (step.as<ContractionStep>() == nullptr) return nullptr;
    const Ref& y = step.inputs[1];
    const std::byte* data = program_.constantData(y);
    const bool isReadAsStored =
        y.dtype != step.outputs[0].dtype || y.rank() > step.outputs[0].rank() + 1;
    if (data == nullptr || isReadAsStored) return nullptr;
    if (!packed_.contains(data)) {
      const int64_t bytes = times(times(y.size(-2), y.size(-1)), sizeOf(y.dtype));
      if (bytes > packingBudget_) return nullptr;
      packingBudget_ -= bytes;
      packed_.insert(data);
    }
    return &program_.buffers[y.buffer].constant;
  }

  // Steps that differ only in their addresses, as the layers of a network do, are compiled once.
  std::shared_ptr<const StepRunner> runnerFor(Step step, std::vector<Repetition> repetitions) {
    const Tensor* weight = packableWeight(step);
    const auto make = [&] {
      return std::make_shared<StepRunner>(backend_, program_, std::move(step),
                                          std::move(repetitions), weight);
    };
    if (step.mayFail()) return make();
    fingerprint_.text.clear();
    step.identify(fingerprint_);
    fingerprint_.addAll(step.inputs.size(),
                        weight != nullptr ? program_.constantData(step.inputs[1]) : nullptr);
    step.forEachRef([&](const Ref& ref) {
      // A CPU's routine may hold a constant that is one element.
      const std::byte* data = program_.constantData(ref);
      const bool isNumber = data != nullptr && backend_.device() == nullptr && isOneElement(ref);
      fingerprint_.addAll(ref.dtype, ref.shape, ref.strides, isNumber);
      if (isNumber) fingerprint_.add(Value(data, ref.dtype));
    });
    for (const Repetition& each : repetitions)
      fingerprint_.addAll(each.count, each.step, each.isCached);
    std::shared_ptr<const StepRunner>& runner = runners_[fingerprint_.text];
    if (!runner) runner = make();
    return runner;
  }

  struct Use {
    int32_t first = -1;
    int32_t last = -1;
    int32_t firstRead = -1;
    bool startsInBlocks = false;
  };

  void findUses() {
    for (int32_t index = 0; index < std::ssize(program_.steps); ++index) {
      Step& step = program_.steps[index];
      step.forEachRef([&](const Ref& ref) {
        Use& use = uses_[ref.buffer];
        if (use.first < 0) use = {index, index, -1, blockCount(step) > 1};
        use.last = index;
      });
      for (const Step& part : partsOf(step)) {
        for (const Ref& input : part.inputs) {
          if (uses_[input.buffer].firstRead < 0) uses_[input.buffer].firstRead = index;
        }
      }
    }
  }

  // Whether each worker needs only a block's worth of it.
  [[nodiscard]] bool isLocal(int32_t buffer) const {
    const Use& use = uses_[buffer];
    return program_.buffers[buffer].kind == Buffer::Kind::kTemporary && use.startsInBlocks &&
           use.first == use.last && use.firstRead >= 0;
  }

  void placeLocals(BlockedStep& blocked) {
    std::vector<int32_t> buffers;
    std::vector<Lifetime> lifetimes;
    for (int32_t index = 0; index < std::ssize(blocked.steps); ++index) {
      blocked.steps[index].forEachRef([&](const Ref& ref) {
        if (!isLocal(ref.buffer)) return;
        const auto place = std::ranges::find(buffers, ref.buffer) - buffers.begin();
        if (place == std::ssize(buffers)) {
          buffers.push_back(ref.buffer);
          lifetimes.push_back(
              {program_.buffers[ref.buffer].bytes / blocked.slabs * blocked.blockSlabs, index,
               index});
        }
        lifetimes[place].last = index;
      });
    }
    const MemoryPlan memory(lifetimes, static_cast<int32_t>(blocked.steps.size()));
    for (size_t i = 0; i < buffers.size(); ++i) offsets_[buffers[i]] = memory.offsets[i];
    plan_.workerBytes_ = std::max(plan_.workerBytes_, memory.bytes);
  }

  [[nodiscard]] Operand operandOf(const Ref& ref) const {
    const Buffer& buffer = program_.buffers[ref.buffer];
    switch (buffer.kind) {
      case Buffer::Kind::kConstant:
        return {Base::kConstant, 0, ref.offset, 0, buffer.constant.data()};
      case Buffer::Kind::kInput:
        return {Base::kInput, buffer.slot, ref.offset};
      case Buffer::Kind::kOutput:
        return {Base::kOutput, buffer.slot, ref.offset};
      default:
        return {isLocal(ref.buffer) ? Base::kWorker : Base::kShared, 0,
                offsets_[ref.buffer] + ref.offset};
    }
  }

  // For a block of that many slabs.
  [[nodiscard]] std::vector<Task> blockTasks(const BlockedStep& blocked, int64_t slabs,
                                             int64_t blocks) {
    const auto stage = static_cast<int32_t>(plan_.stages_.size());
    std::vector<Task> tasks;
    std::vector<int32_t> readSoFar;
    tasks.reserve(blocked.steps.size());
    for (Step step : blocked.steps) {
      const bool isLast = tasks.size() + 1 == blocked.steps.size();
      const auto isReadLater = [&](const Ref& ref) {
        return std::ranges::any_of(
            std::span(blocked.steps).subspan(tasks.size() + 1), [&](const Step& later) {
              return later.as<ElementwiseStep>() != nullptr &&
                     std::ranges::count(later.inputs, ref.buffer, &Ref::buffer) > 0;
            });
      };
      std::vector<Operand> operands;
      std::vector<Repetition> repetitions;
      operands.reserve(step.inputs.size() + step.outputs.size());
      repetitions.reserve(operands.capacity());
      step.forEachRef([&](Ref& ref) {
        const bool isOutput = operands.size() >= step.inputs.size();
        const bool isPartial = isOutput && isLast && blocked.endsInPartials;
        const int64_t perSlab = ref.shape[0] / blocked.slabs;
        Operand& operand = operands.emplace_back(operandOf(ref));
        if (operand.base != Base::kWorker)
          operand.blockStep =
              ref.strides[0] * sizeOf(ref.dtype) * (isPartial ? 1 : perSlab * blocked.blockSlabs);
        // What the block reads again must not bypass the cache.
        const bool isCached = std::ranges::count(readSoFar, ref.buffer) > 0;
        const bool staysNear =
            operand.blockStep == 0 || (isOutput && uses_[ref.buffer].firstRead == stage);
        repetitions.push_back(
            staysNear ? Repetition()
                      : Repetition{blocks, operand.blockStep, isCached && !isReadLater(ref)});
        ref.shape[0] = isPartial ? 1 : perSlab * slabs;
      });
      for (const Ref& input : step.inputs) readSoFar.push_back(input.buffer);
      tasks.push_back({runnerFor(std::move(step), std::move(repetitions)), std::move(operands)});
    }
    return tasks;
  }

  Stage compile(Step& step) {
    Stage stage;
    stage.blocks = blockCount(step);
    stage.summary = step.summary();
    stage.nodes = std::move(step.nodes);
    std::ranges::sort(stage.nodes);
    stage.nodes.erase(std::ranges::unique(stage.nodes).begin(), stage.nodes.end());
    for (const Step& part : partsOf(step)) {
      for (const Ref& z : part.outputs) {
        const bool leavesStep = uses_[z.buffer].last > std::ssize(plan_.stages_) ||
                                program_.is(z, Buffer::Kind::kOutput);
        if (leavesStep) stage.resultBytes += z.length() * sizeOf(z.dtype);
      }
    }
    if (stage.blocks > 1) {
      auto& blocked = std::get<BlockedStep>(step.action);
      placeLocals(blocked);
      stage.tasks = blockTasks(blocked, blocked.blockSlabs, stage.blocks);
      if (const int64_t rest = blocked.slabs % blocked.blockSlabs)
        stage.lastTasks = blockTasks(blocked, rest, stage.blocks);
      return stage;
    }
    for (Step& part : partsOf(step)) {
      std::vector<Operand> operands;
      operands.reserve(part.inputs.size() + part.outputs.size());
      part.forEachRef([&](const Ref& ref) { operands.push_back(operandOf(ref)); });
      const bool isCopy = isPlainCopy(part);
      stage.tasks.push_back({runnerFor(std::move(part), {}), std::move(operands), isCopy});
    }
    return stage;
  }

  const Backend& backend_;
  Program& program_;
  Plan& plan_;
  std::vector<Use> uses_;
  std::vector<int64_t> offsets_;
  Fingerprint fingerprint_;
  std::unordered_map<std::string, std::shared_ptr<const StepRunner>> runners_;
  int64_t packingBudget_;
  std::unordered_set<const std::byte*> packed_;
};

Plan::Plan(RunContext& context, Program program, std::vector<Layout> outputs)
    : charge_(context.limits.charge(std::ssize(program.steps) * kBytesPerStep)),
      outputs_(std::move(outputs)) {
  Compiler(context, program, *this).run();
}

void Plan::run(const RunContext& context, const Memory& memory, uint64_t seed) const {
  using Clock = std::chrono::steady_clock;
  const opnumRunOptions& options = context.options;
  const auto timeWhenIdle = [&] {
    if (const Device* device = context.backend.device()) device->synchronize();
    return Clock::now();
  };
  for (size_t index = 0; index < stages_.size(); ++index) {
    context.limits.checkCancelled();
    const Clock::time_point start =
        options.onStep != nullptr ? timeWhenIdle() : Clock::time_point();
    runStage(context.backend, stages_[index], memory, seed);
    if (options.onStep == nullptr) continue;
    opnumStepInfo info = describe(index);
    info.nanoseconds = (timeWhenIdle() - start) / std::chrono::nanoseconds(1);
    options.onStep(options.user, &info);
  }
}

void Plan::runStage(const Backend& backend, const Stage& stage, const Memory& memory,
                    uint64_t seed) const {
  const auto runBlock = [&](const Backend& device, int64_t block, int worker) {
    const auto baseOf = [&](const Operand& operand) {
      switch (operand.base) {
        case Base::kConstant:
          return operand.constant;
        case Base::kInput:
          return memory.inputs[operand.slot];
        case Base::kOutput:
          return memory.outputs[operand.slot];
        case Base::kShared:
          return memory.workspace;
        default:
          return memory.workspace + sharedBytes_ + (worker * workerBytes_);
      }
    };
    const bool isShort = block + 1 == stage.blocks && !stage.lastTasks.empty();
    std::array<std::byte*, kMaxFusedOperands> data;
    for (const Task& task : isShort ? stage.lastTasks : stage.tasks) {
      std::ranges::transform(task.operands, data.begin(), [&](const Operand& operand) {
        return baseOf(operand) + (operand.offset + (block * operand.blockStep));
      });
      if (!task.isCopy || data[0] != data[1]) task.runner->run(device, data.data(), seed);
    }
  };
  if (stage.blocks == 1) {
    runBlock(backend, 0, 0);
  } else {
    backend.forEachBlock(stage.blocks, memory.workers, runBlock);
  }
}

// One element-wise pass reads each element before it writes there, and so does a product with its
// addend. So from the stage that first writes the output on, only that step may read the input, and
// nothing else may write the output, unless that step copies the input for others to update.
bool Plan::canShare(size_t input, size_t output) const {
  const auto isInput = [&](const Operand& operand) {
    return operand.base == Base::kInput && static_cast<size_t>(operand.slot) == input;
  };
  const auto isOutput = [&](const Operand& operand) {
    return operand.base == Base::kOutput && static_cast<size_t>(operand.slot) == output;
  };
  const auto usesOutput = [&](const Task& task) {
    return std::ranges::any_of(task.operands, isOutput);
  };
  const Task* writer = nullptr;
  for (const Stage& stage : stages_) {
    if (writer == nullptr) {
      const auto found = std::ranges::find_if(stage.tasks, usesOutput);
      if (found == stage.tasks.end()) continue;
      writer = &*found;
    }
    for (const Task& task : stage.tasks) {
      if (&task == writer) continue;
      const bool isCopied = writer->isCopy && isInput(writer->operands[0]);
      if ((usesOutput(task) && !isCopied) || std::ranges::any_of(task.operands, isInput))
        return false;
    }
  }
  if (writer == nullptr) return false;
  const Step& step = writer->runner->step();
  for (size_t o = 0; o < step.outputs.size(); ++o) {
    const Operand& written = writer->operands[step.inputs.size() + o];
    if (!isOutput(written)) continue;
    const Ref& z = step.outputs[o];
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const Ref& x = step.inputs[i];
      if (isInput(writer->operands[i]) &&
          (x.strides != z.strides || writer->operands[i].offset != written.offset ||
           sizeOf(x.dtype) != sizeOf(z.dtype) ||
           writer->operands[i].blockStep != written.blockStep))
        return false;
    }
  }
  const auto* product = step.as<ContractionStep>();
  if (product == nullptr) return step.as<ElementwiseStep>() != nullptr;
  const bool isAddend = product->ending.hasAddend && isInput(writer->operands[2]);
  return std::ranges::count_if(writer->operands, isInput) == (isAddend ? 1 : 0) &&
         step.outputs[0].view().isRowMajor();
}

opnumStepInfo Plan::describe(size_t step) const {
  const Stage& stage = stages_[step];
  return {.summary = stage.summary.c_str(),
          .nodes = stage.nodes.data(),
          .nodeCount = static_cast<int32_t>(stage.nodes.size()),
          .blockCount = stage.blocks,
          .resultBytes = stage.resultBytes,
          .liveBytes = stage.liveBytes,
          .nanoseconds = 0};
}

}  // namespace opnum
