#pragma once

#include <memory>

#include "ops/program/limits.h"
#include "ops/program/program.h"

namespace opnum {

// One step, other than a blocked one, made ready to run at any addresses.
class StepRunner {
 public:
  // Of the program it reads only the constants. The last two are as in PlannedOperands.
  StepRunner(const Backend& backend, const Program& program, Step step,
             std::vector<Repetition> repetitions = {}, const Tensor* packable = nullptr);

  // `data` has the inputs, then the outputs.
  void run(const Backend& backend, std::byte* const* data, uint64_t seed) const;

  [[nodiscard]] const Step& step() const { return step_; }

 private:
  Step step_;
  std::vector<ArrayView> views_;  // into step_, whose vectors stay put when it moves
  std::unique_ptr<Routine> routine_;
};

// Runs a step whose inputs are constants, and makes constants of its outputs.
void foldStep(const Backend& backend, Limits& limits, Program& program, const Step& step);

}  // namespace opnum
