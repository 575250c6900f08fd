// Work that a backend compiles once for known layouts, to run many times at other addresses.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "helpers/iteration_plan.h"
#include "ops/catalogue/catalogue.h"
#include "ops/catalogue/parameters.h"

namespace opnum {

class Backend;
class Tensor;

inline constexpr int kMaxFusedInstructions = 64;
inline constexpr int kMaxFusedOperands = 32;
inline constexpr int64_t kRunLanes = 32;
inline constexpr int64_t kRunLength = 1024;

// Element-wise ops in a row. Values are numbered: the inputs, and then each instruction's result.
// An instruction converts as an ElementwiseTask does, so fusing changes no bit.
struct FusedCode {
  struct Instruction {
    const OpInfo* op;
    DType computeType;
    DType resultType;
    std::array<int32_t, kMaxInputs> operands;
    ParameterValues parameters;
  };

  std::vector<Instruction> instructions;
  std::vector<int32_t> results;  // the value that each output gets

  // If it is not 0, the first output is shorter than the others. For each run of kRunLength values
  // along the last axis it gets kRunLanes sums, each of every kRunLanes-th value, times this.
  double runScale = 0;
};

// How an operand comes round when a task is one block of larger work.
struct Repetition {
  int64_t count = 1;      // of such pieces, one after the other
  int64_t step = 0;       // in bytes
  bool isCached = false;  // earlier tasks of the block have read this piece, and no later one will
};

// Views without data, all of one shape that is not empty. At run time an input may be the very
// same array as an output, and is otherwise apart from them all.
struct FusedTask {
  const FusedCode& code;
  std::span<const ArrayView> inputs;
  std::span<const ArrayView> outputs;
  std::span<const std::byte* const> constants;  // each input's data if that never changes, or null
  std::span<const Repetition> repetitions;      // of each operand
};

// What becomes of each sum of a product before it is stored: alpha * sum + beta * addend, and then
// each stage in turn. Each operation is rounded, so the bits are those of separate ops.
struct ProductEnding {
  static constexpr int kMostStages = 12;

  // Relu and maximum differ for a zero of the other sign. A cast to a byte leaves a float32.
  // clang-format off
  enum class Op : uint8_t {
    kAdd, kSubtract, kMultiply, kRelu, kMaximum, kMinimum, kHardSwish,
    kDivide, kRound, kCastToUint8, kCastToInt8
  };
  // clang-format on

  // One element, one for each of z's columns, or an array with z's strides and apart from it.
  enum class Operand : uint8_t { kNone, kScalar, kColumns, kWhole };

  struct Stage {
    Op op;
    Operand operand;

    // Only some layers have such stages: see Layer::canQuantise.
    [[nodiscard]] bool quantises() const {
      return op >= Op::kDivide || (op <= Op::kSubtract && operand == Operand::kScalar);
    }
  };

  double alpha = 1;
  bool hasAddend = false;
  double beta = 1;
  std::array<Stage, kMostStages> stages = {};
  int stageCount = 0;

  [[nodiscard]] bool isEmpty() const { return alpha == 1 && !hasAddend && stageCount == 0; }
  [[nodiscard]] std::span<const Stage> usedStages() const {
    return std::span(stages).first(stageCount);
  }

  // They are the last inputs of its step: the addend, and then those of the stages.
  [[nodiscard]] int inputCount() const {
    int count = hasAddend ? 1 : 0;
    for (const Stage& stage : usedStages()) count += stage.operand != Operand::kNone ? 1 : 0;
    return count;
  }
};

// z[outer..., n] is the sum of x[outer..., depth...] y[outer..., k, n], where k counts the depth
// axes row-major. With overlapping windows for x, that is a convolution. All are float32 or all
// float64, none is empty, and z's last axis is contiguous.
//
// On the CPU, a float32 product may have a y of halves, or y as its panels[outer..., p, k,
// columns], each of which is row-major and as wide as the backend's panelColumns().
struct ContractionTask {
  ArrayView x;
  ArrayView y;
  ArrayView z;
  int depthRank;
  const Tensor* constantY;  // if not null, it owns y's data, which never changes
  ProductEnding ending;     // only for the CPU
  // If the ending has one, it is the third input: of z's shape, and contiguous along the last axis.
  // A bias repeats along the others. It is apart from z, or is z itself if that is row-major.
  ArrayView addend;

  [[nodiscard]] bool hasPanels() const { return y.rank() == z.rank() + 2; }
};

class Routine {
 public:
  virtual ~Routine() = default;

  // `data` has the inputs, then the outputs. The backend is of the kind that compiled it.
  virtual void run(const Backend& backend, std::byte* const* data) const = 0;
};

}  // namespace opnum
