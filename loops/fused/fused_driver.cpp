// Runs fused code a tile at a time, so that only its inputs and outputs leave the L1 cache.

#include "loops/fused/fused_driver.h"

#include <algorithm>

#include "loops/cpu_backend.h"
#include "loops/elementwise/copy.h"
#include "loops/elementwise/repeat_element.h"
#include "loops/fused/tile_program.h"
#include "loops/fused/tiling.h"
#include "loops/runtime/memory.h"
#include "loops/runtime/threads.h"

namespace opnum {
namespace {

// A smaller operand is probably in the cache already.
constexpr int64_t kLargeBytes = 1 << 20;
constexpr int32_t kTileBytes = 4096;
constexpr int64_t kLengthForCode = 2048;

using Addresses = std::array<std::byte*, kMaxFusedOperands>;

// What a block has read already, it can fetch for the next block.
int32_t lookAheadFor(const Repetition& repetition) {
  return repetition.isCached && repetition.step < kLargeBytes
             ? static_cast<int32_t>(repetition.step)
             : kTileBytes / 2;
}

std::vector<TileProgram::Slot> inputSlots(const FusedTask& task, const Tiling& tiling) {
  std::vector<TileProgram::Slot> slots;
  for (const ArrayView& input : task.inputs) {
    const auto index = static_cast<int>(slots.size());
    const bool isSingle = input.endByte - input.firstByte == sizeOf(input.dtype);
    const bool isUniform = tiling.isUniform(index);
    slots.push_back({input.dtype, isUniform ? 0 : -1, -1,
                     isUniform && isSingle ? task.constants[index] : nullptr});
  }
  return slots;
}

bool isWorthGeneratingCode(const FusedTask& task) {
  const int64_t pieces = std::ranges::max(task.repetitions, {}, &Repetition::count).count;
  return task.inputs[0].length >= kLengthForCode / pieces && GeneratedCode::isWanted();
}

class FusedRoutine final : public Routine {
 public:
  explicit FusedRoutine(const FusedTask& task)
      : tiling_(task),
        program_(task.code, inputSlots(task, tiling_), task.outputs, isWorthGeneratingCode(task)),
        inputCount_(static_cast<int>(task.inputs.size())),
        runScale_(task.code.runScale),
        sumRuns_(runSumKernel(task.outputs[0].dtype)) {
    std::vector<int64_t> wholeBytes;
    int64_t allBytes = 0;
    int64_t picoseconds = program_.picoseconds;
    for (int i = 0; i < operandCount(); ++i) {
      const ArrayView& view = i < inputCount_ ? task.inputs[i] : task.outputs[i - inputCount_];
      wholeBytes.push_back(std::min(view.endByte - view.firstByte, view.length * tiling_.sizes[i]) *
                           task.repetitions[i].count);
      allBytes += std::min(wholeBytes.back(), INT64_MAX / kMaxFusedOperands);
      if (!tiling_.isUniform(i)) picoseconds += 12 * tiling_.sizes[i];
    }
    const int64_t length = task.inputs[0].length;
    nanoseconds_ = static_cast<double>(length) * static_cast<double>(picoseconds) * 1e-3;

    // Short tiles keep memory busy from one pass to the next.
    const bool alternates =
        program_.sweepCount() > 1 && std::ranges::max(wholeBytes) >= kLargeBytes;
    tiling_.chooseSizes(kTileBytes / (alternates ? 4 : 1) / program_.widestElement);
    // A tile that holds no intermediate values need not fit the cache.
    if (program_.isOneFormula() && length * program_.widestElement >= 16 * kTileBytes &&
        hasOnlyDirectOperands())
      tiling_.chooseSizes(4 * kTileBytes / program_.widestElement);
    const int64_t tileBytes =
        (tiling_.goesByRows ? 1 : tiling_.tileRows) * tiling_.tileColumns * program_.widestElement;
    registerBytes_ = roundUp(std::max(tileBytes, kMaxGranuleBytes), kCacheLine) + kCacheLine;
    slotsBytes_ = roundUp(std::ssize(program_.slots) * int64_t{sizeof(std::byte*)}, kCacheLine);
    registerCount_ = program_.registerCount;

    // Streamed stores would hold up a slow kernel, which can fetch the lines meanwhile instead.
    const bool streams = exceedsCache(allBytes) && !program_.hasSlowKernel();
    std::vector<int32_t> lookAheads(program_.slots.size());
    for (int i = 0; i < operandCount(); ++i) {
      const bool isFar = wholeBytes[i] >= kLargeBytes && tiling_.isContiguous(i);
      const int32_t slot = i < inputCount_ ? i : program_.outputSlots[i - inputCount_];
      const int64_t rowStep = tiling_.rows.steps[i];
      const bool fetchesNextRow = tiling_.goesByRows && rowStep > 0 && rowStep < kLargeBytes;
      if (isFar) {
        lookAheads[slot] =
            fetchesNextRow ? static_cast<int32_t>(rowStep) : lookAheadFor(task.repetitions[i]);
      }
      i < inputCount_ ? planInput(i) : planOutput(i, isFar && streams);
    }
    program_.finish(lookAheads);
    for (Operand& input : inputs_) input.lookAhead = lookAheads[input.slot];
  }

  void run(const Backend& backend, std::byte* const* data) const override {
    const int threads = threadsFor(nanoseconds_, threadLimitOf(backend));
    const int64_t workerBytes =
        workerStride(slotsBytes_ + (registerCount_ * registerBytes_) + panelsBytes_);
    const Scratch scratch(threads * workerBytes);
    const TileCounts counts = tileCountsFor(data);
    parallelFor(
        counts.alongRow * counts.alongColumn * tiling_.outerCount, threads,
        [&](int64_t first, int64_t end, int worker) {
          Worker(*this, data, scratch.data() + (worker * workerBytes)).run(counts, first, end);
        });
  }

 private:
  struct Operand {
    int index;
    int32_t slot;
    int32_t home = -1;  // its register, unless the kernels can reach the array itself
    GridCopy copy = nullptr;
    int32_t lookAhead = 0;
    bool streams = false;
  };

  struct Panel {
    Operand input;
    int64_t offset;  // from the end of the registers
    int64_t pitch;
  };

  struct alignas(kCacheLine) Repeated {
    std::array<std::byte, kMaxGranuleBytes> bytes;
    int32_t slot;
  };

  // How many tiles there are each way.
  struct TileCounts {
    int64_t alongRow;
    int64_t alongColumn;
    int64_t skew;  // by which the first is short
  };

  struct Tile {
    int64_t column;
    int64_t columns;
    int64_t rows;
  };

  class Worker {
   public:
    Worker(const FusedRoutine& routine, std::byte* const* data, std::byte* memory)
        : routine_(routine),
          tiling_(routine.tiling_),
          program_(routine.program_),
          data_(data),
          slots_(reinterpret_cast<std::byte**>(memory)),
          registers_(memory + routine.slotsBytes_) {
      for (size_t i = routine.inputCount_; i < program_.slots.size(); ++i)
        slots_[i] = registerAt(std::max(program_.slots[i].home, 0));
      for (const Repeated& constant : routine.constants_)
        slots_[constant.slot] = const_cast<std::byte*>(constant.bytes.data());
      for (const Operand& input : routine.inputs_) {
        staged_[input.index].from = nullptr;
        if (input.home >= 0) slots_[input.slot] = registerAt(input.home);
      }
      for (const Operand& output : routine.outputs_) {
        // An output that is also an input is in the cache already, and must be written last.
        const bool isInput = std::count(data, data + routine.inputCount_, data[output.index]) > 0;
        const bool isLast = output.slot == program_.lastWritten;
        Route& route = routes_[output.index];
        route = output.home >= 0 || (isInput && !isLast) ? Route::kCopied : Route::kDirect;
        if (output.streams && !isInput)
          route = route == Route::kDirect && isLast && program_.canStream() && !leadsAnInput(output)
                      ? Route::kStreamedByCode
                      : Route::kStreamed;
        streams_ |= output.streams;
      }
      if (tiling_.sumsRuns) routes_[routine.inputCount_] = Route::kSummed;
    }

    void run(const TileCounts& counts, int64_t first, int64_t end) {
      int64_t piece = first % counts.alongRow;
      int64_t band = first / counts.alongRow % counts.alongColumn;
      int64_t outer = first / counts.alongRow / counts.alongColumn;
      moveTo(outer, band);
      for (; first < end; ++first, ++piece) {
        if (piece == counts.alongRow) {
          piece = 0;
          if (++band == counts.alongColumn) {
            moveTo(++outer, band = 0);
          } else {
            advance(tiling_.rows, tiling_.tileRows);
          }
        }
        const int64_t start = (piece * tiling_.tileColumns) - counts.skew;
        const int64_t column = std::max<int64_t>(start, 0);
        const Tile tile{column,
                        std::min(start + tiling_.tileColumns, tiling_.columns.size) - column,
                        std::min(tiling_.tileRows, tiling_.rows.size - (band * tiling_.tileRows))};
        tiling_.goesByRows ? computeByRows(tile) : compute(tile);
      }
      if (streams_) finishStreaming();
    }

   private:
    enum class Route : uint8_t { kDirect, kCopied, kStreamed, kStreamedByCode, kSummed };

    // What an input's register holds, which the next tile may want too.
    struct Staged {
      const std::byte* from;
      int64_t columns;
      int64_t rows;
    };

    // A load waits for an earlier store to the same place in any page, and a streamed one takes
    // long.
    [[nodiscard]] bool leadsAnInput(const Operand& output) const {
      constexpr uintptr_t kPage = 4096;
      constexpr uintptr_t kStoresInFlight = 1024;
      return std::ranges::any_of(routine_.inputs_, [&](const Operand& input) {
        const uintptr_t lead = reinterpret_cast<uintptr_t>(data_[output.index]) -
                               reinterpret_cast<uintptr_t>(data_[input.index]);
        return input.home < 0 && (lead - 1) % kPage < kStoresInFlight;
      });
    }

    [[nodiscard]] std::byte* registerAt(int32_t home) const {
      return registers_ + (home * routine_.registerBytes_);
    }

    void advance(const Tiling::Axis& axis, int64_t steps) {
      for (int i = 0, count = routine_.operandCount(); i < count; ++i)
        starts_[i] += steps * axis.steps[i];
    }

    void moveTo(int64_t outer, int64_t band) {
      std::copy_n(data_, routine_.operandCount(), starts_.begin());
      if (band != 0) advance(tiling_.rows, band * tiling_.tileRows);
      for (size_t axis = 0; outer != 0; outer /= tiling_.outer[axis++].size)
        advance(tiling_.outer[axis], outer % tiling_.outer[axis].size);
    }

    [[nodiscard]] Grid gridOf(const Operand& operand, const Tile& tile) const {
      const int64_t step = tiling_.columns.steps[operand.index];
      return {starts_[operand.index] + (tile.column * step), tiling_.rows.steps[operand.index],
              step};
    }

    void read(const Operand& input, const Tile& tile) {
      const Grid from = gridOf(input, tile);
      if (input.home < 0) {
        slots_[input.slot] = from.data;
        // The hardware prefetcher runs dry while a tile is computed.
        if (input.lookAhead != 0)
          prefetch(from.data, input.lookAhead, tile.rows * tile.columns * from.columnStep);
        return;
      }
      Staged& staged = staged_[input.index];
      if (staged.from == from.data && staged.columns == tile.columns && staged.rows >= tile.rows)
        return;
      staged = {from.data, tile.columns, tile.rows};
      const int64_t size = tiling_.sizes[input.index];
      if (program_.slots[input.slot].positionMask == 0) {
        repeatElement(slots_[input.slot], from.data, size, kMaxGranuleBytes);
      } else {
        input.copy({slots_[input.slot], tile.columns * size, size}, from, tile.rows, tile.columns);
      }
    }

    void computeByRows(const Tile& tile) {
      for (const auto& [input, offset, pitch] : routine_.panels_) {
        slots_[input.slot] = registerAt(routine_.registerCount_) + offset;
        input.copy({slots_[input.slot], pitch, tiling_.sizes[input.index]}, gridOf(input, tile),
                   tile.rows, tile.columns);
      }
      for (int64_t row = 0; row < tile.rows; ++row, advance(tiling_.rows, 1)) {
        compute({tile.column, tile.columns, 1});
        for (const Panel& panel : routine_.panels_) slots_[panel.input.slot] += panel.pitch;
      }
      advance(tiling_.rows, -tile.rows);
    }

    void compute(const Tile& tile) {
      for (const Operand& input : routine_.inputs_) read(input, tile);
      bool codeStreams = false;
      bool isDone = true;
      for (const Operand& output : routine_.outputs_) {
        std::byte* to = gridOf(output, tile).data;
        const Route route = routes_[output.index];
        const bool isAligned =
            route == Route::kStreamedByCode && reinterpret_cast<uintptr_t>(to) % kCacheLine == 0;
        const bool isDirect = route == Route::kDirect || isAligned;
        slots_[output.slot] = isDirect ? to : registerAt(program_.slots[output.slot].home);
        codeStreams |= isAligned;
        isDone &= isDirect;
      }
      program_.run(slots_, tile.rows * tile.columns, codeStreams);
      if (isDone) return;
      for (const Operand& output : routine_.outputs_) {
        const Grid to = gridOf(output, tile);
        const int64_t size = tiling_.sizes[output.index];
        if (slots_[output.slot] == to.data) continue;
        if (routes_[output.index] == Route::kSummed) {
          routine_.sumRuns_(to.data + (tile.column / kRunLength * kRunLanes * size),
                            slots_[output.slot], tile.columns, routine_.runScale_);
        } else if (routes_[output.index] == Route::kCopied) {
          output.copy(to, {slots_[output.slot], tile.columns * size, size}, tile.rows,
                      tile.columns);
        } else {
          routine_.stream_(to.data, slots_[output.slot], tile.rows * tile.columns * size);
        }
      }
    }

    const FusedRoutine& routine_;
    const Tiling& tiling_;
    const TileProgram& program_;
    std::byte* const* data_;
    std::byte** slots_;
    std::byte* registers_;
    bool streams_ = false;
    Addresses starts_;  // of the current rows
    std::array<Staged, kMaxFusedOperands> staged_;
    std::array<Route, kMaxFusedOperands> routes_;
  };

  [[nodiscard]] int operandCount() const { return static_cast<int>(tiling_.sizes.size()); }

  [[nodiscard]] bool hasOnlyDirectOperands() const {
    for (int i = 0; i < operandCount(); ++i) {
      if (!tiling_.isContiguous(i) && (i >= inputCount_ || !tiling_.isUniform(i))) return false;
    }
    return true;
  }

  void planInput(int index) {
    const int64_t size = tiling_.sizes[index];
    if (const std::byte* constant = program_.slots[index].constant) {
      Repeated& repeated = constants_.emplace_back();
      repeated.slot = index;
      repeatElement(repeated.bytes.data(), constant, size, kMaxGranuleBytes);
    } else if (tiling_.needsPanel(index)) {
      // An odd number of cache lines keeps a column of the panel out of one cache set.
      const int64_t pitch = oddPitch(tiling_.tileColumns * size);
      panels_.push_back({{index, index, -1, gridCopyFor(size)}, panelsBytes_, pitch});
      panelsBytes_ += pitch * tiling_.tileRows;
    } else {
      inputs_.push_back(
          {index, index, tiling_.isContiguous(index) ? -1 : registerCount_++, gridCopyFor(size)});
    }
  }

  void planOutput(int index, bool streams) {
    const int32_t slot = program_.outputSlots[index - inputCount_];
    const bool canBeDirect =
        tiling_.isContiguous(index) && std::ranges::count(program_.outputSlots, slot) == 1;
    outputs_.push_back({index, slot, canBeDirect ? -1 : program_.slots[slot].home,
                        gridCopyFor(tiling_.sizes[index]), 0, streams});
  }

  // A shorter first tile puts the later ones of a lone row on the output's cache lines.
  [[nodiscard]] TileCounts tileCountsFor(std::byte* const* data) const {
    const bool isLoneRow =
        !tiling_.sumsRuns && tiling_.rows.size == 1 && tiling_.tileColumns < tiling_.columns.size;
    const auto misalignment =
        static_cast<int64_t>(reinterpret_cast<uintptr_t>(data[inputCount_]) % kCacheLine);
    const int64_t skew =
        isLoneRow ? misalignment / tiling_.sizes[inputCount_] % tiling_.tileColumns : 0;
    return {divideUp(tiling_.columns.size + skew, tiling_.tileColumns),
            divideUp(tiling_.rows.size, tiling_.tileRows), skew};
  }

  Tiling tiling_;
  TileProgram program_;
  int inputCount_;
  double runScale_;
  RunSumKernel sumRuns_;
  std::vector<Repeated> constants_;
  std::vector<Operand> inputs_;
  std::vector<Panel> panels_;
  std::vector<Operand> outputs_;
  StreamCopy stream_ = streamCopy();
  int32_t registerCount_;
  int64_t registerBytes_;
  int64_t slotsBytes_;
  int64_t panelsBytes_ = 0;
  double nanoseconds_;
};

}  // namespace

std::unique_ptr<Routine> compileFused(const FusedTask& task) {
  return std::make_unique<FusedRoutine>(task);
}

}  // namespace opnum
