// A kernel applies one functor or cast to contiguous elements of one type, and does nothing else.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "helpers/iteration_plan.h"
#include "ops/catalogue/catalogue.h"
#include "ops/catalogue/parameters.h"

namespace opnum {

inline constexpr int64_t kMaxGranule = 32;
inline constexpr int64_t kMaxGranuleBytes = kMaxGranule * sizeof(Complex128);

// An input is exactly the output, or apart from it.
struct KernelArguments {
  std::byte* output;
  std::array<const std::byte*, kMaxInputs> inputs;
  // -1 if the input moves along, and 0 if it is one granule that repeats.
  std::array<int64_t, kMaxInputs> positionMasks;
  const ParameterValues* parameters;
  // What a kernel that fetchesAhead brings in as it goes, one range for each of its operands.
  // Null stands for that operand's own next elements.
  PerOperand<const std::byte*> upcoming = {};
  bool isPartOfLarge = false;  // and so not in the L1 cache, however short
};

struct Kernel {
  // `count` is a multiple of the granule, so each functor is compiled once, without a tail.
  void (*function)(const KernelArguments& arguments, int64_t count) = nullptr;
  uint8_t granule = 1;  // a power of 2
  uint8_t inputCount = 0;
  DType inputType = DType::BOOL;
  DType outputType = DType::BOOL;
  int32_t picoseconds = 0;  // for one element, beyond moving it
  bool fetchesAhead = false;

  explicit operator bool() const { return function != nullptr; }

  // For any count.
  void run(const KernelArguments& arguments, int64_t count) const {
    const int64_t whole = count & -int64_t{granule};
    if (whole != 0) function(arguments, whole);
    if (whole != count) runTail(arguments, whole, count);
  }

  void run(std::byte* output, const std::byte* input, int64_t count) const {
    run({output, {input}, {-1}, nullptr}, count);
  }

 private:
  void runTail(const KernelArguments& arguments, int64_t first, int64_t count) const;
};

// Between equal dtypes, it copies.
Kernel castKernel(DType from, DType to);

// For an op of any element-wise family but transform_any.
Kernel functorKernel(const OpInfo& op, DType computeType);

// For operands and a result of bfloat16. Most ops have none.
Kernel bfloat16Kernel(const OpInfo& op);

// The parts of functorKernel, which are compiled apart.
Kernel unaryKernel(const OpInfo& op, DType computeType);
Kernel strictKernel(const OpInfo& op, DType computeType);
Kernel arithmeticKernel(const OpInfo& op, DType computeType);
Kernel logicKernel(const OpInfo& op, DType computeType);

}  // namespace opnum
