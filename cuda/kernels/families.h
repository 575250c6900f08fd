// The kernels of each group of families, which are compiled apart.
#pragma once

#include "gpu/drivers/reduce_kernel.h"
#include "gpu/drivers/transform_kernel.h"

namespace opnum::gpu {

TransformKernel unaryKernel(const OpInfo& op, DType computeType);
TransformKernel strictKernel(const OpInfo& op, DType computeType);
TransformKernel arithmeticKernel(const OpInfo& op, DType computeType);
TransformKernel logicKernel(const OpInfo& op, DType computeType);

ReduceKernel arithmeticReduceKernel(const OpInfo& op, DType computeType);
ReduceKernel countingReduceKernel(const OpInfo& op, DType computeType);

}  // namespace opnum::gpu
