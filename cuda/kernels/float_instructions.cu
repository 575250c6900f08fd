#include "cuda/kernels/instructions.cuh"

namespace opnum::gpu {

OPNUM_COMPILE_INSTRUCTIONS(float);
OPNUM_COMPILE_INSTRUCTIONS(double);

}  // namespace opnum::gpu
