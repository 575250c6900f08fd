// Fused code as passes of kernels over one tile.
#pragma once

#include <vector>

#include "loops/fused/chain_kernel.h"
#include "loops/fused/generated_code.h"
#include "loops/runtime/prefetch.h"
#include "ops/backend/routine.h"

namespace opnum {

// A slot is where a value's elements are during a tile. The first slots are the inputs'. The others
// live in registers: buffers of a tile's length, which later values use again.
class TileProgram {
 public:
  struct Slot {
    DType dtype;
    int64_t positionMask = -1;
    int32_t home = -1;                    // its register
    const std::byte* constant = nullptr;  // its one value, while the program is made
  };

  // An input whose mask is 0 is one value, repeated. Generated code is worth its microseconds only
  // for large work.
  TileProgram(const FusedCode& code, std::vector<Slot> inputs, std::span<const ArrayView> outputs,
              bool generatesCode);

  [[nodiscard]] bool hasSlowKernel() const;

  // How often a tile is gone through.
  [[nodiscard]] size_t sweepCount() const { return sweeps_.size(); }

  // Whether it is all one piece of generated code, which leaves nothing between its ops in memory.
  [[nodiscard]] bool isOneFormula() const {
    return sweeps_.size() == 1 && sweeps_[0].dtype != DType::BOOL;
  }

  // Generates the code. Slow kernels and generated code do the prefetching, which then costs no
  // time. `lookAheads` is as in GeneratedCode, and the entries that they take over are cleared.
  void finish(std::span<int32_t> lookAheads);

  // Whether `run` can write the last slot past the cache, if that starts on a cache line.
  [[nodiscard]] bool canStream() const { return static_cast<bool>(sweeps_.back().code); }

  void run(std::byte* const* data, int64_t count, bool streams) const {
    for (const Sweep& sweep : sweeps_) {
      const int shift = sweep.dtype == DType::FLOAT32 ? 2 : 3;
      const bool isLast = &sweep == &sweeps_.back();
      for (int64_t done = 0; done < count;) {
        if (sweep.code)
          done = sweep.code.run(data, done << shift, count << shift, streams && isLast) >> shift;
        const int64_t end = std::min(count, done + kInterpretedAtOnce);
        if (done < end) interpret(sweep, data, done, end);
        done = end;
      }
    }
  }

  std::vector<Slot> slots;
  std::vector<int32_t> outputSlots;
  // Nothing is read after this slot is written, so it can be an output even if that is an input.
  int32_t lastWritten = -1;
  int32_t registerCount = 0;
  int64_t widestElement = 1;
  int64_t picoseconds = 0;  // for one element

 private:
  // As many elements as keep the interpreter in the L1 cache.
  static constexpr int64_t kInterpretedAtOnce = 1024;

  struct Fetch {
    int32_t slot;
    int32_t lookAhead;
  };

  // Without an op it is a cast.
  struct Operation {
    const OpInfo* op;
    std::array<int32_t, kMaxInputs> inputs;
    int32_t output;

    [[nodiscard]] std::span<const int32_t> usedInputs() const {
      return std::span(inputs).first(op != nullptr ? op->operandCount : 1);
    }
  };

  // A kernel, which is one operation, or else a chain.
  struct Pass {
    std::vector<Operation> operations;
    Kernel kernel;
    ParameterValues parameters;
    std::vector<Fetch> fetches;
    ChainKernel chain = nullptr;
    std::vector<Link> links;
  };

  // Passes that generated code does at once, if it has a float dtype. Else it is one pass.
  struct Sweep {
    size_t firstPass;
    size_t endPass;
    DType dtype = DType::BOOL;
    GeneratedCode code = {};
  };

  // The passes in which a slot is written and last read.
  struct LiveRange {
    size_t first = 0;
    size_t last = 0;
  };

  int32_t addSlot(DType dtype);
  int32_t addKernel(const OpInfo* op, const Kernel& kernel, std::span<const int32_t> inputs,
                    const ParameterValues& parameters);
  int32_t addLink(const OpInfo& op, Link::Code code, std::span<const int32_t> inputs);
  int32_t addInstruction(const FusedCode::Instruction& instruction,
                         std::span<const int32_t> slotOfValue);
  int32_t converted(int32_t slot, DType dtype);
  void dropDeadStores();
  [[nodiscard]] std::vector<LiveRange> liveRanges() const;
  [[nodiscard]] std::optional<DType> recordableType(const Pass& pass) const;
  void formSweeps(bool generatesCode);
  void assignRegisters();
  void prefetchDuringKernels(std::span<int32_t> lookAheads);
  void generate(Sweep& sweep, std::span<int32_t> lookAheads);
  void fillFormula(const Sweep& sweep, Formula& formula) const;
  void interpret(const Sweep& sweep, std::byte* const* data, int64_t first, int64_t end) const;

  std::vector<Pass> passes_;
  std::vector<Sweep> sweeps_;
  std::vector<std::array<int32_t, 2>>
      conversions_;  // a slot, and one that holds it in another dtype
};

}  // namespace opnum
