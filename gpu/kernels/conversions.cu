// Casts whose dtypes are known only at run time.

#include "gpu/kernels/access.cuh"

namespace opnum::gpu {

template <class T>
__device__ T loadCasting(const std::byte* address, DType dtype) {
  return visitOnDevice(dtype, [=]<class From>(From) { return cast<T>(*global<From>(address)); });
}

template <class T>
__device__ void storeCasting(std::byte* address, DType dtype, T value) {
  visitOnDevice(dtype, [=]<class To>(To) { *global<To>(address) = cast<To>(value); });
}

#define OPNUM_ROW(constant, T)                                   \
  template __device__ T loadCasting<T>(const std::byte*, DType); \
  template __device__ void storeCasting<T>(std::byte*, DType, T);
OPNUM_ELEMENTS(OPNUM_ROW)
#undef OPNUM_ROW

__device__ Element castElement(Element element, DType from, DType to) {
  return visitOnDevice(from, [=]<class From>(From) {
    return visitOnDevice(to, [=]<class To>(To) { return elementOf(cast<To>(as<From>(element))); });
  });
}

}  // namespace opnum::gpu
