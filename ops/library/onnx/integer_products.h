// Exact products of quantised arrays. A zero point or a bias need not exist.
#pragma once

#include "ops/library/onnx/call.h"

namespace opnum::onnx {

// (a - aZero) (b - bZero) as int32, by NumPy's matmul. A vector of zero points goes with a's rows,
// or with b's columns.
Term integerProduct(const Term& a, const Ref& aZero, const Ref& b, const Ref& bZero);

// By the node's attributes, as int32 or as whole floats. The result has its channels last, and so
// may the weights' zero points.
Term integerCorrelation(const Call& call, const Ref& x, const Ref& xZero, const Ref& weights,
                        const Ref& weightsZero, const Ref& bias = {});

// A float32 array that is (values - zero) * scale. Most quantised files have only such arrays and
// the usual ops, and mean the products between them to be exact.
void noteDequantised(const Term& z, const Ref& values, const Ref& scale, const Ref& zero);

// Neither exists unless both operands are noted as dequantised bytes, with one scale for the first
// and at most one for each column or filter of the second.
Ref productOfDequantised(const Term& a, bool transposesA, const Ref& b, bool transposesB);
Ref correlationOfDequantised(const Call& call);

}  // namespace opnum::onnx
