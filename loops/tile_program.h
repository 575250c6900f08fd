// Fused code as passes of kernels over one tile.
#pragma once

#include <vector>

#include "loops/chain_kernel.h"
#include "ops/routine.h"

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

  void run(std::byte* const* slots, int64_t count) const {
    for (const Pass& pass : passes_) {
      if (pass.chain != nullptr) {
        pass.chain(pass.links, slots, count);
      } else {
        const auto& [x, y, w] = pass.inputs;
        pass.kernel.run({slots[pass.output],
                         {slots[x], slots[y], slots[w]},
                         pass.positionMasks,
                         &pass.parameters},
                        count);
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
  // A kernel, or else a chain.
  struct Pass {
    Kernel kernel;
    ParameterValues parameters;
    std::array<int32_t, kMaxInputs> inputs{};
    std::array<int64_t, kMaxInputs> positionMasks{};
    int32_t output = 0;
    ChainKernel chain = nullptr;
    std::vector<Link> links;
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
