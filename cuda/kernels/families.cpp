#include "cuda/kernels/families.h"

#include "ops/catalogue/family_dispatch.h"

namespace opnum::gpu {

TransformKernel functorKernel(const OpInfo& op, DType computeType) {
  const auto find = finderFor(op.family, unaryKernel, strictKernel, arithmeticKernel, logicKernel);
  return find(op, computeType);
}

ReduceKernel reduceKernel(const OpInfo& op, DType computeType) {
  const bool counts = op.family == Family::REDUCE_BOOL || op.family == Family::REDUCE_LONG ||
                      op.family == Family::INDEX_REDUCE;
  return (counts ? countingReduceKernel : arithmeticReduceKernel)(op, computeType);
}

}  // namespace opnum::gpu
