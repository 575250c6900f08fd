// Takes the place of cblas_matmul.cpp in a build without BLAS.

#include "loops/cblas_matmul.h"

opnum::CblasKernel opnum::cblasKernel(const Product& /*product*/, DType /*dtype*/) {
  return nullptr;
}
