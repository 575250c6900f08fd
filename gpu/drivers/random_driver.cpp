#include "gpu/drivers/drivers.h"
#include "gpu/drivers/random_kernel.h"
#include "ops/backend/rescaling.h"

namespace opnum::gpu {
namespace {

// The weights and then the choices, in the kernel's type. Choice takes running sums of its weights.
Memory prepareTables(const GpuBackend& device, const RandomTask& task, DType type,
                     RandomArguments& arguments) {
  const bool hasChoices = task.inputs[1].length > 0;
  const int64_t length = arguments.tableLength = task.inputs[0].length;
  const int64_t bytes = length * sizeOf(type);
  Memory tables = device.scratch(2 * bytes);
  arguments.tables[0] = tables.get();
  arguments.tables[1] = tables.get() + bytes;
  const auto widen = [&](std::byte* to, const ArrayView& from) {
    runCopy(device, {to, type}, sizeOf(type), {from.data, from.dtype}, sizeOf(from.dtype), length);
  };
  if (length > 0) widen(tables.get(), task.inputs[hasChoices ? 1 : 0]);
  if (hasChoices) {
    widen(tables.get() + bytes, task.inputs[0]);
    sumInOrder(device, {tables.get(), type}, 1, length, false);
  }
  return tables;
}

}  // namespace

void runRandom(const GpuBackend& device, const RandomTask& task) {
  const RandomKernel kernel = randomKernel(task.op, task.computeType);
  ParameterValues parameters = task.parameters;
  RandomArguments arguments{};
  arguments.rescales = Rescaling::isNeededBy(task);
  if (arguments.rescales) {
    const Rescaling rescaling(task);
    parameters.values = {rescaling.shift, rescaling.scale};
  }
  arguments.z = {task.z.data, task.z.dtype};
  arguments.elementBytes = sizeOf(task.z.dtype);
  arguments.length = task.z.length;
  arguments.offset = task.offset;
  arguments.state = task.state;
  arguments.stream = philoxStreamOf(task.state);
  arguments.parameters = KernelParameters::of(parameters.castTo(kernel.type));
  const Memory tables =
      task.hasTable ? prepareTables(device, task, kernel.type, arguments) : Memory();
  for (int i = 0; i < 2 && !task.hasTable && task.inputs[i].length > 0; ++i)
    arguments.inputs[i] = task.inputs[i].data;
  const int64_t threads =
      divideUp((task.offset % kernel.threadElements) + task.z.length, kernel.threadElements);
  device.launch(kernel.function, Grid::covering(threads), arguments, {task.z.dtype});
}

}  // namespace opnum::gpu
