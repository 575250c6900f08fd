#pragma once

#include <mutex>

#include "cuda/runtime/stream.h"
#include "gpu/drivers/product.h"

struct cublasContext;

namespace opnum::cuda {

// One stream's cuBLAS handle, which is made when a product first needs it. Any thread may call.
class Cublas {
 public:
  explicit Cublas(const Stream& stream) : stream_(stream) {}
  ~Cublas();
  Cublas(const Cublas&) = delete;
  Cublas& operator=(const Cublas&) = delete;

  // `data` has z, x and y. False if cuBLAS cannot take the dtype or the layout.
  bool tryToMultiply(const gpu::Product& product, PerOperand<std::byte*> data) const;

 private:
  const Stream& stream_;
  mutable std::mutex mutex_;
  mutable cublasContext* handle_ = nullptr;
};

}  // namespace opnum::cuda
