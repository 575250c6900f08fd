// Deals a contraction's rows and columns to threads. Constant weights are packed only once.

#include "loops/gemm/contraction_driver.h"

#include <bit>
#include <vector>

#include "helpers/axis_merging.h"
#include "helpers/lasting.h"
#include "loops/cpu_backend.h"
#include "loops/gemm/packed_weights.h"
#include "loops/gemm/vector_products.h"
#include "loops/runtime/memory.h"
#include "loops/runtime/threads.h"

namespace opnum {
namespace {

constexpr int64_t kUnitRows = 96;
// A unit that packs its own part of y needs more rows to repay that.
constexpr int64_t kPackingUnitRows = 1056;
constexpr int64_t kVectorGranule = 8;
constexpr int64_t kRowGranule = 12;
constexpr int64_t kBandBytes = 12 << 10;

// Steps are in bytes.
struct Axis {
  int64_t size;
  int64_t x;
  int64_t y;
  int64_t z;

  void add(const Axis& other, int64_t times) {
    x += times * other.x;
    y += times * other.y;
    z += times * other.z;
  }
};

// Some axes, innermost first, that count as one.
class JoinedAxes {
 public:
  void addOuter(const Axis& axis) {
    if (axis.size == 1) return;
    length *= axis.size;
    const auto strides = [](const Axis& each) { return std::array{each.x, each.y, each.z}; };
    if (!axes_.empty() && canMerge(axes_.back().size, strides(axes_.back()), strides(axis))) {
      axes_.back().size *= axis.size;
    } else {
      axes_.push_back(axis);
    }
  }

  [[nodiscard]] bool isOneAxisOfXStep(int64_t step) const {
    return axes_.size() == 1 && axes_[0].x == step;
  }

  [[nodiscard]] Axis offsetsAt(int64_t index) const {
    Axis offsets{};
    for (size_t axis = 0; index != 0; index /= axes_[axis++].size)
      offsets.add(axes_[axis], index % axes_[axis].size);
    return offsets;
  }

  // Calls visit(i, offsets) for elements [first, first + count).
  template <class Visit>
  void forEach(int64_t first, int64_t count, const Visit& visit) const {
    const Axis inner = axes_.empty() ? Axis{1, 0, 0, 0} : axes_[0];
    for (int64_t i = 0, along = first % inner.size; i < count; along = 0) {
      Axis offsets = offsetsAt(first + i);
      for (const int64_t end = std::min(count, i + inner.size - along); i < end;
           ++i, offsets.add(inner, 1))
        visit(i, offsets);
    }
  }

  int64_t length = 1;

 private:
  std::vector<Axis> axes_;
};

class ContractionRoutine final : public Routine {
 public:
  explicit ContractionRoutine(const ContractionTask& task) {
    const int64_t size = sizeOf(task.z.dtype);
    const int outerRank = task.z.rank() - 1;
    const ContractionKernel kernel = contractionKernel(task.z.dtype);
    packing_ = {kernel, {task.z.shape.back(), kernel.lanes}, size};
    y_ = {task.y.data, task.y.strides[outerRank] * size, task.y.strides.back() * size};
    for (int axis = outerRank - 1; axis >= 0; --axis) {
      const Axis outer{task.z.shape[axis], task.x.strides[axis] * size, task.y.strides[axis] * size,
                       task.z.strides[axis] * size};
      (outer.y == 0 ? rows_ : batches_).addOuter(outer);
    }
    for (int axis = task.x.rank() - 1; axis >= outerRank; --axis)
      depth_.addOuter({task.x.shape[axis], task.x.strides[axis] * size, 0, 0});
    if (depth_.length <= kLongestKeptTable) {
      depthOffsets_ = depth_.isOneAxisOfXStep(size) ? contiguousOffsets(size) : ownOffsets();
    }
    // A broadcast y would grow without bound.
    const bool isWhole =
        task.y.endByte - task.y.firstByte >= depth_.length * packing_.vectors.columns * size;
    if (task.constantY != nullptr && batches_.length == 1 && isWhole)
      packed_ = packOnce(packing_, y_, depth_.length, *task.constantY);
    packsEachUnit_ = !packed_ && (rows_.length > 8 || y_.columnStep != size ||
                                  packing_.vectors.columns < kernel.lanes);

    // Fewer than 4 rows wait for y as long as 4 would compute.
    const auto rows = static_cast<double>(batches_.length) *
                      static_cast<double>(std::max<int64_t>(rows_.length, 4));
    nanoseconds_ = rows * static_cast<double>(depth_.length) *
                   static_cast<double>(packing_.vectors.count()) / 6;
  }

  void run(const Backend& backend, std::byte* const* data) const override {
    const int threads =
        threadsFor(nanoseconds_, static_cast<const CpuBackend&>(backend).threadLimit());
    const Cuts cuts = cutFor(threads);
    const int64_t workerBytes =
        packsEachUnit_
            ? roundUp(packing_.bytes(std::min(depth_.length, kContractionDepth), cuts.vectors + 1),
                      kCacheLine)
            : 0;
    const Scratch scratch(threads * workerBytes);
    parallelFor(batches_.length * cuts.down * cuts.across, threads,
                [&](int64_t first, int64_t end, int worker) {
                  for (int64_t unit = first; unit < end; ++unit)
                    runUnit(data, cuts, unit, scratch.data() + (worker * workerBytes));
                });
  }

 private:
  static constexpr int64_t kLongestKeptTable = 4096;

  // A unit's size, and how many cover one matrix of z.
  struct Cuts {
    int64_t rows;
    int64_t vectors;
    int64_t down;
    int64_t across;
  };

  [[nodiscard]] Cuts cutFor(int threads) const {
    const int64_t vectors = packing_.vectors.count();
    const int64_t wanted =
        threads == 1 ? 1 : divideUp((rows_.length > 4 ? 4 : 1) * threads, batches_.length);
    // Of a row of z. A unit's part of y then stays in the L2 cache.
    const int64_t unitBytes =
        std::max<int64_t>(std::bit_floor<uint64_t>(coreCacheBytes() / 3 / kContractionDepth), 512);
    int64_t down = divideUp(rows_.length, packsEachUnit_ ? kPackingUnitRows : kUnitRows);
    int64_t across = rows_.length <= 4 && !packsEachUnit_
                         ? 1
                         : divideUp(packing_.vectors.columns * packing_.elementSize, unitBytes);
    across = std::max(across, std::min(divideUp(wanted, down), divideUp(vectors, kVectorGranule)));
    down = std::max(down, divideUp(wanted, across));
    Cuts cuts{roundUp(divideUp(rows_.length, down), rows_.length > 48 * down ? kRowGranule : 4),
              roundUp(divideUp(vectors, across), kVectorGranule), 0, 0};
    cuts.down = divideUp(rows_.length, cuts.rows);
    // A lone last vector joins the unit before it.
    cuts.across = std::max<int64_t>(divideUp(vectors - 1, cuts.vectors), 1);
    return cuts;
  }

  // Most products read rows of x, and share one table for that.
  static const int64_t* contiguousOffsets(int64_t elementSize) {
    const auto& tables = lastingObject([] {
      std::array<std::array<int64_t, kLongestKeptTable>, 2> offsets;
      for (int64_t k = 0; k < kLongestKeptTable; ++k) {
        offsets[0][k] = k * int64_t{sizeof(float)};
        offsets[1][k] = k * int64_t{sizeof(double)};
      }
      return offsets;
    });
    return tables[elementSize == sizeof(float) ? 0 : 1].data();
  }

  const int64_t* ownOffsets() {
    ownOffsets_.resize(depth_.length);
    listDepth(0, depth_.length, ownOffsets_.data());
    return ownOffsets_.data();
  }

  void listDepth(int64_t first, int64_t count, int64_t* offsets) const {
    depth_.forEach(first, count, [&](int64_t i, const Axis& at) { offsets[i] = at.x; });
  }

  void runUnit(std::byte* const* data, const Cuts& cuts, int64_t unit, std::byte* panels) const {
    const int64_t across = unit % cuts.across;
    const int64_t firstRow = unit / cuts.across % cuts.down * cuts.rows;
    const Axis batch = batches_.offsetsAt(unit / cuts.across / cuts.down);
    std::array<const std::byte*, kPackingUnitRows> xRows;
    std::array<std::byte*, kPackingUnitRows> zRows;
    std::array<int64_t, kContractionDepth> offsets;
    ContractionBlock block{};
    block.xRows = xRows.data();
    block.zRows = zRows.data();
    block.rows = std::min(cuts.rows, rows_.length - firstRow);
    block.columns = packing_.vectors.columns;
    block.firstVector = across * cuts.vectors;
    block.endVector =
        across + 1 == cuts.across ? packing_.vectors.count() : block.firstVector + cuts.vectors;
    block.yRowStep = packed_ || packsEachUnit_ ? packing_.rowStep() : y_.rowStep;
    rows_.forEach(firstRow, block.rows, [&](int64_t i, const Axis& row) {
      xRows[i] = data[0] + batch.x + row.x;
      zRows[i] = data[2] + batch.z + row.z;
    });
    for (int64_t k = 0; k < depth_.length; k += kContractionDepth) {
      block.depth = std::min(kContractionDepth, depth_.length - k);
      block.accumulates = k > 0;
      if (depthOffsets_ == nullptr) listDepth(k, block.depth, offsets.data());
      block.depthOffsets = depthOffsets_ == nullptr ? offsets.data() : &depthOffsets_[k];
      const Grid y{data[1] + batch.y + (k * y_.rowStep), y_.rowStep, y_.columnStep};
      if (packed_) {
        block.y =
            packed_.get() + packing_.bytes(depth_.length, block.firstVector) + (k * block.yRowStep);
        block.yPanelStep = depth_.length * block.yRowStep;
      } else if (packsEachUnit_) {
        packing_.pack(panels, y, block.depth, block.firstVector, block.endVector);
        block.y = panels;
        block.yPanelStep = block.depth * block.yRowStep;
      } else {
        block.y = y.data;
      }
      multiplyInBands(block);
    }
  }

  // A band of x stays in the L1 cache, while packed y streams past it from the L2.
  void multiplyInBands(ContractionBlock block) const {
    const int64_t rowBytes = block.depth * packing_.elementSize;
    const int64_t band = roundUp(kBandBytes / rowBytes, kRowGranule);
    const bool isWide =
        block.yPanelStep != 0 &&
        packing_.bytes(block.depth, block.endVector - block.firstVector) > kBandBytes * 2;
    for (int64_t left = block.rows; left > 0; left -= block.rows) {
      block.rows = isWide && left > band + 8 ? band : left;
      block.listedRows = left;
      packing_.kernel.multiply(block);
      block.xRows += block.rows;
      block.zRows += block.rows;
    }
  }

  Packing packing_{};
  Grid y_{};
  JoinedAxes batches_;  // the outer axes along which y changes
  JoinedAxes rows_;
  JoinedAxes depth_;
  std::vector<int64_t> ownOffsets_;
  const int64_t* depthOffsets_ = nullptr;
  std::shared_ptr<const std::byte> packed_;
  bool packsEachUnit_;
  double nanoseconds_;
};

// One row by each of some matrices. That waits for memory, so y is read as it lies, and not packed.
class RowProducts final : public Routine {
 public:
  // Null unless the task is of that kind, and large enough. Only its sizes and steps decide.
  static std::unique_ptr<Routine> compile(const ContractionTask& task) {
    constexpr int64_t kShortestDot = 64;
    constexpr int64_t kFewestInDots = 8 << 10;
    constexpr int64_t kFewestInColumns = 256 << 10;  // a smaller y is quicker packed, in the cache
    if (task.depthRank != 1) return nullptr;
    const int64_t size = sizeOf(task.z.dtype);
    const int outerRank = task.z.rank() - 1;
    const VectorProduct like{nullptr,
                             nullptr,
                             nullptr,
                             size,
                             {task.y.strides.back() * size, task.y.strides[outerRank] * size},
                             task.x.strides.back() * size,
                             task.z.shape.back(),
                             task.x.shape.back()};
    const bool suits = like.steps.row == size
                           ? like.length * like.depth >= kFewestInColumns
                           : like.depth >= kShortestDot && task.y.length >= kFewestInDots;
    if (!suits || !VectorMultiplier(like, task.z.dtype)) return nullptr;
    JoinedAxes batches;
    for (int axis = outerRank - 1; axis >= 0; --axis) {
      if (task.z.shape[axis] > 1 && task.y.strides[axis] == 0) return nullptr;
      batches.addOuter({task.z.shape[axis], task.x.strides[axis] * size,
                        task.y.strides[axis] * size, task.z.strides[axis] * size});
    }
    return std::make_unique<RowProducts>(like, task.z.dtype, std::move(batches));
  }

  RowProducts(const VectorProduct& like, DType dtype, JoinedAxes batches)
      : like_(like), multiplier_(like, dtype), batches_(std::move(batches)) {}

  void run(const Backend& backend, std::byte* const* data) const override {
    constexpr double kBytesPerNanosecond = 20;
    const double bytes = static_cast<double>(batches_.length * like_.zStep) *
                         static_cast<double>(like_.length) * static_cast<double>(like_.depth);
    const int threads = threadsFor(bytes / kBytesPerNanosecond,
                                   static_cast<const CpuBackend&>(backend).threadLimit());
    const int64_t share = roundUp(divideUp(like_.length, divideUp(threads, batches_.length)), 16);
    const int64_t parts = divideUp(like_.length, share);
    const Scratch scratch(threads * multiplier_.scratchBytes());
    parallelFor(batches_.length * parts, threads, [&](int64_t first, int64_t end, int worker) {
      for (; first < end; ++first) {
        const Axis batch = batches_.offsetsAt(first / parts);
        VectorProduct product = like_;
        product.vector = data[0] + batch.x;
        product.matrix = data[1] + batch.y;
        product.z = data[2] + batch.z;
        multiplier_.multiply(product.part(first % parts * share, share),
                             scratch.data() + (worker * multiplier_.scratchBytes()));
      }
    });
  }

 private:
  VectorProduct like_;
  VectorMultiplier multiplier_;
  JoinedAxes batches_;
};

}  // namespace

std::unique_ptr<Routine> compileContraction(const ContractionTask& task) {
  if (std::unique_ptr<Routine> routine = RowProducts::compile(task)) return routine;
  return std::make_unique<ContractionRoutine>(task);
}

}  // namespace opnum
