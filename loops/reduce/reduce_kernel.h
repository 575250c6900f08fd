// The kernels of one reduction. Each lane folds a column of its own, in order, so no result depends
// on the vector width. Accumulators are stored as one plane for each field.
#pragma once

#include "loops/elementwise/kernel.h"
#include "ops/backend/reduce_geometry.h"

namespace opnum {

static_assert(kFoldColumns == kMaxGranule, "a fold takes whole granules of columns");

// Merging and finishing round their counts up to this.
inline constexpr int64_t kAccumulatorGranule = 8;

struct Planes {
  std::byte* data;
  int64_t pitch;  // bytes from one field's plane to the next

  [[nodiscard]] Planes shifted(int64_t bytes) const { return {data + bytes, pitch}; }
};

// Columns are contiguous, and steps are in bytes.
struct FoldArguments {
  std::array<const std::byte*, 2> inputs;
  std::array<int64_t, 2> rowSteps;
  int rows;
  int64_t columns;
  const ParameterValues* parameters;
  int64_t lookAhead;        // bytes from each element to one that will be wanted soon
  bool readsMemoryInOrder;  // in place of that
  Planes begun = {};        // what a fold of the rows before these gave, if the kernel `resumes`
};

struct ReduceKernel {
  void (*fold)(const FoldArguments& arguments, Planes accumulators);
  void (*merge)(Planes into, Planes later, int64_t count, const ParameterValues& parameters);
  void (*finish)(std::byte* results, Planes accumulators, int64_t count, int64_t reducedLength,
                 const ParameterValues& parameters);
  int fieldCount;
  int picoseconds;
  DType blockType;  // of the accumulators that fold writes
  DType wideType;   // of those that merge and finish read
  DType resultType;
  bool hasPosition;
  bool onlyCompares;
  bool resumes;
};

ReduceKernel reduceKernel(const OpInfo& op, DType computeType);

}  // namespace opnum
