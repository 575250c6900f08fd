#include "loops/gemm/row_products.h"

#include "loops/cpu_backend.h"
#include "loops/gemm/contraction_kernel.h"
#include "loops/gemm/kept_addend.h"
#include "loops/gemm/vector_products.h"
#include "loops/runtime/memory.h"
#include "loops/runtime/threads.h"

namespace opnum {
namespace {

class RowProducts final : public Routine {
 public:
  RowProducts(const VectorProduct& like, ProductShape shape)
      : like_(like),
        multiplier_(like, shape.dtype),
        shape_(std::move(shape)),
        kernel_(contractionKernel(shape_.dtype, like.length)) {}

  void run(const Backend& backend, std::byte* const* data) const override {
    constexpr double kBytesPerNanosecond = 20;
    const double bytes = static_cast<double>(shape_.batches.length * like_.zStep) *
                         static_cast<double>(like_.length) * static_cast<double>(like_.depth);
    const int threads = threadsFor(bytes / kBytesPerNanosecond,
                                   static_cast<const CpuBackend&>(backend).threadLimit());
    const int64_t share =
        roundUp(divideUp(like_.length, divideUp(threads, shape_.batches.length)), 16);
    const int64_t parts = divideUp(like_.length, share);
    const KeptAddend kept(shape_, data, false);
    data = kept.operands();
    const Scratch scratch(threads * multiplier_.scratchBytes());
    parallelFor(
        shape_.batches.length * parts, threads, [&](int64_t first, int64_t end, int worker) {
          for (; first < end; ++first) {
            const ProductAxis batch = shape_.batches.offsetsAt(first / parts);
            VectorProduct product = like_;
            product.vector = data[0] + batch.x;
            product.matrix = data[1] + batch.y;
            product.z = shape_.zIn(data) + batch.z;
            const int64_t column = first % parts * share;
            product = product.part(column, share);
            multiplier_.multiply(product, scratch.data() + (worker * multiplier_.scratchBytes()));
            if (shape_.ending.isEmpty()) continue;
            kernel_.end(product.z, data[2] + batch.addend + (column * product.zStep),
                        product.length, shape_.ending);
          }
        });
  }

 private:
  VectorProduct like_;
  VectorMultiplier multiplier_;
  ProductShape shape_;
  ContractionKernel kernel_;
};

}  // namespace

std::unique_ptr<Routine> compileRowProducts(const ProductShape& shape) {
  constexpr int64_t kShortestDot = 64;
  constexpr int64_t kFewestInDots = 8 << 10;
  constexpr int64_t kFewestInColumns = 256 << 10;  // a smaller y is quicker packed, in the cache
  if (shape.rows.length > 1 || shape.depth.only() == nullptr) return nullptr;
  const int64_t size = sizeOf(shape.dtype);
  const VectorProduct like{nullptr,
                           nullptr,
                           nullptr,
                           size,
                           {shape.columns.y, shape.yDepthStep},
                           shape.depth.only()->x,
                           shape.columns.size,
                           shape.depth.length};
  const int64_t elements = like.length * like.depth;
  const bool suits = like.steps.row == size ? elements >= kFewestInColumns
                                            : like.depth >= kShortestDot &&
                                                  elements * shape.batches.length >= kFewestInDots;
  if (!suits || !VectorMultiplier(like, shape.dtype)) return nullptr;
  return std::make_unique<RowProducts>(like, shape);
}

}  // namespace opnum
