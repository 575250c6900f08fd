#include "gpu/drivers/drivers.h"
#include "gpu/drivers/sort_kernel.h"
#include "gpu/drivers/transform_kernel.h"
#include "ops/catalogue/dispatch.h"

namespace opnum::gpu {
namespace {

using Mode = SortTask::Mode;

// Through a dense copy, since the operand is both read and written.
void permute(const GpuBackend& device, const SortTask& task, int operand, SortArguments arguments) {
  const DType dtype = task.plan.dtypes[operand];
  const int64_t count = task.plan.length * task.length;
  const Memory dense = device.scratch(count * sizeOf(dtype));
  IterationPlan back(2, task.length);
  back.length = count;
  back.data = {task.plan.data[operand], dense.get()};
  back.dtypes = {dtype, dtype};
  back.axes[0].strides = {task.steps[operand], sizeOf(dtype)};
  arguments.lines = {{dense.get(), dtype}, {back.data[0], dtype}, task.length,
                     sizeOf(dtype),        task.steps[operand],   {}};
  int64_t stride = task.length * sizeOf(dtype);
  for (const IterationPlan::Axis& axis : axesOf(task.plan)) {
    arguments.lines.starts.addAxis(axis.size, std::array{stride, axis.strides[operand]});
    back.axes[back.rank++] = {axis.size, {axis.strides[operand], stride}};
    stride *= axis.size;
  }
  device.launch(permuteKernel(dtype), Grid::covering(count), arguments);
  runCopy(device, back);
}

}  // namespace

void runSort(const GpuBackend& device, const SortTask& task) {
  const bool isStable = task.mode != Mode::kValues;
  if (isStable && task.length > UINT32_MAX)
    fail(OPNUM_UNSUPPORTED,
         "on a GPU, a sort with indexes or values takes lines of under 2^32 elements, not ",
         task.length);
  const DType keyType = task.plan.dtypes[1];
  const int64_t count = task.plan.length * task.length;
  const int64_t wordBytes = std::max<int64_t>(sizeOf(keyType), 4);
  const int64_t positionBytes = isStable ? count * sizeOf(DType::UINT32) : 0;
  const Memory words = device.scratch(count * wordBytes);
  const Memory sortedWords = device.scratch(count * wordBytes);
  const Memory positions = device.scratch(positionBytes);
  const Memory sortedPositions = device.scratch(positionBytes);

  SortArguments arguments{
      Lines::of(task), words.get(), isStable ? positions.get() : nullptr, Divisor(task.length), {}};
  selectByDType<kKeyWords>(wordTypeOf(keyType), [&]<class Bits>(Bits) {
    const KeyOrder<Bits> order(keyType, task.isDescending);
    static_assert(sizeof(order) <= sizeof(arguments.order));
    std::memcpy(arguments.order, &order, sizeof(order));
  });
  const SortKernels kernels = sortKernels(keyType);
  device.launch(kernels.encode, Grid::covering(count), arguments);
  device.sortWords({wordBytes, static_cast<int32_t>(8 * sizeOf(keyType)), task.plan.length,
                    task.length, words.get(), sortedWords.get(), arguments.positions,
                    sortedPositions.get()});
  arguments.words = sortedWords.get();
  arguments.positions = isStable ? sortedPositions.get() : nullptr;
  if (task.mode != Mode::kByKey)
    return device.launch(kernels.decode, Grid::covering(count), arguments,
                         {isStable ? task.plan.dtypes[0] : DType::INT64});
  for (const int operand : {0, 1}) permute(device, task, operand, arguments);
}

}  // namespace opnum::gpu
