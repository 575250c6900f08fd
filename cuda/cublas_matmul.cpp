// cuBLAS is column-major, so it computes z's transpose as that of y times that of x.

#include "cuda/cublas_matmul.h"

#include <cublas_v2.h>

#include <algorithm>

#include "gpu/drivers/kernel.h"

namespace opnum::cuda {
namespace {

using gpu::Product;
using Axis = Product::Axis;

void check(cublasStatus_t status, std::string_view action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail(status == CUBLAS_STATUS_ALLOC_FAILED ? OPNUM_OUT_OF_MEMORY : OPNUM_DEVICE_ERROR,
       "cuBLAS failed in ", action, ": ", cublasGetStatusString(status));
}

struct MatrixForm {
  cublasOperation_t operation;
  int leading;
};

// Of a matrix whose first axis has `count` elements `step` bytes apart, and whose second has
// `others`.
std::optional<MatrixForm> formOf(int64_t count, int64_t step, int64_t others, int64_t otherStep,
                                 int64_t size) {
  for (const cublasOperation_t operation : {CUBLAS_OP_N, CUBLAS_OP_T}) {
    const int64_t leading = others == 1 ? count : otherStep / size;
    if ((count == 1 || step == size) && leading >= count && leading <= INT32_MAX)
      return MatrixForm{operation, static_cast<int>(leading)};
    std::swap(count, others);
    std::swap(step, otherStep);
  }
  return {};
}

cudaDataType_t dataTypeOf(DType dtype) {
  if (kindOf(dtype) == Kind::kComplex) return dtype == DType::COMPLEX64 ? CUDA_C_32F : CUDA_C_64F;
  if (contains(kHalves, dtype)) return dtype == DType::FLOAT16 ? CUDA_R_16F : CUDA_R_16BF;
  return dtype == DType::FLOAT32 ? CUDA_R_32F : CUDA_R_64F;
}

// It came with compute capability 8.
bool hasBFloat16(int device) {
  int major = 0;
  cuda::check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device),
              "describing the device");
  return major >= 8;
}

// Removes the longest of the axes that pass the test. It gives one of size 1 if none does.
template <class Test>
Axis takeLongest(std::vector<Axis>& axes, const Test& test) {
  const auto found = std::ranges::max_element(
      axes, {}, [&](const Axis& axis) { return test(axis) ? axis.size : 0; });
  if (found == axes.end() || !test(*found)) return {1, {}};
  const Axis axis = *found;
  axes.erase(found);
  return axis;
}

}  // namespace

Cublas::~Cublas() {
  if (handle_ == nullptr) return;
  try {
    const ScopedDevice current(stream_.device());
    check(cublasDestroy(handle_), "closing");
  } catch (...) {  // NOLINT(bugprone-empty-catch): there is nobody to tell
  }
}

bool Cublas::tryToMultiply(const Product& product, PerOperand<std::byte*> data) const {
  // Less work than this is not worth a call of its own.
  constexpr double kCallWork = 1 << 24;
  const int64_t size = sizeOf(product.dtype);
  // Tensor cores multiply halves exactly, and sum the products in float32.
  const DType zType = contains(kHalves, product.dtype) ? DType::FLOAT32 : product.dtype;
  const int64_t zSize = sizeOf(zType);
  const auto isAligned = [&](int operand) {
    return reinterpret_cast<uintptr_t>(data[operand]) % (operand == 0 ? zSize : size) == 0;
  };
  if (kindOf(product.dtype) < Kind::kFloat || product.depth.size() != 1 ||
      !std::ranges::all_of(std::array{0, 1, 2}, isAligned) ||
      (product.dtype == DType::BFLOAT16 && !hasBFloat16(stream_.device())))
    return false;
  std::vector<Axis> calls = product.outer;
  const Axis rows = takeLongest(calls, [](const Axis& axis) { return axis.strides[2] == 0; });
  const Axis batch =
      takeLongest(calls, [](const Axis& axis) { return std::ranges::min(axis.strides) >= 0; });
  const Axis& depth = product.depth[0];
  const auto y = formOf(product.columns, product.yColumnStep, depth.size, product.yDepthStep, size);
  const auto x = formOf(depth.size, depth.strides[1], rows.size, rows.strides[1], size);
  const auto z = formOf(product.columns, zSize, rows.size, rows.strides[0], zSize);
  if (!x || !y || !z || z->operation != CUBLAS_OP_N ||
      std::max({rows.size, batch.size, depth.size, product.columns}) > INT32_MAX)
    return false;
  int64_t callCount = 1;
  for (const Axis& axis : calls) callCount *= axis.size;
  if (callCount > 1 && static_cast<double>(batch.size * rows.size * product.columns) *
                               static_cast<double>(depth.size) <
                           kCallWork)
    return false;

  const Value one = Value(1.0).castTo(zType);
  const gpu::Element alpha = gpu::Element::of(one);
  const gpu::Element beta{};
  const cudaDataType_t type = dataTypeOf(product.dtype);
  // Neither of these lets it round operands to TF32.
  const cublasComputeType_t compute =
      partTypeOf(zType) == DType::FLOAT32 ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F;
  const std::scoped_lock lock(mutex_);
  if (handle_ == nullptr) {
    cublasHandle_t made = nullptr;
    check(cublasCreate(&made), "starting");
    std::unique_ptr<cublasContext, decltype(&cublasDestroy)> owned(made, cublasDestroy);
    check(cublasSetStream(made, stream_.handle()), "taking the stream");
    handle_ = owned.release();
  }
  for (int64_t call = 0; call < callCount; ++call) {
    PerOperand<std::byte*> at = data;
    IterationPlan::advance(at, calls, call);
    check(cublasGemmStridedBatchedEx(
              handle_, y->operation, x->operation, static_cast<int>(product.columns),
              static_cast<int>(rows.size), static_cast<int>(depth.size), &alpha, at[2], type,
              y->leading, batch.strides[2] / size, at[1], type, x->leading, batch.strides[1] / size,
              &beta, at[0], dataTypeOf(zType), z->leading, batch.strides[0] / zSize,
              static_cast<int>(batch.size), compute, CUBLAS_GEMM_DEFAULT),
          "a matrix product");
  }
  return true;
}

}  // namespace opnum::cuda
