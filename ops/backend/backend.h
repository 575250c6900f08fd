// What a device must do. Tasks arrive checked: shapes fit, dtypes are accepted, and no output
// overlaps an input in a way that matters.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>

#include "helpers/error.h"
#include "helpers/function_ref.h"
#include "helpers/iteration_plan.h"
#include "opnum/random.h"
#include "ops/backend/routine.h"
#include "ops/catalogue/catalogue.h"
#include "ops/catalogue/parameters.h"

namespace opnum {

// The plan's leader is the output. Inputs convert to `computeType` as they are read, and results to
// the output's dtype as they are written.
struct ElementwiseTask {
  const OpInfo& op;
  DType computeType;
  const ParameterValues& parameters;
  const IterationPlan& plan;
  uint8_t literals = 0;  // bit i: input i is one element in the host's memory
};

// The operands of the plan are x, y (x again if there is none), z and a position. z has stride 0
// along the reduced axes and no others. The position is no array: its offset in bytes from
// `firstPosition` is the element's index among those reduced with it. The reduction is not empty.
struct ReductionTask {
  enum Operand : uint8_t { kX, kY, kZ, kPosition };

  const OpInfo& op;
  DType computeType;
  const ParameterValues& parameters;
  const IterationPlan& plan;
  const std::byte* firstPosition;
};

// The plan, led by z and followed by x, visits the first element of each line. z is x or apart
// from it.
struct LineTask {
  const OpInfo& op;
  DType computeType;
  const IterationPlan& plan;
  int64_t length;
  PerOperand<int64_t> steps;  // along a line, in bytes
  bool isExclusive;           // a running total leaves out the element at hand

  // Whether each line gets one lane, and not all of them. That sets the order of a softmax's sum.
  [[nodiscard]] bool runsSideBySide() const {
    constexpr int64_t kShortLine = 64;
    const IterationPlan::Axis& across = plan.axes[0];
    return across.size >= 8 &&
           (length < kShortLine || std::abs(across.strides[1]) <= std::abs(steps[1]));
  }
};

// The plan visits the first element of each line. Equal keys keep their order, and NaN goes last.
struct SortTask {
  enum class Mode : uint8_t {
    kValues,   // operand 0 gets the keys of operand 1, which it is or is apart from
    kIndexes,  // it gets their positions
    kByKey,    // it moves with the keys, and both are sorted in place
  };

  Mode mode;
  const IterationPlan& plan;
  int64_t length;
  PerOperand<int64_t> steps;
  bool isDescending;
};

// All arrays are contiguous, and have z's dtype. An input that is not given has length 0.
struct RandomTask {
  const OpInfo& op;
  DType computeType;
  const ParameterValues& parameters;
  opnumRandomState state;
  int64_t offset;
  ArrayView z;
  std::array<ArrayView, 2> inputs;  // an element for each of z's, unless they are a table
  bool hasTable;
};

// Steps are in bytes.
struct MatrixSteps {
  int64_t row;
  int64_t column;
};

// z = x y, all of one dtype that is neither bool nor a half. No size is 0. The plan, led by z,
// visits the first element of each matrix. z's columns are contiguous, and it overlaps nothing.
struct MatmulTask {
  const IterationPlan& batch;
  int64_t rows;
  int64_t columns;
  int64_t depth;
  MatrixSteps x;
  MatrixSteps y;
  int64_t zRowStep;
};

struct AlgorithmTask;
struct IndexedTask;
struct LayerTask;
class Device;

class Backend {
 public:
  // Null for the CPU.
  [[nodiscard]] const Device* device() const { return device_; }
  [[nodiscard]] const Backend& host() const { return host_ != nullptr ? *host_ : *this; }

  // Throws Error if there is not enough. The memory is aligned to 64 bytes.
  [[nodiscard]] virtual std::byte* allocate(int64_t bytes) const = 0;

  // What frees that memory, even after the backend has gone.
  using Release = void (*)(std::byte* memory) noexcept;
  [[nodiscard]] virtual Release releaser() const noexcept = 0;

  virtual void transform(const ElementwiseTask& task) const = 0;

  // The task once for each item, with its operands moved by that many bytes. Items run in order,
  // unless they are `independent`.
  virtual void transformEach(const ElementwiseTask& task,
                             std::span<const PerOperand<int64_t>> items,
                             bool independent) const = 0;

  virtual void moveSlices(const IndexedTask& task) const = 0;
  virtual void sort(const SortTask& task) const = 0;
  virtual void random(const RandomTask& task) const = 0;
  virtual void reduce(const ReductionTask& task) const = 0;
  virtual void alongAxis(const LineTask& task) const = 0;
  virtual void matmul(const MatmulTask& task) const = 0;
  [[nodiscard]] virtual bool multipliesHalves() const { return false; }
  // As matmul, with x and y of one half type, and z of float32. False if the layout does not suit.
  [[nodiscard]] virtual bool tryToMultiplyHalves(const MatmulTask& /*task*/) const { return false; }
  virtual void runAlgorithm(const AlgorithmTask& task) const = 0;

  [[nodiscard]] virtual std::unique_ptr<Routine> compile(const FusedTask& task) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Routine> compile(const ContractionTask& task) const = 0;

  // Only the CPU has these two.
  [[nodiscard]] virtual std::unique_ptr<Routine> compileLayer(const LayerTask& /*task*/) const {
    fail(OPNUM_INTERNAL_ERROR, "a device was given a whole layer");
  }
  // Of the panels in which its products read a float32 matrix.
  [[nodiscard]] virtual int64_t panelColumns() const { return 0; }

  // Backends with the same code can run each other's routines, and would compile the same ones. No
  // two contexts on a device have the same.
  [[nodiscard]] virtual int32_t routineCode() const = 0;

  // Calls work(backend, block, worker) for blocks [0, count), in any order and on up to `workers`
  // threads at once. The work uses the backend that it is given.
  using BlockWork = FunctionRef<const Backend&, int64_t, int>;
  virtual void forEachBlock(int64_t count, int workers, BlockWork work) const = 0;
  [[nodiscard]] virtual int workerLimit() const = 0;

 protected:
  constexpr Backend() = default;
  Backend(const Backend& host, const Device* device) : host_(&host), device_(device) {}
  ~Backend() = default;

 private:
  const Backend* host_ = nullptr;
  const Device* device_ = nullptr;
};

}  // namespace opnum
