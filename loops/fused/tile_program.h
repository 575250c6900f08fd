// Fused code as passes of kernels over one tile.
#pragma once

#include <vector>

#include "loops/fused/chain_code.h"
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
    int32_t home = -1;  // its register
  };

  // An input whose mask is 0 is one value, repeated.
  TileProgram(const FusedCode& code, std::vector<Slot> inputs, std::span<const ArrayView> outputs);

  // Lets slow kernels do the prefetching, which then costs no time. `lookAheads` is as in
  // ChainCode, and the entries that they take over are cleared.
  void prefetchDuringKernels(std::span<int32_t> lookAheads);

  [[nodiscard]] bool hasSlowKernel() const;

  // Worth its microseconds for large work. It takes over the prefetching likewise. False if some
  // chain is left to the interpreter.
  bool generateCode(std::span<int32_t> lookAheads);

  [[nodiscard]] size_t passCount() const { return passes_.size(); }

  // Whether `run` can write the last slot past the cache, if that starts on a cache line.
  [[nodiscard]] bool canStream() const { return static_cast<bool>(passes_.back().code); }

  void run(std::byte* const* slots, int64_t count, bool streams) const {
    for (const Pass& pass : passes_) {
      if (pass.chain != nullptr) {
        const int64_t whole = pass.code ? (count << pass.sizeShift) & -ChainCode::kStepBytes : 0;
        if (whole > 0) pass.code.run(slots, whole, streams && &pass == &passes_.back());
        if (whole >> pass.sizeShift < count)
          pass.chain(pass.links, slots, whole >> pass.sizeShift, count);
      } else {
        const auto& [x, y, w] = pass.inputs;
        KernelArguments arguments{slots[pass.output],
                                  {slots[x], slots[y], slots[w]},
                                  pass.positionMasks,
                                  &pass.parameters};
        for (size_t i = 0; i < pass.fetches.size(); ++i)
          arguments.upcoming[i] =
              addressAhead(slots[pass.fetches[i].slot], pass.fetches[i].lookAhead);
        pass.kernel.run(arguments, count);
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
  struct Fetch {
    int32_t slot;
    int32_t lookAhead;
  };

  // A kernel, or else a chain.
  struct Pass {
    Kernel kernel;
    ParameterValues parameters;
    std::array<int32_t, kMaxInputs> inputs{};
    std::array<int64_t, kMaxInputs> positionMasks{};
    int32_t output = 0;
    std::vector<Fetch> fetches;
    ChainKernel chain = nullptr;
    std::vector<Link> links;
    ChainCode code;
    int sizeShift = 0;
  };

  int32_t addSlot(DType dtype);
  int32_t addKernel(const Kernel& kernel, std::span<const int32_t> inputs,
                    const ParameterValues& parameters);
  int32_t addLink(Link::Code code, std::span<const int32_t> inputs);
  int32_t addInstruction(const FusedCode::Instruction& instruction,
                         std::span<const int32_t> slotOfValue);
  int32_t converted(int32_t slot, DType dtype);
  void dropIdleStores();
  void assignRegisters();

  std::vector<Pass> passes_;
  std::vector<std::array<int32_t, 2>>
      conversions_;  // a slot, and one that holds it in another dtype
};

}  // namespace opnum
