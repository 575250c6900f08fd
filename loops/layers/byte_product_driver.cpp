// Products of uint8 and int8, in units of some rows by some panels.

#include <numeric>

#include "helpers/rounding.h"
#include "loops/cpu_backend.h"
#include "loops/layers/byte_product_kernel.h"
#include "loops/layers/drivers.h"
#include "loops/layers/rows.h"
#include "loops/runtime/threads.h"

namespace opnum {
namespace {

class ByteProductRoutine final : public Routine {
 public:
  ByteProductRoutine(const ByteProduct& layer, const LayerTask& task)
      : hasZeroPoints_(layer.hasZeroPoints),
        zType_(task.z.dtype),
        ending_(task.ending),
        rows_(rowsOf(task.inputs[0], task.z)),
        runs_(task.inputs[0].shape[task.z.rank() - 1]),
        runStep_(task.inputs[0].strides[task.z.rank() - 1]),
        depth_(runs_ * task.inputs[0].shape.back()),
        columns_(task.z.shape.back()),
        panels_(divideUp(columns_, kWidestPanel)) {}

  void run(const Backend& backend, std::byte* const* data) const override {
    const double products = static_cast<double>(std::max<int64_t>(rows_.length, 8) * panels_) *
                            static_cast<double>(depth_ + 32) * kWidestPanel;
    const int threads = threadsFor(products / 300, threadLimitOf(backend));
    const BoundEnding ending(ending_, DType::FLOAT32, data + firstOfEnding());
    const int64_t down = divideUp(rows_.length, kUnitRows);
    const int64_t across = std::min(threads == 1 ? 1 : divideUp(8 * threads, down), panels_);
    parallelFor(down * across, threads, [&](int64_t first, int64_t end, int /*worker*/) {
      for (; first < end; ++first) {
        const int64_t part = first % across;
        runUnit(data, ending, first / across * kUnitRows, part * panels_ / across,
                (part + 1) * panels_ / across);
      }
    });
  }

 private:
  static constexpr int64_t kUnitRows = ByteBlock::kMostRows;

  [[nodiscard]] int firstOfEnding() const { return hasZeroPoints_ ? 4 : 3; }

  void runUnit(std::byte* const* data, const BoundEnding& ending, int64_t firstRow, int64_t panel,
               int64_t endPanel) const {
    std::array<const std::byte*, kUnitRows> xRows;
    std::array<std::byte*, kUnitRows> zRows;
    std::array<int32_t, kUnitRows> rowSums;
    ByteBlock block{};
    block.xRows = xRows.data();
    block.zRows = zRows.data();
    block.rowSums = rowSums.data();
    block.rows = std::min(kUnitRows, rows_.length - firstRow);
    block.runs = runs_;
    block.runLength = depth_ / runs_;
    block.runStep = runStep_;
    block.ending = zType_ != DType::INT32 ? &ending : nullptr;
    block.storesBytes = sizeOf(zType_) == 1;
    std::byte* z = data[firstOfEnding() + ending_.inputCount()];
    rows_.forEach(firstRow, block.rows, [&](int64_t i, const ProductAxis& row) {
      xRows[i] = data[0] + row.x;
      zRows[i] = z + row.z;
      if (hasZeroPoints_) rowSums[i] = sumOfRow(xRows[i]);
    });
    for (; panel < endPanel; ++panel) {
      block.firstColumn = panel * kWidestPanel;
      block.panel = data[1] + (block.firstColumn * depth_);
      block.offsets = reinterpret_cast<const int32_t*>(data[2]) + block.firstColumn;
      if (hasZeroPoints_)
        block.rowFactors = reinterpret_cast<const int32_t*>(data[3]) + block.firstColumn;
      block.columns = std::min(kWidestPanel, columns_ - block.firstColumn);
      kernel_(block);
    }
  }

  [[nodiscard]] int32_t sumOfRow(const std::byte* row) const {
    uint32_t sum = 0;
    for (int64_t run = 0; run < runs_; ++run) {
      const auto* bytes = reinterpret_cast<const uint8_t*>(row + (run * runStep_));
      sum = std::accumulate(bytes, bytes + (depth_ / runs_), sum);
    }
    return static_cast<int32_t>(sum);
  }

  const ByteProductKernel kernel_ = byteProductKernel();
  bool hasZeroPoints_;
  DType zType_;
  ProductEnding ending_;
  JoinedAxes rows_;
  int64_t runs_;
  int64_t runStep_;
  int64_t depth_;
  int64_t columns_;
  int64_t panels_;
};

}  // namespace

std::unique_ptr<Routine> routineFor(const ByteProduct& layer, const LayerTask& task) {
  return std::make_unique<ByteProductRoutine>(layer, task);
}

}  // namespace opnum
