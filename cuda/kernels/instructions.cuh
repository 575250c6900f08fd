// The body of applyInstruction, for the files that compile it.
#pragma once

#include "gpu/kernels/functor_table.cuh"

namespace opnum::gpu {

template <class T>
__device__ Element applyInstruction(const FusedInstruction* instruction, Element x, Element y,
                                    Element w) {
  return elementOf(applyNumbered(instruction->functor, instruction->parameters, as<Slot<T>>(x),
                                 as<Slot<T>>(y), as<Slot<T>>(w)));
}

#define OPNUM_COMPILE_INSTRUCTIONS(T)                                                        \
  template __device__ Element applyInstruction<T>(const FusedInstruction*, Element, Element, \
                                                  Element)

}  // namespace opnum::gpu
