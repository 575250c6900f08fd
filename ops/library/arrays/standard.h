// What our own named ops share, and what a file format needs in order to write them as other ops.
#pragma once

#include "ops/library/named_op.h"

namespace opnum {

// 0, 1, ... as int64. A step computes them, where `positions` stores them as a constant.
Ref counting(ProgramBuilder& program, int64_t length);

// Ones on one diagonal, which counts upward from the main one, and zeros elsewhere.
Ref identityMatrix(ProgramBuilder& program, int64_t rows, int64_t columns, DType dtype,
                   int64_t diagonal = 0);

// NumPy's take_along_axis.
Ref takeAlongAxis(ProgramBuilder& program, const Ref& x, const Ref& indexes, int64_t axis);

void requireMatrices(const Ref& x);

inline void requireReal(const Ref& x, std::string_view name) {
  if (kindOf(x.dtype) == Kind::kComplex)
    fail(OPNUM_WRONG_DTYPE, name, " must be real, not ", x.dtype);
}

// Bools and integers count as float64.
inline DType inexactTypeOf(DType dtype) {
  return kindOf(dtype) < Kind::kFloat ? DType::FLOAT64 : dtype;
}

inline DType withoutHalves(DType dtype) {
  return contains(kHalves, dtype) ? DType::FLOAT32 : dtype;
}

inline Ref conjugateOf(ProgramBuilder& program, const Ref& x) {
  return kindOf(x.dtype) == Kind::kComplex ? program.apply("conj", {x}) : x;
}

// Of opnum_tile: one count for each axis of the result.
Shape repeatsOfAllAxes(const Attributes& attributes, int rank);

}  // namespace opnum
