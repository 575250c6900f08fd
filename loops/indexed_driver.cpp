#include "loops/indexed_driver.h"

#include <algorithm>

#include "loops/transform_driver.h"

namespace opnum {

void runIndexed(const IndexedTask& task, int threadLimit) {
  const ArrayView& indexes = task.indexes;
  const ArrayView& indexed = task.indexed();
  const DType dtype = task.x.dtype;
  const int64_t count = task.count();
  const int64_t size = sizeOf(dtype);
  const auto offsetOf = [&](int64_t item) {
    int64_t offset = 0;
    for (int64_t axis = 0; axis < task.depth(); ++axis) {
      const int64_t index = reinterpret_cast<const int64_t*>(
          indexes.data)[(item * indexes.strides[0]) + (axis * indexes.strides[1])];
      const int64_t length = indexed.shape[axis];
      if (index < -length || index >= length) IndexedTask::refuse(index, length);
      offset += (index < 0 ? index + length : index) * indexed.strides[axis] * size;
    }
    return offset;
  };
  for (int64_t item = 0; item < count; ++item) offsetOf(item);
  if (task.listed().length == 0) return;

  const IterationPlan plan = task.slicePlan();
  const OpInfo& assign = findOp(Family::TRANSFORM_ANY, opnumTransformAnyAssign);
  std::array<PerOperand<int64_t>, 512> items;
  for (int64_t first = 0; first < count; first += std::ssize(items)) {
    const int64_t length = std::min<int64_t>(std::ssize(items), count - first);
    for (int64_t i = 0; i < length; ++i) {
      items[i] = {(first + i) * task.listed().strides[0] * size, offsetOf(first + i)};
      if (task.scatters) std::swap(items[i][0], items[i][1]);
    }
    runTransformEach(castKernel(dtype, task.z.dtype), {assign, dtype, {}, plan},
                     std::span(items).first(length), !task.scatters, threadLimit);
  }
}

}  // namespace opnum
