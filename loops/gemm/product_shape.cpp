#include "loops/gemm/product_shape.h"

namespace opnum {

ProductShape::ProductShape(const ContractionTask& task) : dtype(task.z.dtype), ending(task.ending) {
  const int64_t size = sizeOf(dtype);
  const int outerRank = task.z.rank() - 1;
  const int64_t ySize = sizeOf(task.y.dtype);
  if (ySize != size) halves = task.y.dtype;
  hasPanels = task.hasPanels();
  yDepthStep = task.y.strides[task.y.rank() - 2] * ySize;
  columns = {task.z.shape.back(), 0, task.y.strides.back() * ySize, size};
  for (int axis = outerRank - 1; axis >= 0; --axis) {
    const ProductAxis outer{task.z.shape[axis], task.x.strides[axis] * size,
                            task.y.strides[axis] * ySize, task.z.strides[axis] * size,
                            ending.hasAddend ? task.addend.strides[axis] * size : 0};
    (outer.y == 0 ? rows : batches).addOuter(outer);
  }
  for (int axis = task.x.rank() - 1; axis >= outerRank; --axis)
    depth.addOuter({task.x.shape[axis], task.x.strides[axis] * size, 0, 0});
}

ProductShape ProductShape::transposed() const {
  ProductShape other;
  other.dtype = dtype;
  other.batches = batches;
  other.rows.addOuter({columns.size, columns.y, 0, columns.z});
  other.depth.addOuter({depth.length, yDepthStep, 0, 0});
  other.yDepthStep = depth.only()->x;
  other.columns = {rows.length, 0, rows.only()->x, rows.only()->z, rows.only()->addend};
  other.ending = ending;
  other.isTransposed = true;
  return other;
}

}  // namespace opnum
