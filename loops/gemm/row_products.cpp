#include "loops/gemm/row_products.h"

#include "loops/cpu_backend.h"
#include "loops/elementwise/kernel.h"
#include "loops/gemm/contraction_kernel.h"
#include "loops/gemm/kept_addend.h"
#include "loops/gemm/vector_products.h"
#include "loops/runtime/memory.h"
#include "loops/runtime/threads.h"

namespace opnum {
namespace {

class RowProducts final : public Routine {
 public:
  RowProducts(const VectorProduct& prototype, ProductShape shape)
      : prototype_(prototype),
        multiplier_(widened(prototype, shape), shape.dtype),
        shape_(std::move(shape)),
        kernel_(contractionKernel(shape_.dtype, prototype.length)) {}

  void run(const Backend& backend, std::byte* const* data) const override {
    constexpr double kBytesPerNanosecond = 20;
    const double bytes = static_cast<double>(shape_.batches.length * prototype_.zStep) *
                         static_cast<double>(prototype_.length) *
                         static_cast<double>(prototype_.depth);
    const int threads = threadsFor(bytes / kBytesPerNanosecond, threadLimitOf(backend));
    const int64_t share =
        roundUp(divideUp(prototype_.length, divideUp(threads, shape_.batches.length)), 16);
    const int64_t parts = divideUp(prototype_.length, share);
    const KeptAddend kept(shape_, data, false);
    data = kept.operands();
    const BoundEnding ending(shape_.ending, shape_.dtype, data + 2);
    const int64_t workerBytes =
        multiplier_.scratchBytes() + (shape_.halves ? kWidenedRows * rowBytes() : 0);
    const Scratch scratch(threads * workerBytes);
    parallelFor(shape_.batches.length * parts, threads,
                [&](int64_t first, int64_t end, int worker) {
                  for (; first < end; ++first) {
                    const ProductAxis batch = shape_.batches.offsetsAt(first / parts);
                    VectorProduct product = prototype_;
                    product.vector = data[0] + batch.x;
                    product.matrix = data[1] + batch.y;
                    product.z = shape_.zIn(data) + batch.z;
                    const int64_t column = first % parts * share;
                    product = product.part(column, share);
                    multiply(product, scratch.data() + (worker * workerBytes));
                    if (shape_.ending.isEmpty()) continue;
                    kernel_.end(shape_.zIn(data) + batch.z, data[2] + batch.addend, column,
                                product.length, ending);
                  }
                });
  }

 private:
  static constexpr int64_t kWidenedRows = 4;

  // As the multiplier sees it, once halves are widened.
  static VectorProduct widened(VectorProduct product, const ProductShape& shape) {
    const int64_t size = sizeOf(shape.dtype);
    if (shape.halves) product.steps = {roundUp(product.depth * size, kCacheLine), size};
    return product;
  }

  [[nodiscard]] int64_t rowBytes() const { return widened(prototype_, shape_).steps.row; }

  void multiply(const VectorProduct& product, std::byte* scratch) const {
    if (!shape_.halves) return multiplier_.multiply(product, scratch);
    const Kernel widen = castKernel(*shape_.halves, shape_.dtype);
    std::byte* rows = scratch + multiplier_.scratchBytes();
    for (int64_t first = 0; first < product.length; first += kWidenedRows) {
      const VectorProduct part = product.part(first, kWidenedRows);
      for (int64_t i = 0; i < part.length; ++i)
        widen.run(rows + (i * rowBytes()), part.matrix + (i * part.steps.row), part.depth);
      VectorProduct wide = widened(part, shape_);
      wide.matrix = rows;
      multiplier_.multiply(wide, scratch);
    }
  }

  VectorProduct prototype_;
  VectorMultiplier multiplier_;
  ProductShape shape_;
  ContractionKernel kernel_;
};

}  // namespace

std::unique_ptr<Routine> compileRowProducts(const ProductShape& shape) {
  constexpr int64_t kShortestDot = 64;
  constexpr int64_t kFewestInDots = 8 << 10;
  constexpr int64_t kFewestInColumns = 256 << 10;  // a smaller y is quicker packed, in the cache
  if (shape.rows.length > 1 || shape.depth.only() == nullptr || shape.hasPanels) return nullptr;
  const int64_t size = sizeOf(shape.dtype);
  const VectorProduct prototype{nullptr,
                                nullptr,
                                nullptr,
                                size,
                                {shape.columns.y, shape.yDepthStep},
                                shape.depth.only()->x,
                                shape.columns.size,
                                shape.depth.length};
  const int64_t elements = prototype.length * prototype.depth;
  const bool suits =
      prototype.steps.row == size
          ? elements >= kFewestInColumns
          : prototype.depth >= kShortestDot && elements * shape.batches.length >= kFewestInDots;
  // Halves are widened a few contiguous rows at a time.
  const bool hasKernel = shape.halves
                             ? prototype.steps.column == size / 2 && prototype.vectorStep == size &&
                                   prototype.depth >= kShortestDot
                             : static_cast<bool>(VectorMultiplier(prototype, shape.dtype));
  if (!suits || !hasKernel) return nullptr;
  return std::make_unique<RowProducts>(prototype, shape);
}

}  // namespace opnum
