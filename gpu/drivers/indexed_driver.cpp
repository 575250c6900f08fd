#include <vector>

#include "gpu/drivers/drivers.h"
#include "gpu/drivers/indexed_kernel.h"
#include "ops/backend/indexed_task.h"

namespace opnum::gpu {
namespace {

template <class T>
T download(const GpuBackend& device, const std::byte* address) {
  T value;
  device.download(reinterpret_cast<std::byte*>(&value), address, sizeof(T));
  return value;
}

// Rows that share a slice must take turns, which the host works out from the located items.
void combineSlices(const GpuBackend& device, const IndexedTask& task, const std::byte* located) {
  std::vector<PerOperand<int64_t>> items(task.count());
  device.download(reinterpret_cast<std::byte*>(items.data()), located,
                  task.count() * sizeof(items[0]));
  for (PerOperand<int64_t>& item : items) item = {item[0], item[0], item[1]};
  const OpInfo& op = *task.combiner;
  runTransformEach(device, {op, op.types.computeType(task.z.dtype), {}, task.slicePlan()}, items,
                   false);
}

}  // namespace

void runIndexed(const GpuBackend& device, const IndexedTask& task) {
  const int64_t count = task.count();
  if (count == 0) return;
  const ArrayView& indexed = task.indexed();
  const int64_t size = sizeOf(indexed.dtype);
  const bool isEmpty = task.listed().length == 0;
  const Memory items = device.scratch((count * sizeof(PerOperand<int64_t>)) + sizeof(uint64_t));
  IndexedArguments arguments{.indexes = task.indexes.data,
                             .items = items.get(),
                             .refusal = items.get() + (count * sizeof(PerOperand<int64_t>)),
                             .winners = nullptr,
                             .count = count,
                             .rowStep = task.indexes.strides[0] * sizeOf(DType::INT64),
                             .columnStep = task.indexes.strides[1] * sizeOf(DType::INT64),
                             .listedStep = task.listed().strides[0] * size,
                             .depth = static_cast<int32_t>(task.depth()),
                             .scatters = task.scatters,
                             .sizes = {},
                             .steps = {}};
  int64_t alignment = arguments.listedStep;
  for (int axis = 0; axis < arguments.depth; ++axis) {
    arguments.sizes[axis] = indexed.shape[axis];
    arguments.steps[axis] = indexed.strides[axis] * size;
    alignment |= arguments.steps[axis];
  }
  Memory winners;
  if (task.scatters && task.combiner == nullptr && !isEmpty) {
    const int64_t bytes = indexed.length / (task.listed().length / count) * sizeOf(DType::UINT64);
    winners = device.scratch(bytes);
    device.fill(arguments.winners = winners.get(), 0, bytes);
  }
  device.fill(arguments.refusal, 0xFF, sizeof(uint64_t));
  device.launch(locateSlicesKernel(), Grid::covering(count), arguments);

  // The one wait: a bad index must be refused before anything is written.
  if (const auto place = download<int64_t>(device, arguments.refusal); place >= 0) {
    const int64_t axis = place % arguments.depth;
    const int64_t offset =
        (place / arguments.depth * arguments.rowStep) + (axis * arguments.columnStep);
    IndexedTask::refuse(download<int64_t>(device, arguments.indexes + offset), indexed.shape[axis]);
  }
  if (isEmpty) return;
  if (task.combiner != nullptr) return combineSlices(device, task, items.get());
  if (task.scatters) device.launch(followWinnersKernel(), Grid::covering(count), arguments);
  runCopy(device, task.slicePlan(), {items.get(), count, alignment});
}

}  // namespace opnum::gpu
