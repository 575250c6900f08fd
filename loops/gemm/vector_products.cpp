// A complex product is two real ones over the same matrix, whose parts lie side by side.

#include "loops/gemm/vector_products.h"

#include "helpers/elements.h"
#include "loops/runtime/memory.h"

namespace opnum {
namespace {

using RealKernel = VectorProductKernels::Kernel;

// So few that the second product finds the matrix in the cache.
constexpr int64_t kRowsTogether = 8;
constexpr int64_t kColumnPiece = 1024;

// The vectors are (re, -im) for the real parts, and (im, re) for the imaginary ones.
template <class T>
void multiplyComplexRows(RealKernel dots, const VectorProduct& p, std::byte* spare) {
  const auto* vector = reinterpret_cast<const ComplexOf<T>*>(p.vector);
  auto* expanded = reinterpret_cast<ComplexOf<T>*>(spare);
  for (int64_t k = 0; k < p.depth; ++k) {
    expanded[k] = {vector[k].re, -vector[k].im};
    expanded[p.depth + k] = {vector[k].im, vector[k].re};
  }
  for (int64_t row = 0; row < p.length; row += kRowsTogether) {
    VectorProduct real = p.part(row, kRowsTogether);
    real.depth *= 2;
    for (int64_t part = 0; part < 2; ++part, real.z += sizeof(T)) {
      real.vector = reinterpret_cast<const std::byte*>(expanded + (part * p.depth));
      dots(real, nullptr);
    }
  }
}

// The matrix times the vector's real parts, plus i times that with its imaginary ones.
template <class T>
void multiplyComplexColumns(RealKernel scaledColumns, const VectorProduct& p, std::byte* scratch) {
  auto* sums = reinterpret_cast<ComplexOf<T>*>(scratch + kMatmulScratchBytes);
  for (int64_t first = 0; first < p.length; first += kColumnPiece) {
    const VectorProduct piece = p.part(first, kColumnPiece);
    VectorProduct real = piece;
    real.length *= 2;
    real.zStep = real.steps.row = sizeof(T);
    for (int64_t part = 0; part < 2; ++part, real.vector += sizeof(T)) {
      real.z = reinterpret_cast<std::byte*>(sums + (part * kColumnPiece));
      scaledColumns(real, scratch);
    }
    for (int64_t i = 0; i < piece.length; ++i) {
      *reinterpret_cast<ComplexOf<T>*>(piece.z + (i * piece.zStep)) = {
          sums[i].re - sums[kColumnPiece + i].im, sums[i].im + sums[kColumnPiece + i].re};
    }
  }
}

}  // namespace

VectorMultiplier::VectorMultiplier(const VectorProduct& prototype, DType dtype)
    : dtype_(dtype),
      hasRows_(prototype.steps.column == sizeOf(dtype) && prototype.vectorStep == sizeOf(dtype) &&
               prototype.depth > 1) {
  if (!hasRows_ && (prototype.steps.row != sizeOf(dtype) || prototype.length == 1)) return;
  const VectorProductKernels kernels = vectorProductKernels(partTypeOf(dtype));
  kernel_ = hasRows_ ? kernels.dots : kernels.scaledColumns;
  if (kindOf(dtype) == Kind::kComplex)
    scratchBytes_ +=
        roundUp(2 * (hasRows_ ? prototype.depth : kColumnPiece) * sizeOf(dtype), kCacheLine);
}

void VectorMultiplier::multiply(const VectorProduct& product, std::byte* scratch) const {
  if (dtype_ == DType::COMPLEX64) {
    (hasRows_ ? multiplyComplexRows<float> : multiplyComplexColumns<float>)(kernel_, product,
                                                                            scratch);
  } else if (dtype_ == DType::COMPLEX128) {
    (hasRows_ ? multiplyComplexRows<double> : multiplyComplexColumns<double>)(kernel_, product,
                                                                              scratch);
  } else {
    kernel_(product, scratch);
  }
}

}  // namespace opnum
