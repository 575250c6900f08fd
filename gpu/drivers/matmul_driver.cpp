#include "gpu/drivers/drivers.h"
#include "gpu/drivers/matmul_kernel.h"

namespace opnum::gpu {
namespace {

using Axis = Product::Axis;

// Appends an axis further out, or lengthens the last if the new one continues it.
void addMerging(std::vector<Axis>& axes, const Axis& axis) {
  if (axis.size == 1) return;
  const auto continues = [&](int64_t outer, int64_t inner) {
    return outer == inner * axes.back().size;
  };
  if (!axes.empty() && std::ranges::equal(axis.strides, axes.back().strides, continues)) {
    axes.back().size *= axis.size;
  } else {
    axes.push_back(axis);
  }
}

class Contraction final : public Routine {
 public:
  explicit Contraction(const ContractionTask& task) {
    const int64_t size = sizeOf(task.z.dtype);
    const int outerRank = task.z.rank() - 1;
    product_ = {task.z.dtype,
                {},
                {},
                task.z.shape.back(),
                task.y.strides[outerRank] * size,
                task.y.strides.back() * size};
    for (int axis = outerRank - 1; axis >= 0; --axis)
      addMerging(product_.outer, {task.z.shape[axis],
                                  {task.z.strides[axis] * size, task.x.strides[axis] * size,
                                   task.y.strides[axis] * size}});
    for (int axis = task.x.rank() - 1; axis >= outerRank; --axis)
      addMerging(product_.depth, {task.x.shape[axis], {0, task.x.strides[axis] * size}});
    if (product_.depth.empty()) product_.depth = {{1, {}}};
  }

  void run(const Backend& backend, std::byte* const* data) const override {
    multiply(GpuBackend::of(backend), product_, {data[2], data[0], data[1]});
  }

 private:
  Product product_;
};

}  // namespace

Product productOf(const MatmulTask& task) {
  Product product{task.batch.dtypes[1], {},         {{task.depth, {0, task.x.column}}},
                  task.columns,         task.y.row, task.y.column};
  addMerging(product.outer, {task.rows, {task.zRowStep, task.x.row}});
  for (const Axis& axis : axesOf(task.batch)) addMerging(product.outer, axis);
  return product;
}

void multiply(const GpuBackend& device, const Product& product,
              const PerOperand<std::byte*>& data) {
  if (device.tryToMultiply(product, data)) return;
  ProductArguments arguments{
      data[0], data[1], data[2], product.columns, product.yDepthStep, product.yColumnStep, {}, {},
      {},      {},      {}};
  for (const Axis& axis : product.outer) {
    if (axis.strides[2] == 0) {
      arguments.rows.addAxis(axis.size, axis.strides);
    } else {
      arguments.batch.addAxis(axis.size, axis.strides);
    }
  }
  for (const Axis& axis : product.depth)
    arguments.depth.addAxis(axis.size, std::span(axis.strides).subspan(1));
  const auto rows = static_cast<int64_t>(arguments.rows.length());
  // A tile that is mostly empty costs more than it saves.
  const int64_t filled =
      std::min<int64_t>(rows, kProductTile) * std::min<int64_t>(product.columns, kProductTile);
  const bool isTiled = filled >= kProductTile * kProductTile / 8;
  const int64_t side = isTiled ? kProductTile : 1;
  arguments.rowPieces = Divisor(divideUp(rows, side));
  arguments.columnPieces = Divisor(divideUp(product.columns, side));
  const uint64_t pieces =
      arguments.batch.length() * arguments.rowPieces.value() * arguments.columnPieces.value();
  const ProductKernel kernel = productKernel(product.dtype);
  device.launch(isTiled ? kernel.tiled : kernel.plain,
                isTiled ? Grid{static_cast<int64_t>(pieces)} : Grid::covering(pieces), arguments);
}

std::unique_ptr<Routine> compileContraction(const ContractionTask& task) {
  return std::make_unique<Contraction>(task);
}

}  // namespace opnum::gpu
