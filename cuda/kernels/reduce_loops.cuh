// One reduction kernel for each functor and compute type.
#pragma once

#include "cuda/kernels/families.h"
#include "gpu/kernels/reduction.cuh"

namespace opnum::gpu {

// What DISPATCH_BY_OPNUM selects from.
template <int... kInput>
struct ReduceLoops {
  template <class Op, class T>
  static ReduceKernel kernel() {
    using Folding = Reduction<Op, T, kInput...>;
    return {reduce<Folding>, sizeof(typename Folding::Wide), kDTypeOf<typename Folding::W>};
  }

  template <class Op, const TypeRule& kRule>
  static ReduceKernel select(DType computeType) {
    return selectByDType<kRule>(computeType, []<class T>(T) { return kernel<Op, T>(); });
  }
};

using SingleReduceLoops = ReduceLoops<0>;
using PairedReduceLoops = ReduceLoops<0, 1>;

}  // namespace opnum::gpu
