#include "cuda/kernels/instructions.cuh"

namespace opnum::cuda {

OPNUM_COMPILE_INSTRUCTIONS(float);
OPNUM_COMPILE_INSTRUCTIONS(double);

}  // namespace opnum::cuda
