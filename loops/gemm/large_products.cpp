#include "loops/gemm/large_products.h"

#include "helpers/elements.h"
#include "loops/gemm/contraction_driver.h"
#include "ops/backend/tensor.h"

namespace opnum {
namespace {

// Each a + bi becomes the block [[a, b], [-b, a]]. A complex product is then a real one, with the
// parts of x and z side by side, and takes no more multiplications.
template <class T>
void expandComplex(const MatmulTask& task, const std::byte* y, std::byte* to) {
  auto* row = reinterpret_cast<ComplexOf<T>*>(to);
  for (int64_t k = 0; k < task.depth; ++k, row += 2 * task.columns) {
    for (int64_t i = 0; i < task.columns; ++i) {
      row[i] = *reinterpret_cast<const ComplexOf<T>*>(y + (k * task.y.row) + (i * task.y.column));
      row[task.columns + i] = {-row[i].im, row[i].re};
    }
  }
}

void multiplyComplex(const CpuBackend& backend, const MatmulTask& task) {
  ProductShape shape;
  shape.dtype = partTypeOf(task.batch.dtypes[0]);
  const int64_t size = sizeOf(shape.dtype);
  shape.rows.addOuter({task.rows, task.x.row, 0, task.zRowStep});
  shape.depth.addOuter({2, size, 0, 0});
  shape.depth.addOuter({task.depth, task.x.column, 0, 0});
  shape.columns = {2 * task.columns, 0, size, size};
  shape.yDepthStep = shape.columns.size * size;
  const Tensor realY(backend,
                     Layout(shape.dtype, std::array{shape.depth.length, shape.columns.size}));
  const std::unique_ptr<Routine> routine = compileContraction(std::move(shape));
  for (int64_t index = 0; index < task.batch.length; ++index) {
    const PerOperand<std::byte*> data = task.batch.dataAt(index);
    (size == sizeof(float) ? expandComplex<float> : expandComplex<double>)(task, data[2],
                                                                           realY.data());
    routine->run(backend, std::array{data[1], realY.data(), data[0]}.data());
  }
}

}  // namespace

void runLargeProducts(const CpuBackend& backend, const MatmulTask& task) {
  const IterationPlan& batch = task.batch;
  if (kindOf(batch.dtypes[0]) == Kind::kComplex) return multiplyComplex(backend, task);
  ProductShape shape;
  shape.dtype = batch.dtypes[0];
  shape.rows.addOuter({task.rows, task.x.row, 0, task.zRowStep});
  for (const auto& [size, steps] : std::span(batch.axes).first(batch.rank))
    (steps[2] == 0 ? shape.rows : shape.batches).addOuter({size, steps[1], steps[2], steps[0]});
  shape.depth.addOuter({task.depth, task.x.column, 0, 0});
  shape.yDepthStep = task.y.row;
  shape.columns = {task.columns, 0, task.y.column, sizeOf(shape.dtype)};
  compileContraction(std::move(shape))
      ->run(backend, std::array{batch.data[1], batch.data[2], batch.data[0]}.data());
}

}  // namespace opnum
