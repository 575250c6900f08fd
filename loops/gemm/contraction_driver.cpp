// Deals a product's units to threads, packs their operands and calls the kernel. However the
// product is cut, each element is the same sums of kContractionDepth terms, added in the same
// order.

#include "loops/gemm/contraction_driver.h"

#include <cstring>

#include "helpers/lasting.h"
#include "loops/cpu_backend.h"
#include "loops/elementwise/kernel.h"
#include "loops/gemm/contraction_blocking.h"
#include "loops/gemm/kept_addend.h"
#include "loops/gemm/packed_weights.h"
#include "loops/gemm/row_products.h"
#include "loops/runtime/memory.h"
#include "loops/runtime/prefetch.h"
#include "loops/runtime/threads.h"

namespace opnum {
namespace {

using namespace contraction;

constexpr int64_t kBandBytes = 12 << 10;
constexpr int64_t kLongestKeptTable = 4096;

// Most products read rows of x, and share one table for that.
const int64_t* contiguousOffsets(int64_t elementSize) {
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

// Packs a transposed x, which is `depth` runs of that many bytes, `step` apart.
void packStrips(std::byte* to, const std::byte* x, int64_t step, int64_t depth, int64_t bytes) {
  constexpr int64_t kRunsAhead = 8;
  for (int64_t k = 0; k < depth; ++k, x += step, to += kStripBytes) {
    prefetch(x, kRunsAhead * step, bytes + kCacheLine);
    std::byte* strip = to;
    int64_t done = 0;
    for (; done + kStripBytes <= bytes; done += kStripBytes, strip += kStripStep)
      std::memcpy(strip, x + done, kStripBytes);
    if (done < bytes) std::memcpy(strip, x + done, bytes - done);
  }
}

Packing packingFor(const ProductShape& shape) {
  const ContractionKernel kernel = contractionKernel(shape.dtype, shape.columns.size);
  return {kernel, {shape.columns.size, kernel.lanes}, sizeOf(shape.dtype)};
}

class ContractionRoutine final : public Routine {
 public:
  // If there is a `constantY`, it owns `y`.
  ContractionRoutine(ProductShape shape, const Tensor* constantY, std::byte* y)
      : shape_(std::move(shape)),
        size_(sizeOf(shape_.dtype)),
        packing_(packingFor(shape_)),
        packedCopy_(constantY != nullptr && !shape_.halves && !shape_.hasPanels
                        ? packOnce(packing_, yAt(y, 0), shape_.depth.length, *constantY)
                        : nullptr),
        blocking_(shape_, packing_, packedCopy_ != nullptr),
        isDepthContiguous_(shape_.depth.only() != nullptr && shape_.depth.only()->x == size_) {
    const int64_t depth = shape_.depth.length;
    if (!isDepthContiguous_ && depth <= kLongestKeptTable) {
      depthOffsets_.resize(depth);
      listDepth(0, depth, depthOffsets_.data());
    }
  }

  void run(const Backend& backend, std::byte* const* data) const override {
    const int threads = threadsFor(blocking_.nanoseconds, threadLimitOf(backend));
    const bool sharesDepth = blocking_.shouldShareDepth(threads);
    const bool writesOnce = shape_.depth.length <= kContractionDepth && !shape_.isTransposed;
    const KeptAddend kept(shape_, data, writesOnce);
    data = kept.operands();
    const ContractionUnits units = blocking_.unitsFor(sharesDepth ? 1 : threads);
    const int64_t workerBytes =
        workerStride(kCacheLine + units.yBytes + units.xBytes + units.zBytes);
    const int64_t partialsBytes =
        sharesDepth ? blocking_.partialsAtOnce(threads) * blocking_.matrixBytes() : 0;
    const Scratch scratch((threads * workerBytes) + partialsBytes);
    for (int worker = 0; worker < threads; ++worker)
      new (scratch.data() + (worker * workerBytes)) PackedPart();
    const Job job{
        data, {shape_.ending, shape_.dtype, data + 2}, units, scratch.data(), workerBytes};
    if (sharesDepth) return runByDepth(job, threads);
    parallelFor(shape_.batches.length * units.down * units.across, threads,
                [&](int64_t first, int64_t end, int worker) {
                  for (int64_t unit = first; unit < end; ++unit)
                    runUnit(job, unit, {0, shape_.depth.length}, worker, nullptr);
                });
  }

 private:
  struct Job {
    std::byte* const* data;
    BoundEnding ending;
    ContractionUnits units;
    std::byte* memory;
    int64_t workerBytes;
  };

  struct Range {
    int64_t first;
    int64_t end;
  };

  // The part of y that a worker has packed last, which its next unit may want too.
  struct PackedPart {
    const std::byte* y = nullptr;
    int64_t firstVector = 0;
    int64_t depth = 0;
  };

  [[nodiscard]] Grid yAt(std::byte* y, int64_t k) const {
    return {y + (k * shape_.yDepthStep), shape_.yDepthStep, shape_.columns.y};
  }

  // Each part of the depth gives a matrix of its own, and those are then added in order.
  void runByDepth(const Job& job, int threads) const {
    std::byte* partials = job.memory + (threads * job.workerBytes);
    const int64_t depth = shape_.depth.length;
    const int64_t atOnce = blocking_.partialsAtOnce(threads) * kContractionDepth;
    for (int64_t start = 0; start < depth; start += atOnce) {
      const int64_t count = divideUp(std::min(atOnce, depth - start), kContractionDepth);
      parallelFor(count, threads, [&](int64_t first, int64_t end, int worker) {
        for (; first < end; ++first) {
          const int64_t k = start + (first * kContractionDepth);
          for (int64_t unit = 0; unit < job.units.down * job.units.across; ++unit) {
            runUnit(job, unit, {k, std::min(k + kContractionDepth, depth)}, worker,
                    partials + (first * blocking_.matrixBytes()));
          }
        }
      });
      addPartials(shape_.zIn(job.data), partials, count, start == 0, threads);
    }
    if (shape_.ending.isEmpty()) return;
    shape_.rows.forEach(0, shape_.rows.length, [&](int64_t /*i*/, const ProductAxis& row) {
      packing_.kernel.end(shape_.zIn(job.data) + row.z, job.data[2] + row.addend, 0,
                          shape_.columns.size, job.ending);
    });
  }

  void addPartials(std::byte* z, std::byte* partials, int64_t count, bool isFirst,
                   int threads) const {
    const Kernel add = functorKernel(findOp(Family::PAIRWISE, opnumPairwiseAdd), shape_.dtype);
    const ParameterValues none;
    const int64_t rowBytes = shape_.columns.size * size_;
    const auto forEachRow = [&](int64_t first, int64_t end, const auto& copy) {
      shape_.rows.forEach(first, end - first, [&](int64_t i, const ProductAxis& row) {
        copy(z + row.z, partials + ((first + i) * rowBytes));
      });
    };
    const int64_t worthwhile = std::max<int64_t>(count * blocking_.matrixBytes() >> 17, 1);
    parallelFor(
        shape_.rows.length, static_cast<int>(std::min<int64_t>(threads, worthwhile)),
        [&](int64_t first, int64_t end, int /*worker*/) {
          if (!isFirst) {
            forEachRow(first, end, [&](std::byte* old, std::byte* sum) {
              add.run({sum, {old, sum}, {-1, -1}, &none}, shape_.columns.size);
            });
          }
          std::byte* sums = partials + (first * rowBytes);
          for (int64_t part = 1; part < count; ++part) {
            add.run({sums, {sums, sums + (part * blocking_.matrixBytes())}, {-1, -1}, &none},
                    (end - first) * shape_.columns.size);
          }
          forEachRow(first, end,
                     [&](std::byte* to, std::byte* sum) { std::memcpy(to, sum, rowBytes); });
        });
  }

  void listDepth(int64_t first, int64_t count, int64_t* offsets) const {
    shape_.depth.forEach(first, count,
                         [&](int64_t i, const ProductAxis& at) { offsets[i] = at.x; });
  }

  // The result goes to `partial` if that is given, as a dense matrix.
  void runUnit(const Job& job, int64_t unit, Range depth, int worker, std::byte* partial) const {
    const ContractionUnits& units = job.units;
    std::byte* memory = job.memory + (worker * job.workerBytes);
    // Units that share packed y follow each other.
    const int64_t across =
        blocking_.packsY ? unit / units.down % units.across : unit % units.across;
    const int64_t firstRow =
        (blocking_.packsY ? unit : unit / units.across) % units.down * units.rows;
    const ProductAxis batch = shape_.batches.offsetsAt(unit / units.across / units.down);
    std::array<std::byte*, 2> inputs = {job.data[0] + batch.x, job.data[1] + batch.y};
    if (shape_.isTransposed) std::swap(inputs[0], inputs[1]);
    std::array<const std::byte*, kPackingUnitRows> xRows;
    std::array<std::byte*, kPackingUnitRows> zRows;
    std::array<const std::byte*, kPackingUnitRows> addendRows;
    ContractionBlock block{};
    block.addendRows = addendRows.data();
    block.xRows = xRows.data();
    block.zRows = zRows.data();
    block.rows = std::min(units.rows, shape_.rows.length - firstRow);
    block.columns = shape_.columns.size;
    block.firstVector = across * units.vectors;
    block.endVector =
        across + 1 == units.across ? packing_.vectors.count() : block.firstVector + units.vectors;
    const int64_t firstColumn = packing_.vectors.firstColumn(block.firstVector);
    block.firstColumn = shape_.isTransposed ? firstColumn : 0;
    const Grid own{memory + kCacheLine + units.yBytes + units.xBytes, units.zBytes / units.rows,
                   size_};
    const Grid apart = partial != nullptr ? Grid{partial + (firstRow * block.columns * size_),
                                                 block.columns * size_, size_}
                                          : own;
    const bool isApart = partial != nullptr || shape_.isTransposed;
    std::byte* z = shape_.zIn(job.data) + batch.z;
    const std::byte* addend = job.data[2] + batch.addend;
    shape_.rows.forEach(firstRow, block.rows, [&](int64_t i, const ProductAxis& row) {
      xRows[i] = inputs[0] + row.x;
      zRows[i] = isApart ? apart.data + (i * apart.rowStep) : z + row.z;
      addendRows[i] = addend + row.addend;
    });
    const auto runAllDepth = [&](ContractionBlock part) {
      for (int64_t k = depth.first; k < depth.end; k += kContractionDepth) {
        part.depth = std::min(kContractionDepth, depth.end - k);
        part.accumulates = k > depth.first;
        const bool isLast = k + part.depth == depth.end;
        if (isLast && !isApart && !shape_.ending.isEmpty()) part.ending = &job.ending;
        findY(part, inputs[1], k, units.packedDepth, memory);
        blocking_.streamsY ? multiplyInRuns(part, k, own, firstColumn)
                           : multiply(part, k, memory + kCacheLine + units.yBytes);
      }
    };
    if (blocking_.readsYOnce) return forEachPanel(block, runAllDepth);
    runAllDepth(block);
    if (!shape_.isTransposed) return;
    const int64_t endColumn = std::min(block.endVector * packing_.kernel.lanes, block.columns);
    const Grid to = Grid{z, size_, shape_.columns.z}.shifted(firstRow, 0);
    gridCopyFor(size_)(to.shifted(0, firstColumn), apart, block.rows, endColumn - firstColumn);
    for (int64_t i = firstColumn; i < endColumn && !shape_.ending.isEmpty(); ++i) {
      packing_.kernel.end(z + (i * shape_.columns.z), addend + (i * shape_.columns.addend),
                          firstRow, block.rows, job.ending);
    }
  }

  // A lone last vector joins the panel before it.
  template <class Visit>
  void forEachPanel(ContractionBlock block, const Visit& visit) const {
    const int64_t width = packing_.kernel.panelVectors;
    block.fetchedBytes = divideUp(packing_.rowStep(), block.rows);
    for (const int64_t end = block.endVector; block.firstVector < end;
         block.firstVector = block.endVector) {
      block.endVector = end - block.firstVector <= width + 1 ? end : block.firstVector + width;
      visit(block);
    }
  }

  // Points the block at row k of y, and first packs that part if the worker does not hold it.
  void findY(ContractionBlock& block, std::byte* y, int64_t k, int64_t packedDepth,
             std::byte* memory) const {
    const int64_t whole = shape_.depth.length;
    block.yRowStep =
        blocking_.isYPacked || blocking_.packsY ? packing_.rowStep() : shape_.yDepthStep;
    if (blocking_.isYPacked) {
      block.y = (packedCopy_ ? packedCopy_.get() : y) + packing_.bytes(whole, block.firstVector) +
                (k * block.yRowStep);
      block.yPanelStep = whole * block.yRowStep;
    } else if (blocking_.packsY) {
      const int64_t start = k - (k % packedDepth);
      const int64_t depth = std::min(packedDepth, whole - start);
      const Grid part = yAt(y, start);
      auto& held = *reinterpret_cast<PackedPart*>(memory);
      if (held.y != part.data || held.firstVector != block.firstVector || held.depth != depth)
        packY(memory + kCacheLine, part, depth, {block.firstVector, block.endVector});
      held = {part.data, block.firstVector, depth};
      block.y = memory + kCacheLine + ((k - start) * block.yRowStep);
      block.yPanelStep = depth * block.yRowStep;
    } else {
      block.y = yAt(y, k).data;
    }
  }

  // Halves are widened here, a part at a time. Until then they lie after the floats.
  void packY(std::byte* to, Grid y, int64_t depth, Range vectors) const {
    if (!shape_.halves) return packing_.pack(to, y, depth, vectors.first, vectors.end);
    const Kernel widen = castKernel(*shape_.halves, shape_.dtype);
    const int64_t panelVectors = packing_.kernel.panelVectors;
    const int64_t panelBytes = depth * packing_.rowStep();
    if (!shape_.hasPanels) {
      const int64_t bytes = packing_.bytes(depth, vectors.end - vectors.first);
      Packing{packing_.kernel, packing_.vectors, size_ / 2}.pack(to + bytes, y, depth,
                                                                 vectors.first, vectors.end);
      return widen.run(to, to + bytes, bytes / size_);
    }
    for (int64_t vector = vectors.first; vector < vectors.end;
         vector += panelVectors, to += panelBytes)
      widen.run(to, y.shifted(vector / panelVectors * shape_.depth.length, 0).data,
                panelBytes / size_);
  }

  void multiply(ContractionBlock block, int64_t k, std::byte* xPanel) const {
    std::array<int64_t, kContractionDepth> offsets;
    block.depthOffsets = offsets.data();
    if (!blocking_.packsX) {
      if (isDepthContiguous_ && k + block.depth <= kLongestKeptTable) {
        block.depthOffsets = contiguousOffsets(size_) + k;
      } else if (!depthOffsets_.empty()) {
        block.depthOffsets = &depthOffsets_[k];
      } else {
        listDepth(k, block.depth, offsets.data());
      }
      return multiplyInBands(block);
    }
    std::array<const std::byte*, kUnitRows> packedRows;
    for (int64_t i = 0; i < block.depth; ++i) offsets[i] = i * kStripBytes;
    for (int64_t i = 0; i < kUnitRows; ++i)
      packedRows[i] = xPanel + (i * size_ / kStripBytes * kStripStep) + (i * size_ % kStripBytes);
    const int64_t step = shape_.depth.only()->x;
    const std::byte* x = block.xRows[0] + (k * step);
    block.xRows = packedRows.data();
    for (int64_t left = block.rows; left > 0; left -= block.rows) {
      block.rows = std::min(left, kUnitRows);
      packStrips(xPanel, x, step, block.depth, block.rows * size_);
      multiplyInBands(block);
      x += block.rows * size_;
      block.zRows += block.rows;
      block.addendRows += block.rows;
    }
  }

  // Reads a few rows of y at a time. The sums wait in `buffer`, which starts at that column.
  void multiplyInRuns(ContractionBlock last, int64_t k, Grid buffer, int64_t column) const {
    std::array<std::byte*, kFewRows> sums;
    for (int64_t i = 0; i < last.rows; ++i)
      sums[i] = const_cast<std::byte*>(addressAhead(buffer.shifted(i, 0).data, -column * size_));
    for (; last.depth > kStreamedRows + (kStreamedRows / 2); k += kStreamedRows) {
      ContractionBlock run = last;
      run.zRows = sums.data();
      run.depth = kStreamedRows;
      run.accumulates = false;
      run.ending = nullptr;
      multiply(run, k, nullptr);
      last.begunRows = sums.data();
      last.y += kStreamedRows * last.yRowStep;
      last.depth -= kStreamedRows;
    }
    multiply(last, k, nullptr);
  }

  // A band of x stays in the L1 cache, while packed y streams past it from the L2.
  void multiplyInBands(ContractionBlock block) const {
    const int64_t rowBytes = block.depth * size_;
    const int64_t band = roundUp(kBandBytes / rowBytes, kRowGranule);
    const bool isWide =
        block.yPanelStep != 0 && !blocking_.readsYOnce &&
        packing_.bytes(block.depth, block.endVector - block.firstVector) > kBandBytes * 2;
    for (int64_t left = block.rows; left > 0; left -= block.rows) {
      block.rows = isWide && left > band + 8 ? band : left;
      block.listedRows = left;
      packing_.kernel.multiply(block);
      block.xRows += block.rows;
      block.zRows += block.rows;
      block.addendRows += block.rows;
    }
  }

  ProductShape shape_;
  int64_t size_;
  Packing packing_;
  std::shared_ptr<const std::byte> packedCopy_;  // of a constant y
  ContractionBlocking blocking_;
  bool isDepthContiguous_;
  std::vector<int64_t> depthOffsets_;  // unless they are contiguous, or too many
};

}  // namespace

std::unique_ptr<Routine> compileContraction(ProductShape shape, const Tensor* constantY,
                                            std::byte* y) {
  // The other ways put unfinished sums in z.
  if (shape.updatesInPlace)
    return std::make_unique<ContractionRoutine>(std::move(shape), nullptr, y);
  if (std::unique_ptr<Routine> routine = compileRowProducts(shape)) return routine;
  if (constantY == nullptr && !shape.halves && !shape.hasPanels && isBetterTransposed(shape))
    shape = shape.transposed();
  return std::make_unique<ContractionRoutine>(std::move(shape), constantY, y);
}

std::unique_ptr<Routine> compileContraction(const ContractionTask& task) {
  ProductShape shape(task);
  // A broadcast y would grow without bound.
  const bool isWhole = task.y.endByte - task.y.firstByte >=
                       shape.depth.length * shape.columns.size * sizeOf(shape.dtype);
  const Tensor* constantY = isWhole && shape.batches.length == 1 ? task.constantY : nullptr;
  return compileContraction(std::move(shape), constantY, task.y.data);
}

}  // namespace opnum
