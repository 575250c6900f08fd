// A model in halves hands float32 from one op of a layer to the next, as ONNX Runtime does on the
// CPU. That is more exact than rounding each time, and lets the passes find the layers.
#pragma once

#include "ops/library/onnx/call.h"

namespace opnum::onnx {

// If the op gains from that, the call's halves become float32, and their dtype is given.
std::optional<DType> widenHalves(Call& call);

// The result of such a call in that dtype. A later call finds the float32 behind it.
Ref narrowToHalves(ProgramBuilder& program, const Ref& z, DType dtype);

}  // namespace opnum::onnx
