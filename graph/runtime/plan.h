// A program with its steps compiled and its memory laid out. It never changes, so any number of
// threads may run it, each with a workspace of its own.
#pragma once

#include "graph/runtime/run_context.h"
#include "ops/program/step_runner.h"

namespace opnum {

class Plan {
 public:
  // `outputs` are dense.
  Plan(RunContext& context, Program program, std::vector<Layout> outputs);

  struct Memory {
    std::span<std::byte* const> inputs;
    // They overlap neither each other nor any input, unless `canShare` allows it.
    std::span<std::byte* const> outputs;
    std::byte* workspace;
    int workers;
  };

  void run(const RunContext& context, const Memory& memory, uint64_t seed) const;

  [[nodiscard]] int64_t workspaceBytes(int workers) const {
    return plus(sharedBytes_, times(workers, workerBytes_));
  }
  [[nodiscard]] std::span<const Layout> outputs() const { return outputs_; }

  // Whether the two may start at the same address.
  [[nodiscard]] bool canShare(size_t input, size_t output) const;

  [[nodiscard]] size_t stepCount() const { return stages_.size(); }
  [[nodiscard]] opnumStepInfo describe(size_t step) const;

 private:
  enum class Base : uint8_t { kConstant, kInput, kOutput, kShared, kWorker };

  struct Operand {
    Base base;
    int32_t slot;
    int64_t offset;
    int64_t blockStep = 0;
    std::byte* constant = nullptr;
  };

  struct Task {
    std::shared_ptr<const StepRunner> runner;
    std::vector<Operand> operands;
    bool isCopy = false;  // then it is skipped if its input and output have one address
  };

  // One of the program's steps.
  struct Stage {
    std::vector<Task> tasks;
    std::vector<Task> lastTasks;  // for a last block that is shorter
    int64_t blocks = 1;
    std::string summary;
    std::vector<int32_t> nodes;
    int64_t resultBytes = 0;
    int64_t liveBytes = 0;
  };

  class Compiler;

  void runStage(const Backend& backend, const Stage& stage, const Memory& memory,
                uint64_t seed) const;

  Limits::Charge charge_;  // counts its steps against the memory limit of the run that made it
  std::vector<Stage> stages_;
  std::vector<Layout> outputs_;
  std::vector<Tensor> constants_;
  int64_t sharedBytes_ = 0;
  int64_t workerBytes_ = 0;
};

}  // namespace opnum
