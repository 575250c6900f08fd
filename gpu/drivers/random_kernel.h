#pragma once

#include "gpu/drivers/kernel.h"
#include "opnum/random.h"

namespace opnum::gpu {

struct RandomArguments {
  Operand z;
  int64_t elementBytes;
  const std::byte* inputs[2];  // null if not given
  const std::byte* tables[2];  // weights, and the values that they choose, in the kernel's type
  int64_t tableLength;
  int64_t length;
  int64_t offset;
  opnumRandomState state;
  Element stream;  // from philoxStreamOf
  KernelParameters parameters;
  bool rescales;  // then a stateless float is multiplied by parameter 1, and parameter 0 is added
};

struct RandomKernel {
  Kernel<RandomArguments> function;
  DType type;
  int64_t threadElements;
};

RandomKernel randomKernel(const OpInfo& op, DType computeType);

Element philoxStreamOf(opnumRandomState state);

}  // namespace opnum::gpu
