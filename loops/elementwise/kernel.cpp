#include "loops/elementwise/kernel.h"

#include <algorithm>
#include <cstring>

#include "loops/elementwise/avx2_kernel.h"
#include "ops/catalogue/family_dispatch.h"

namespace opnum {

void Kernel::runTail(const KernelArguments& arguments, int64_t first, int64_t count) const {
  const int64_t inputSize = sizeOf(inputType);
  const int64_t outputSize = sizeOf(outputType);
  KernelArguments tail = arguments;
  if (first > 0 && std::ranges::count(arguments.inputs, arguments.output) == 0) {
    // Computing a few elements twice is cheaper than copying.
    const int64_t start = count - granule;
    tail.output += start * outputSize;
    for (int i = 0; i < inputCount; ++i)
      tail.inputs[i] += (start & tail.positionMasks[i]) * inputSize;
    function(tail, granule);
    return;
  }
  alignas(64) PerOperand<std::array<std::byte, kMaxGranuleBytes>> padded;
  for (int i = 0; i < inputCount; ++i) {
    if (tail.positionMasks[i] == 0) continue;
    std::byte* copy = padded[i + 1].data();
    // Stale bytes could be subnormal or huge, and send the whole granule down a slow path.
    std::memset(copy, 0, granule * inputSize);
    std::memcpy(copy, arguments.inputs[i] + (first * inputSize), (count - first) * inputSize);
    tail.inputs[i] = copy;
  }
  tail.output = padded[0].data();
  function(tail, granule);
  std::memcpy(arguments.output + (first * outputSize), tail.output, (count - first) * outputSize);
}

Kernel functorKernel(const OpInfo& op, DType computeType) {
  const bool comparesFloats =
      kindOf(computeType) == Kind::kFloat &&
      (op.family == Family::PAIRWISE_BOOL || op.family == Family::SCALAR_BOOL ||
       op.family == Family::BROADCAST_BOOL);
  if (comparesFloats || kindOf(computeType) == Kind::kComplex) {
    if (const Kernel kernel = avx2Kernel(op, computeType)) return kernel;
  }
  const auto find = finderFor(op.family, unaryKernel, strictKernel, arithmeticKernel, logicKernel);
  return find(op, computeType);
}

}  // namespace opnum
