// C = alpha op(A) op(B) + beta C on column-major matrices, with the refusals that NVIDIA documents.

#include <cublas_v2.h>

#include <algorithm>
#include <complex>

#include "helpers/convert.h"

struct cublasContext {
  cudaStream_t stream = nullptr;
};

namespace {

struct Matrices {
  const void* data;
  cublasOperation_t operation;
  int64_t leading;
  int64_t stride;

  // cuBLAS's complex types are aligned to their whole size.
  template <class T>
  [[nodiscard]] T& at(int64_t matrix, int64_t row, int64_t column) const {
    const int64_t index = (matrix * stride) + (operation == CUBLAS_OP_N ? row + (column * leading)
                                                                        : column + (row * leading));
    return *reinterpret_cast<T*>(
        emulator::access(static_cast<const T*>(data) + index, sizeof(T), sizeof(T)));
  }
};

struct Gemm {
  int m;
  int n;
  int k;
  int count;
  Matrices a;
  Matrices b;
  Matrices c;

  template <class T, class Input = T>
  [[nodiscard]] std::function<void()> work(const void* alphaOnHost, const void* betaOnHost) const {
    return [*this, alpha = *static_cast<const T*>(alphaOnHost),
            beta = *static_cast<const T*>(betaOnHost)] {
      for (int64_t element = 0; element < int64_t{count} * m * n; ++element) {
        const int64_t matrix = element / m / n;
        const int64_t row = element % m;
        const int64_t column = element / m % n;
        T sum{};
        for (int i = 0; i < k; ++i)
          sum += opnum::convert<T>(a.at<Input>(matrix, row, i)) *
                 opnum::convert<T>(b.at<Input>(matrix, i, column));
        T& result = c.at<T>(matrix, row, column);
        result = beta == T{} ? alpha * sum : (alpha * sum) + (beta * result);
      }
    };
  }
};

}  // namespace

const char* cublasGetStatusString(cublasStatus_t status) {
  return status == CUBLAS_STATUS_EXECUTION_FAILED ? "an execution failed"
                                                  : "an unsupported value or parameter";
}

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmStridedBatchedEx(
    cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k,
    const void* alpha, const void* a, cudaDataType_t aType, int lda, long long strideA,
    const void* b, cudaDataType_t bType, int ldb, long long strideB, const void* beta, void* c,
    cudaDataType_t cType, int ldc, long long strideC, int batchCount,
    cublasComputeType_t computeType, cublasGemmAlgo_t /*algorithm*/) {
  if (std::min({m, n, k, batchCount}) < 0 || lda < std::max(1, transa == CUBLAS_OP_N ? m : k) ||
      ldb < std::max(1, transb == CUBLAS_OP_N ? k : n) || ldc < std::max(1, m))
    return CUBLAS_STATUS_INVALID_VALUE;
  const bool isSingle = cType == CUDA_R_32F || cType == CUDA_C_32F;
  const bool hasHalves = (aType == CUDA_R_16F || aType == CUDA_R_16BF) && cType == CUDA_R_32F;
  if ((aType != cType && !hasHalves) || bType != aType ||
      computeType != (isSingle ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F))
    return CUBLAS_STATUS_NOT_SUPPORTED;
  const Gemm gemm{m,
                  n,
                  k,
                  batchCount,
                  {a, transa, lda, strideA},
                  {b, transb, ldb, strideB},
                  {c, CUBLAS_OP_N, ldc, strideC}};
  const auto real = isSingle ? &Gemm::work<float> : &Gemm::work<double>;
  const auto complex =
      isSingle ? &Gemm::work<std::complex<float>> : &Gemm::work<std::complex<double>>;
  auto work = cType == CUDA_R_32F || cType == CUDA_R_64F ? real : complex;
  if (aType == CUDA_R_16F) work = &Gemm::work<float, opnum::Float16>;
  if (aType == CUDA_R_16BF) work = &Gemm::work<float, opnum::BFloat16>;
  return emulator::enqueue(handle->stream, (gemm.*work)(alpha, beta)) == cudaSuccess
             ? CUBLAS_STATUS_SUCCESS
             : CUBLAS_STATUS_EXECUTION_FAILED;
}
