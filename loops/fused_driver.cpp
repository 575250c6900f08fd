// Runs fused code a tile at a time, so that only its inputs and outputs leave the L1 cache.

#include "loops/fused_driver.h"

#include <algorithm>
#include <cstdlib>

#include "loops/copy.h"
#include "loops/cpu_backend.h"
#include "loops/memory.h"
#include "loops/threads.h"
#include "loops/tile_program.h"
#include "loops/tiling.h"

namespace opnum {
namespace {

int64_t knob(const char* name, int64_t fallback) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::atoll(text) : fallback;
}

// What is smaller is probably in a near cache already.
constexpr int64_t kLargeBytes = 1 << 20;

using Addresses = std::array<std::byte*, kMaxFusedOperands>;

std::vector<TileProgram::Slot> inputSlots(const FusedTask& task, const Tiling& tiling) {
  std::vector<TileProgram::Slot> slots;
  for (const ArrayView& input : task.inputs) {
    slots.push_back({input.dtype, tiling.isUniform(static_cast<int>(slots.size())) ? 0 : -1});
  }
  return slots;
}

class FusedRoutine final : public Routine {
 public:
  explicit FusedRoutine(const FusedTask& task)
      : tiling_(task),
        program_(task.code, inputSlots(task, tiling_), task.outputs),
        inputCount_(static_cast<int>(task.inputs.size())),
        operandCount_(static_cast<int>(tiling_.sizes.size())) {
    std::vector<int64_t> wholeBytes;
    int64_t allBytes = 0;
    int64_t picoseconds = program_.picoseconds;
    for (int i = 0; i < operandCount_; ++i) {
      const ArrayView& view = i < inputCount_ ? task.inputs[i] : task.outputs[i - inputCount_];
      wholeBytes.push_back(std::min(view.endByte - view.firstByte, view.length * tiling_.sizes[i]) *
                           task.repeats[i]);
      allBytes += wholeBytes.back();
      if (!tiling_.isUniform(i)) picoseconds += 12 * tiling_.sizes[i];
    }
    nanoseconds_ =
        static_cast<double>(task.outputs[0].length) * static_cast<double>(picoseconds) * 1e-3;
    const bool isLarge = std::ranges::max(wholeBytes) >= kLargeBytes;
    tiling_.chooseSizes((isLarge ? knob("TILE", 1024) : knob("STILE", 4096)) /
                        program_.widestElement);
    registerBytes_ =
        roundUp(std::max(tiling_.tileRows * tiling_.tileColumns * program_.widestElement,
                         kMaxGranuleBytes),
                kCacheLine) +
        kCacheLine;
    registerCount_ = program_.registerCount;
    for (int i = 0; i < inputCount_; ++i) planInput(i, task, wholeBytes[i] >= kLargeBytes);
    for (int i = inputCount_; i < operandCount_; ++i)
      planOutput(i, wholeBytes[i] >= kLargeBytes &&
                        (knob("ST", -1) < 0 ? exceedsCache(allBytes) : knob("ST", 0)));
    lookAhead_ = knob("AHEAD", 2048);
    slotsBytes_ = roundUp(std::ssize(program_.slots) * int64_t{sizeof(std::byte*)}, kCacheLine);
  }

  void run(const Backend& backend, std::byte* const* data) const override {
    const int threads =
        threadsFor(nanoseconds_, static_cast<const CpuBackend&>(backend).threadLimit());
    const int64_t workerBytes = slotsBytes_ + (registerCount_ * registerBytes_);
    const Scratch scratch(threads * workerBytes);
    // A shorter first tile puts the later ones of a lone row on the output's cache lines.
    const bool isLoneRow = tiling_.rows.size == 1 && tiling_.tileColumns < tiling_.columns.size;
    const int64_t skew =
        isLoneRow
            ? static_cast<int64_t>(reinterpret_cast<uintptr_t>(data[inputCount_]) % kCacheLine) /
                  tiling_.sizes[inputCount_] % tiling_.tileColumns
            : 0;
    const Counts counts{divideUp(tiling_.columns.size + skew, tiling_.tileColumns),
                        divideUp(tiling_.rows.size, tiling_.tileRows), skew};
    parallelFor(counts.alongRow * counts.alongColumn * tiling_.outerCount, threads,
                [&](int64_t first, int64_t end, int worker) {
                  runTiles(data, counts, first, end, scratch.data() + (worker * workerBytes));
                });
  }

 private:
  struct Operand {
    int index;
    int32_t slot;
    int32_t home = -1;   // its register, unless the kernels reach the array itself
    bool isFar = false;  // prefetch it, or stream it
    GridCopy copy = nullptr;
  };

  struct alignas(kCacheLine) Repeated {
    std::array<std::byte, kMaxGranuleBytes> bytes;
    int32_t slot;
  };

  struct Counts {
    int64_t alongRow;
    int64_t alongColumn;
    int64_t skew;
  };

  struct Tile {
    int64_t column;
    int64_t columns;
    int64_t rows;
  };

  // What an input's register holds, which the next tile may want too.
  struct Staged {
    const std::byte* from;
    int64_t columns;
    int64_t rows;
  };

  void planInput(int index, const FusedTask& task, bool isLarge) {
    const int64_t size = tiling_.sizes[index];
    const GridCopy copy = gridCopyFor(size);
    if (task.constants[index] != nullptr &&
        task.inputs[index].endByte - task.inputs[index].firstByte == size &&
        tiling_.isUniform(index)) {
      Repeated& repeated = constants_.emplace_back();
      repeated.slot = index;
      copy({repeated.bytes.data(), 0, size}, {const_cast<std::byte*>(task.constants[index]), 0, 0},
           1, kMaxGranuleBytes / size);
    } else if (tiling_.isContiguous(index)) {
      inputs_.push_back({index, index, -1, isLarge && knob("PF", 1)});
    } else {
      inputs_.push_back({index, index, registerCount_++, false, copy});
    }
  }

  void planOutput(int index, bool streams) {
    const int32_t slot = program_.outputSlots[index - inputCount_];
    const bool isContiguous = tiling_.isContiguous(index);
    const bool isDirect = isContiguous && slot == program_.lastWritten &&
                          std::ranges::count(program_.outputSlots, slot) == 1;
    outputs_.push_back({index, slot, isDirect ? -1 : program_.slots[slot].home,
                        streams && isContiguous, gridCopyFor(tiling_.sizes[index])});
  }

  void runTiles(std::byte* const* data, const Counts& counts, int64_t first, int64_t end,
                std::byte* memory) const {
    auto** slots = reinterpret_cast<std::byte**>(memory);
    const auto registerAt = [&](int32_t home) {
      return memory + slotsBytes_ + (home * registerBytes_);
    };
    for (size_t i = inputCount_; i < program_.slots.size(); ++i)
      slots[i] = registerAt(std::max(program_.slots[i].home, 0));
    for (const Repeated& constant : constants_)
      slots[constant.slot] = const_cast<std::byte*>(constant.bytes.data());
    std::array<Staged, kMaxFusedOperands> staged;
    for (const Operand& input : inputs_) {
      staged[input.index].from = nullptr;
      if (input.home >= 0) slots[input.slot] = registerAt(input.home);
    }
    // An output that is also an input is in the cache already.
    uint32_t streamed = 0;
    for (const Operand& output : outputs_) {
      if (output.isFar &&
          std::find(data, data + inputCount_, data[output.index]) == data + inputCount_)
        streamed |= 1U << output.index;
    }

    int64_t piece = first % counts.alongRow;
    int64_t band = first / counts.alongRow % counts.alongColumn;
    int64_t outer = first / counts.alongRow / counts.alongColumn;
    Addresses starts = startsOf(data, outer, band);
    for (; first < end; ++first, ++piece) {
      if (piece == counts.alongRow) {
        piece = 0;
        if (++band == counts.alongColumn) {
          starts = startsOf(data, ++outer, band = 0);
        } else {
          for (int i = 0; i < operandCount_; ++i)
            starts[i] += tiling_.tileRows * tiling_.rows.steps[i];
        }
      }
      const int64_t start = (piece * tiling_.tileColumns) - counts.skew;
      const int64_t column = std::max<int64_t>(start, 0);
      const Tile tile{column, std::min(start + tiling_.tileColumns, tiling_.columns.size) - column,
                      std::min(tiling_.tileRows, tiling_.rows.size - (band * tiling_.tileRows))};
      for (const Operand& input : inputs_)
        read(input, gridOf(input, starts, tile), tile, slots, staged[input.index]);
      compute(starts, tile, slots, streamed);
    }
    if (streamed != 0) finishStreaming();
  }

  [[nodiscard]] Addresses startsOf(std::byte* const* data, int64_t outer, int64_t band) const {
    Addresses starts;
    for (int i = 0; i < operandCount_; ++i)
      starts[i] = data[i] + (band * tiling_.tileRows * tiling_.rows.steps[i]);
    for (size_t axis = 0; outer != 0; outer /= tiling_.outer[axis++].size) {
      const int64_t index = outer % tiling_.outer[axis].size;
      for (int i = 0; i < operandCount_; ++i) starts[i] += index * tiling_.outer[axis].steps[i];
    }
    return starts;
  }

  [[nodiscard]] Grid gridOf(const Operand& operand, const Addresses& starts,
                            const Tile& tile) const {
    const int64_t step = tiling_.columns.steps[operand.index];
    return {starts[operand.index] + (tile.column * step), tiling_.rows.steps[operand.index], step};
  }

  void read(const Operand& input, Grid from, const Tile& tile, std::byte** slots,
            Staged& staged) const {
    const int64_t size = tiling_.sizes[input.index];
    if (input.home < 0) {
      slots[input.slot] = from.data;
      // The hardware prefetcher runs dry while a tile is computed.
      if (input.isFar) prefetch(from.data, lookAhead_, tile.rows * tile.columns * size);
      return;
    }
    if (staged.from == from.data && staged.columns == tile.columns && staged.rows >= tile.rows)
      return;
    staged = {from.data, tile.columns, tile.rows};
    if (program_.slots[input.slot].positionMask == 0) {
      input.copy({slots[input.slot], 0, size}, {from.data, 0, 0}, 1, kMaxGranuleBytes / size);
    } else {
      input.copy({slots[input.slot], tile.columns * size, size}, from, tile.rows, tile.columns);
    }
  }

  void compute(const Addresses& starts, const Tile& tile, std::byte** slots,
               uint32_t streamed) const {
    const auto isStreamed = [&](const Operand& output) {
      return ((streamed >> output.index) & 1) != 0;
    };
    for (const Operand& output : outputs_) {
      if (output.home < 0 && !isStreamed(output))
        slots[output.slot] = gridOf(output, starts, tile).data;
    }
    program_.run(slots, tile.rows * tile.columns);
    for (const Operand& output : outputs_) {
      const int64_t size = tiling_.sizes[output.index];
      if (isStreamed(output)) {
        stream_(gridOf(output, starts, tile).data, slots[output.slot],
                tile.rows * tile.columns * size);
      } else if (output.home >= 0) {
        output.copy(gridOf(output, starts, tile), {slots[output.slot], tile.columns * size, size},
                    tile.rows, tile.columns);
      }
    }
  }

  Tiling tiling_;
  TileProgram program_;
  int inputCount_;
  int operandCount_;
  std::vector<Repeated> constants_;
  std::vector<Operand> inputs_;
  std::vector<Operand> outputs_;
  StreamCopy stream_ = streamCopy();
  int32_t registerCount_;
  int64_t registerBytes_;
  int64_t slotsBytes_;
  int64_t lookAhead_;
  double nanoseconds_;
};

}  // namespace

std::unique_ptr<Routine> compileFused(const FusedTask& task) {
  return std::make_unique<FusedRoutine>(task);
}

}  // namespace opnum
