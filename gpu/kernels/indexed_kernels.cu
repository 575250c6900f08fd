#include "gpu/drivers/indexed_kernel.h"
#include "gpu/kernels/access.cuh"

namespace opnum::gpu {
namespace {

using Item = Offsets<kMaxOperands>;
using Counter = unsigned long long;

// No copy has this operand, so its shift can carry the slice's number to the second kernel.
constexpr int kSpare = kMaxOperands - 1;

OPNUM_KERNEL(kBlockThreads) locateSlices(OPNUM_ARGUMENTS(IndexedArguments)) {
  const auto row = static_cast<int64_t>(threadNumber());
  if (row >= arguments.count) return;
  int64_t offset = 0;
  int64_t slice = 0;
  for (int axis = 0; axis < arguments.depth; ++axis) {
    const int64_t index = *global<int64_t>(arguments.indexes + (row * arguments.rowStep) +
                                           (axis * arguments.columnStep));
    const int64_t size = arguments.sizes[axis];
    if (index < -size || index >= size) {
      atomicMin(global<Counter>(arguments.refusal),
                (static_cast<Counter>(row) * arguments.depth) + axis);
      return;
    }
    const int64_t place = index < 0 ? index + size : index;
    offset += place * arguments.steps[axis];
    if (arguments.winners != nullptr) slice = (slice * size) + place;
  }
  if (arguments.winners != nullptr)
    atomicMax(global<Counter>(arguments.winners + (slice * sizeof(Counter))),
              static_cast<Counter>(row));
  const int64_t listed = row * arguments.listedStep;
  *global<Item>(arguments.items + (row * sizeof(Item))) = {
      {arguments.scatters ? offset : listed, arguments.scatters ? listed : offset, 0, slice}};
}

OPNUM_KERNEL(kBlockThreads) followWinners(OPNUM_ARGUMENTS(IndexedArguments)) {
  const auto row = static_cast<int64_t>(threadNumber());
  if (row >= arguments.count) return;
  Item& item = *global<Item>(arguments.items + (row * sizeof(Item)));
  item.of[1] = *global<int64_t>(arguments.winners + (item.of[kSpare] * sizeof(Counter))) *
               arguments.listedStep;
  item.of[kSpare] = 0;
}

}  // namespace

Kernel<IndexedArguments> locateSlicesKernel() { return locateSlices; }
Kernel<IndexedArguments> followWinnersKernel() { return followWinners; }

}  // namespace opnum::gpu
