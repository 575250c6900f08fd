#include "cuda/cuda_backend.h"

#include <atomic>

#include "cuda/drivers/drivers.h"
#include "ops/backend/algorithm_task.h"

namespace opnum::cuda {
namespace {

// The CPU's codes are not negative.
std::atomic<int32_t> lastRoutineCode = 0;

}  // namespace

CudaBackend::CudaBackend(const Backend& host, int device, std::optional<void*> stream)
    : Device(host), stream_(device, stream), routineCode_(--lastRoutineCode) {}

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

void CudaBackend::transform(const ElementwiseTask& task) const {
  const ScopedDevice current(index());
  runTransform(stream_, task);
}

void CudaBackend::transformEach(const ElementwiseTask& task,
                                std::span<const PerOperand<int64_t>> items,
                                bool independent) const {
  const ScopedDevice current(index());
  runTransformEach(stream_, task, items, independent);
}

void CudaBackend::moveSlices(const IndexedTask& task) const {
  const ScopedDevice current(index());
  runIndexed(stream_, task);
}

void CudaBackend::sort(const SortTask& task) const {
  const ScopedDevice current(index());
  runSort(stream_, task);
}

void CudaBackend::random(const RandomTask& task) const {
  const ScopedDevice current(index());
  runRandom(stream_, task);
}

void CudaBackend::reduce(const ReductionTask& task) const {
  const ScopedDevice current(index());
  runReduction(stream_, task);
}

void CudaBackend::alongAxis(const LineTask& task) const {
  const ScopedDevice current(index());
  runLines(stream_, task);
}

void CudaBackend::matmul(const MatmulTask& task) const {
  const ScopedDevice current(index());
  runMatmul(stream_, cublas_, task);
}

void CudaBackend::runAlgorithm(const AlgorithmTask& task) const {
  fail(OPNUM_UNSUPPORTED, nameOf(task.call.algorithm),
       " has no CUDA kernel; move its arrays to the CPU");
}

std::unique_ptr<Routine> CudaBackend::compile(const FusedTask& task) const {
  const ScopedDevice current(index());
  return compileFused(stream_, task);
}

std::unique_ptr<Routine> CudaBackend::compile(const ContractionTask& task) const {
  return compileContraction(task);
}

void CudaBackend::forEachBlock(int64_t count, int /*workers*/, BlockWork work) const {
  for (int64_t block = 0; block < count; ++block) work(*this, block, 0);
}

}  // namespace opnum::cuda
