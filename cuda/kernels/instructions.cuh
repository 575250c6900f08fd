// The body of applyInstruction, for the files that compile it.
#pragma once

#include "cuda/kernels/functor_table.cuh"

namespace opnum::cuda {

template <class T>
__device__ Element applyInstruction(const FusedInstruction* instruction, Element x, Element y,
                                    Element w) {
  return FunctorTable::call<T, ApplyToSlots<T>>(FunctorTable::Numbers(), instruction->functor,
                                                instruction->parameters, x, y, w);
}

#define OPNUM_COMPILE_INSTRUCTIONS(T)                                                        \
  template __device__ Element applyInstruction<T>(const FusedInstruction*, Element, Element, \
                                                  Element)

}  // namespace opnum::cuda
