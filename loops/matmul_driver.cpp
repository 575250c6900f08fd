#include "loops/matmul_driver.h"

#include <algorithm>

#include "loops/cblas_matmul.h"
#include "loops/memory.h"
#include "loops/threads.h"

namespace opnum {
namespace {

// OpenBLAS keeps a fixed number of buffers, one for each thread inside it.
constexpr int kMostCblasThreads = 64;

// BLAS packs both operands and takes a lock, which only a large enough product repays.
bool prefersCblas(const Product& p, DType dtype) {
  const double work =
      static_cast<double>(p.rows) * static_cast<double>(p.columns) * static_cast<double>(p.depth);
  const bool isVector = p.columns == 1 || p.rows == 1;
  return work > (isVector ? 1024 : 96 * 96 * 96) && suitsCblas(p, dtype);
}

// Part `index` of `count`, cut across the longer side of z.
Product partOf(Product p, int64_t index, int64_t count, int64_t size) {
  const bool cutsRows = p.rows >= p.columns;
  int64_t& side = cutsRows ? p.rows : p.columns;
  const int64_t share = roundUp(divideUp(side, count), 16);
  const int64_t first = std::min(index * share, side);
  side = std::min(share, side - first);
  p.z += first * (cutsRows ? p.zRowStep : size);
  (cutsRows ? p.x : p.y) += first * (cutsRows ? p.xSteps.row : p.ySteps.column);
  return p;
}

}  // namespace

void runMatmul(const MatmulTask& task, int threadLimit) {
  const IterationPlan& batch = task.batch;
  const DType dtype = batch.dtypes[0];
  const auto productAt = [&](int64_t index) {
    const PerOperand<std::byte*> data = batch.dataAt(index);
    return Product{data[0], data[1],   data[2],      task.zRowStep, task.x,
                   task.y,  task.rows, task.columns, task.depth};
  };
  const bool usesCblas = prefersCblas(productAt(0), dtype);
  const MatmulKernel kernel = matmulKernel(dtype);

  // Thin products wait for memory as long as if they had 8 rows and columns.
  const auto atLeast8 = [](int64_t size) {
    return static_cast<double>(std::max<int64_t>(size, 8));
  };
  const double nanoseconds = static_cast<double>(batch.length) *
                             (10 + (atLeast8(task.rows) * atLeast8(task.columns) *
                                    static_cast<double>(task.depth * sizeOf(dtype)) / 160));
  const int threads =
      std::min(threadsFor(nanoseconds, threadLimit), usesCblas ? kMostCblasThreads : INT32_MAX);
  const int64_t parts = divideUp(threads, batch.length);
  const Scratch scratch(usesCblas ? 0 : threads * kMatmulScratchBytes);

  parallelFor(batch.length * parts, threads, [&](int64_t first, int64_t end, int worker) {
    const IterationPlan::Axis& inner = batch.axes[0];
    while (first < end) {
      const Product product =
          parts == 1 ? productAt(first)
                     : partOf(productAt(first / parts), first % parts, parts, sizeOf(dtype));
      const int64_t count =
          usesCblas || parts > 1 ? 1 : std::min(end - first, inner.size - (first % inner.size));
      first += count;
      if (product.rows == 0 || product.columns == 0) continue;
      if (usesCblas) {
        multiplyWithCblas(product, dtype);
      } else {
        kernel(product, count, inner.strides, scratch.data() + (worker * kMatmulScratchBytes));
      }
    }
  });
}

}  // namespace opnum
