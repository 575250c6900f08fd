// Kernels that turn an IndexedTask's indexes into the items of a copy.
#pragma once

#include "gpu/drivers/kernel.h"
#include "ops/backend/indexed_task.h"

namespace opnum::gpu {

// Steps are in bytes.
struct IndexedArguments {
  const std::byte* indexes;
  std::byte* items;    // a PerOperand<int64_t> for each row
  std::byte* refusal;  // a uint64, lowered to the row-major place of an index that is out of range
  std::byte* winners;  // null, or a uint64 for each slice, raised to each row that scatters to it
  int64_t count;
  int64_t rowStep;
  int64_t columnStep;
  int64_t listedStep;
  int32_t depth;
  bool scatters;
  int64_t sizes[kMaxRank];
  int64_t steps[kMaxRank];
};

Kernel<IndexedArguments> locateSlicesKernel();

// Makes each row that scatters copy its winner's slice, so that their order does not matter.
Kernel<IndexedArguments> followWinnersKernel();

}  // namespace opnum::gpu
