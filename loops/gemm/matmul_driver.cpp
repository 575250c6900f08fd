// Chooses among the ways to multiply matrices, and deals the work to threads.

#include "loops/gemm/matmul_driver.h"

#include <algorithm>

#include "loops/gemm/large_products.h"
#include "loops/gemm/vector_products.h"
#include "loops/runtime/memory.h"
#include "loops/runtime/threads.h"

namespace opnum {
namespace {

constexpr int64_t kShareGranule = 16;

Product productAt(const MatmulTask& task, int64_t index) {
  const PerOperand<std::byte*> data = task.batch.dataAt(index);
  return {data[0], data[1],   data[2],      task.zRowStep, task.x,
          task.y,  task.rows, task.columns, task.depth};
}

bool isVector(const Product& p) { return p.columns == 1 || p.rows == 1; }

// Whether it repays packing the operands.
bool isLarge(const Product& p) {
  const double work =
      static_cast<double>(p.rows) * static_cast<double>(p.columns) * static_cast<double>(p.depth);
  if (isVector(p)) return work > 1024;
  // With a tiny y, listing the rows would take longer than multiplying them.
  return work > 32 * 32 * 32 && p.depth * p.columns > 128 &&
         std::max({p.rows, p.columns, p.depth}) > 64;
}

int threadsOf(const MatmulTask& task, int limit) {
  // Thin products wait for memory as long as if they had 8 rows and columns.
  const auto atLeast8 = [](int64_t size) {
    return static_cast<double>(std::max<int64_t>(size, 8));
  };
  const auto depthBytes = static_cast<double>(task.depth * sizeOf(task.batch.dtypes[0]));
  const double each = 10 + (atLeast8(task.rows) * atLeast8(task.columns) * depthBytes / 160);
  return threadsFor(static_cast<double>(task.batch.length) * each, limit);
}

// Part `index` of `count`, cut across the longer side of z.
Product partOf(Product p, int64_t index, int64_t count, int64_t size) {
  const bool cutsRows = p.rows >= p.columns;
  int64_t& side = cutsRows ? p.rows : p.columns;
  const int64_t share = roundUp(divideUp(side, count), kShareGranule);
  const int64_t first = std::min(index * share, side);
  side = std::min(share, side - first);
  p.z += first * (cutsRows ? p.zRowStep : size);
  (cutsRows ? p.x : p.y) += first * (cutsRows ? p.xSteps.row : p.ySteps.column);
  return p;
}

VectorProduct asVectorProduct(const Product& p, int64_t size) {
  if (p.columns == 1) return {p.z, p.x, p.y, p.zRowStep, p.xSteps, p.ySteps.row, p.rows, p.depth};
  return {p.z,       p.y,    p.x, size, {p.ySteps.column, p.ySteps.row}, p.xSteps.column,
          p.columns, p.depth};
}

// False if no kernel suits its steps.
bool runVectorProducts(const MatmulTask& task, int threads) {
  const DType dtype = task.batch.dtypes[0];
  const int64_t size = sizeOf(dtype);
  const VectorProduct shape = asVectorProduct(productAt(task, 0), size);
  const VectorMultiplier multiplier(shape, dtype);
  if (!multiplier) return false;
  const int64_t share =
      roundUp(divideUp(shape.length, divideUp(threads, task.batch.length)), kShareGranule);
  const int64_t parts = divideUp(shape.length, share);
  const Scratch scratch(threads * multiplier.scratchBytes());
  parallelFor(task.batch.length * parts, threads, [&](int64_t first, int64_t end, int worker) {
    for (; first < end; ++first) {
      const VectorProduct whole = asVectorProduct(productAt(task, first / parts), size);
      multiplier.multiply(whole.part(first % parts * share, share),
                          scratch.data() + (worker * multiplier.scratchBytes()));
    }
  });
  return true;
}

void runInParts(const MatmulTask& task, int threads) {
  const IterationPlan& batch = task.batch;
  const DType dtype = batch.dtypes[0];
  const MatmulKernel kernel = matmulKernel(dtype, task.columns);
  const int64_t parts = divideUp(threads, batch.length);
  const Scratch scratch(threads * kMatmulScratchBytes);

  parallelFor(batch.length * parts, threads, [&](int64_t first, int64_t end, int worker) {
    const IterationPlan::Axis& inner = batch.axes[0];
    while (first < end) {
      const Product product =
          parts == 1 ? productAt(task, first)
                     : partOf(productAt(task, first / parts), first % parts, parts, sizeOf(dtype));
      const int64_t count =
          parts > 1 ? 1 : std::min(end - first, inner.size - (first % inner.size));
      first += count;
      if (product.rows == 0 || product.columns == 0) continue;
      kernel(product, count, inner.strides, scratch.data() + (worker * kMatmulScratchBytes));
    }
  });
}

}  // namespace

void runMatmul(const CpuBackend& backend, const MatmulTask& task) {
  const DType dtype = task.batch.dtypes[0];
  const Product first = productAt(task, 0);
  const int threads = threadsOf(task, backend.threadLimit());
  if (kindOf(dtype) < Kind::kFloat || !isLarge(first)) {
    runInParts(task, threads);
  } else if (isVector(first)) {
    if (!runVectorProducts(task, threads)) runInParts(task, threads);
  } else {
    runLargeProducts(backend, task);
  }
}

}  // namespace opnum
