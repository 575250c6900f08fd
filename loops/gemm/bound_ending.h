#pragma once

#include "helpers/value.h"
#include "ops/backend/routine.h"

namespace opnum {

// A product's ending, with the numbers and addresses of one run.
struct BoundEnding {
  using Op = ProductEnding::Op;

  struct Stage {
    Op op;  // never a subtraction, which adds the negated operand
    bool hasArray;
    double number;
    uintptr_t rowMask;
    uintptr_t offset;

    // The array's row that goes with that one of z.
    [[nodiscard]] const std::byte* rowFor(const void* zRow) const {
      return reinterpret_cast<const std::byte*>((reinterpret_cast<uintptr_t>(zRow) & rowMask) +
                                                offset);
    }
  };

  // `inputs` are the ending's own, and z follows them.
  BoundEnding(const ProductEnding& ending, DType dtype, std::byte* const* inputs)
      : alpha(ending.alpha),
        beta(ending.beta),
        hasAddend(ending.hasAddend),
        stageCount(ending.stageCount) {
    using enum ProductEnding::Operand;
    const auto z = reinterpret_cast<uintptr_t>(inputs[ending.inputCount()]);
    if (hasAddend) ++inputs;
    for (int i = 0; i < stageCount; ++i) {
      const auto [op, operand] = ending.stages[i];
      const std::byte* data = operand != kNone ? *inputs++ : nullptr;
      const auto address = reinterpret_cast<uintptr_t>(data);
      const double number = operand == kScalar ? Value(data, dtype).as<double>() : 1;
      quantises |= ending.stages[i].quantises();
      stages[i] = {op == Op::kSubtract ? Op::kAdd : op, operand == kColumns || operand == kWhole,
                   op == Op::kSubtract ? -number : number, operand == kWhole ? ~uintptr_t{0} : 0,
                   operand == kWhole ? address - z : address};
    }
  }

  double alpha;
  double beta;
  bool hasAddend;
  bool quantises = false;
  int stageCount;
  std::array<Stage, ProductEnding::kMostStages> stages;
};

}  // namespace opnum
