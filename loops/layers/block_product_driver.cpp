// Products with weights that stay quantised in memory. A few rows widen them in registers. For
// more, some columns at a time are widened in the cache, and x's rows fill the lanes.

#include <algorithm>

#include "loops/cpu_backend.h"
#include "loops/elementwise/copy.h"
#include "loops/gemm/contraction_kernel.h"
#include "loops/layers/block_product_kernel.h"
#include "loops/layers/drivers.h"
#include "loops/layers/panel_product.h"
#include "loops/runtime/memory.h"
#include "loops/runtime/threads.h"

namespace opnum {
namespace {

class BlockProductRoutine final : public Routine {
 public:
  BlockProductRoutine(const BlockProduct& layer, const LayerTask& task)
      : kernel_(blockProductKernel(layer.bits)),
        ending_(task.ending),
        depth_(task.inputs[0].shape.back()),
        columns_(task.z.shape.back()),
        rows_(task.z.length / columns_),
        blocks_(task.inputs[1].shape[1]),
        blockBytes_(task.inputs[1].shape[2]) {}

  void run(const Backend& backend, std::byte* const* data) const override {
    const double work =
        static_cast<double>(depth_ * columns_) * static_cast<double>(rows_ + 4) / 100;
    const int threads = threadsFor(work, threadLimitOf(backend));
    const Job job{data,
                  {ending_, DType::FLOAT32, data + 4},
                  reinterpret_cast<float*>(data[4 + ending_.inputCount()])};
    rows_ <= kFewRows ? runDots(job, threads) : runPanels(job, threads);
  }

 private:
  static constexpr int64_t kFewRows = 4;
  static constexpr int64_t kUnitColumns = 48;
  static constexpr int64_t kRowsAtOnce = 256;
  static constexpr int64_t kSize = sizeof(float);

  struct Job {
    std::byte* const* data;
    BoundEnding ending;
    float* z;
  };

  [[nodiscard]] QuantisedColumns columnsOf(const Job& job, int64_t unit) const {
    const int64_t first = unit * kUnitColumns * blocks_;
    return {reinterpret_cast<const uint8_t*>(job.data[1]) + (first * blockBytes_),
            reinterpret_cast<const float*>(job.data[2]) + first,
            reinterpret_cast<const uint8_t*>(job.data[3]) + first,
            std::min(kUnitColumns, columns_ - (unit * kUnitColumns)),
            blocks_,
            depth_ / blocks_};
  }

  void end(const Job& job, int64_t row, int64_t unit, int64_t count) const {
    if (!ending_.isEmpty())
      floats_.end(reinterpret_cast<std::byte*>(job.z + (row * columns_)), nullptr,
                  unit * kUnitColumns, count, job.ending);
  }

  void runDots(const Job& job, int threads) const {
    parallelFor(divideUp(columns_, kUnitColumns), threads,
                [&](int64_t unit, int64_t endUnit, int /*worker*/) {
                  for (; unit < endUnit; ++unit) {
                    const QuantisedColumns columns = columnsOf(job, unit);
                    for (int64_t row = 0; row < rows_; ++row) {
                      kernel_.dots(job.z + (row * columns_) + (unit * kUnitColumns),
                                   reinterpret_cast<const float*>(job.data[0]) + (row * depth_),
                                   columns);
                      end(job, row, unit, columns.count);
                    }
                  }
                });
  }

  void runPanels(const Job& job, int threads) const {
    const int64_t width = product_.panelWidth;
    const int64_t rowStride = depth_ + (kCacheLine / kSize);
    const int64_t panelsBytes =
        roundUp(roundUp(std::min(rows_, kRowsAtOnce), width) * depth_ * kSize, kCacheLine);
    const int64_t workerBytes = workerStride(kUnitColumns * (rowStride + width) * kSize);
    const Scratch scratch(panelsBytes + (threads * workerBytes));
    auto* panels = reinterpret_cast<float*>(scratch.data());
    for (int64_t first = 0; first < rows_; first += kRowsAtOnce) {
      const int64_t rows = std::min(kRowsAtOnce, rows_ - first);
      parallelFor(divideUp(rows, width), threads,
                  [&](int64_t panel, int64_t endPanel, int /*worker*/) {
                    for (; panel < endPanel; ++panel)
                      packPanel(panels + (panel * width * depth_),
                                job.data[0] + ((first + (panel * width)) * depth_ * kSize),
                                std::min(width, rows - (panel * width)));
                  });
      parallelFor(divideUp(columns_, kUnitColumns), threads,
                  [&](int64_t unit, int64_t endUnit, int worker) {
                    auto* weights = reinterpret_cast<float*>(scratch.data() + panelsBytes +
                                                             (worker * workerBytes));
                    for (; unit < endUnit; ++unit) {
                      const QuantisedColumns columns = columnsOf(job, unit);
                      kernel_.widen(weights, rowStride, columns);
                      for (int64_t row = 0; row < rows; row += width) {
                        const int64_t count = std::min(width, rows - row);
                        const PanelProduct product{weights,
                                                   rowStride,
                                                   1,
                                                   panels + (row * depth_),
                                                   weights + (kUnitColumns * rowStride),
                                                   columns.count,
                                                   depth_,
                                                   roundUp(count, product_.lanes)};
                        product_.multiply(product);
                        deliver(job, product, first + row, count, unit);
                      }
                    }
                  });
    }
  }

  // Stale lanes could be subnormal, which is slow.
  void packPanel(float* to, std::byte* x, int64_t rows) const {
    const int64_t width = roundUp(rows, product_.lanes);
    if (rows < width) std::fill_n(to, width * depth_, 0);
    copy_({reinterpret_cast<std::byte*>(to), width * kSize, kSize}, {x, kSize, depth_ * kSize},
          depth_, rows);
  }

  void deliver(const Job& job, const PanelProduct& product, int64_t firstRow, int64_t rows,
               int64_t unit) const {
    auto* z = reinterpret_cast<std::byte*>(job.z + (firstRow * columns_) + (unit * kUnitColumns));
    copy_({z, columns_ * kSize, kSize},
          {reinterpret_cast<std::byte*>(product.z), kSize, product.width * kSize}, rows,
          product.rows);
    for (int64_t row = 0; row < rows; ++row) end(job, firstRow + row, unit, product.rows);
  }

  const PanelKernel product_ = panelKernel();
  const ContractionKernel floats_ = contractionKernel(DType::FLOAT32, kWidestPanel);
  const GridCopy copy_ = gridCopyFor(kSize);
  BlockProductKernel kernel_;
  ProductEnding ending_;
  int64_t depth_;
  int64_t columns_;
  int64_t rows_;
  int64_t blocks_;
  int64_t blockBytes_;
};

}  // namespace

std::unique_ptr<Routine> routineFor(const BlockProduct& layer, const LayerTask& task) {
  return std::make_unique<BlockProductRoutine>(layer, task);
}

}  // namespace opnum
