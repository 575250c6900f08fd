// Exact products of quantised arrays, as int32. A zero point need not exist.
#pragma once

#include "ops/library/onnx/call.h"

namespace opnum::onnx {

// (a - aZero) (b - bZero), as NumPy's matmul. A vector of zero points goes with a's rows, or with
// b's columns.
Term integerProduct(const Term& a, const Ref& aZero, const Ref& b, const Ref& bZero);

// By the node's attributes. The result has its channels last, and so may the weights' zero points.
Term integerCorrelation(const Call& call, const Ref& x, const Ref& xZero, const Ref& weights,
                        const Ref& weightsZero);

}  // namespace opnum::onnx
