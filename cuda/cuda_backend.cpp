#include "cuda/cuda_backend.h"

#include "cuda/cub_calls.h"

namespace opnum::cuda {

CudaBackend::CudaBackend(const Backend& host, int device, std::optional<void*> stream)
    : GpuBackend(host, OPNUM_DEVICE_CUDA, device), stream_(device, stream) {}

// What every NVIDIA GPU gives a block without being asked.
gpu::GpuBackend::Limits CudaBackend::limits() const {
  return {.blockThreads = 1024, .sharedBytes = 47 << 10, .compilesOnFirstUse = false};
}

void CudaBackend::checkHolds(const ArrayView& array, std::string_view argument) const {
  const ScopedDevice current(index());
  for (const int64_t byte : {array.firstByte, array.endByte - 1}) {
    cudaPointerAttributes attributes{};
    check(cudaPointerGetAttributes(&attributes, array.data + byte), "looking up a pointer");
    if (attributes.type == cudaMemoryTypeManaged) continue;
    if (attributes.type != cudaMemoryTypeDevice) {
      fail(OPNUM_INVALID_ARGUMENT, argument,
           byte == array.firstByte ? " is not in" : " reaches beyond",
           " the memory of CUDA device ", index());
    }
    if (attributes.device != index())
      fail(OPNUM_INVALID_ARGUMENT, argument, " is on CUDA device ", attributes.device,
           ", but the context is on ", index());
  }
}

std::byte* CudaBackend::allocate(int64_t bytes) const {
  const ScopedDevice current(index());
  return allocateInOrder(stream_, bytes);
}

std::byte* CudaBackend::allocateShared(int64_t bytes) const {
  const ScopedDevice current(index());
  return cuda::allocateShared(stream_, bytes);
}

void CudaBackend::fill(std::byte* memory, uint8_t byte, int64_t bytes) const {
  const ScopedDevice current(index());
  check(cudaMemsetAsync(memory, byte, bytes, stream_.handle()), "filling memory");
}

void CudaBackend::upload(std::byte* to, const std::byte* from, int64_t bytes) const {
  const ScopedDevice current(index());
  stream_.copy(to, from, bytes, cudaMemcpyHostToDevice);
}

void CudaBackend::download(std::byte* to, const std::byte* from, int64_t bytes) const {
  const ScopedDevice current(index());
  stream_.copy(to, from, bytes, cudaMemcpyDeviceToHost);
}

void CudaBackend::synchronize() const {
  const ScopedDevice current(index());
  stream_.synchronize();
}

void CudaBackend::synchronizeAllStreams() const {
  const ScopedDevice current(index());
  synchronizeDevice();
}

void CudaBackend::orderStreams(void* earlier, void* later) const {
  const ScopedDevice current(index());
  cuda::orderStreams(static_cast<cudaStream_t>(earlier), static_cast<cudaStream_t>(later));
}

void CudaBackend::enqueue(const gpu::Launch& launch) const {
  const ScopedDevice current(index());
  auto* arguments = const_cast<std::byte*>(launch.arguments.data());
  // CUDA reads only the first. The tests' emulator reads the second.
  std::array<void*, 2> list = {arguments, const_cast<gpu::Launch*>(&launch)};
  check(cudaLaunchKernel(launch.kernel, dim3(static_cast<unsigned>(launch.grid.blocks)),
                         dim3(static_cast<unsigned>(launch.grid.threads)), list.data(),
                         static_cast<size_t>(launch.grid.sharedBytes), stream_.handle()),
        "launching a kernel");
}

void CudaBackend::sortWords(const gpu::WordSort& sort) const { sortWithCub(*this, sort); }

gpu::GpuBackend::ScanIntegers CudaBackend::integerScanner() const { return scanWithCub; }

bool CudaBackend::tryToMultiply(const gpu::Product& product,
                                const PerOperand<std::byte*>& data) const {
  const ScopedDevice current(index());
  return cublas_.tryToMultiply(product, data);
}

}  // namespace opnum::cuda
