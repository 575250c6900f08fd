#include "opencl/opencl_backend.h"

#include "opencl/merge_sort.h"

namespace opnum::opencl {

OpenclBackend::OpenclBackend(const Backend& host, int32_t device)
    : GpuBackend(host, OPNUM_DEVICE_OPENCL, device), queue_(Queue::of(device)) {}

OpenclBackend::~OpenclBackend() {
  try {
    queue_.synchronize();
  } catch (...) {  // NOLINT(bugprone-empty-catch): there is nobody to tell
  }
}

// A GPU's driver may allow a kernel that has many registers no more than the least size of block.
gpu::GpuBackend::Limits OpenclBackend::limits() const {
  return {.blockThreads = gpu::kBlockThreads,
          .sharedBytes = std::min<int64_t>(queue_.hardware().sharedBytes, 64 << 10),
          .compilesOnFirstUse = true};
}

void OpenclBackend::checkHolds(const ArrayView& array, std::string_view argument) const {
  const int64_t held = queue_.pool().bytesFrom(array.data + array.firstByte);
  if (held < array.endByte - array.firstByte)
    fail(OPNUM_INVALID_ARGUMENT, argument, held == 0 ? " is not in" : " reaches beyond",
         " the memory of OpenCL device ", index());
}

std::byte* OpenclBackend::allocate(int64_t bytes) const {
  if (std::byte* memory = queue_.pool().tryToAllocate(bytes)) return memory;
  const int64_t most = queue_.hardware().mostAllocationBytes;
  fail(OPNUM_OUT_OF_MEMORY, "out of memory: cannot allocate ", bytes, " bytes on OpenCL device ",
       index(), bytes > most ? concat(", which gives at most ", most, " in one piece") : "");
}

void OpenclBackend::fill(std::byte* memory, uint8_t byte, int64_t bytes) const {
  check(clEnqueueSVMMemFill(queue_.handle(), memory, &byte, 1, bytes, 0, nullptr, nullptr),
        "filling memory");
}

void OpenclBackend::upload(std::byte* to, const std::byte* from, int64_t bytes) const {
  check(clEnqueueSVMMemcpy(queue_.handle(), CL_TRUE, to, from, bytes, 0, nullptr, nullptr),
        "a copy");
}

// OpenCL tells the direction by the addresses.
void OpenclBackend::download(std::byte* to, const std::byte* from, int64_t bytes) const {
  upload(to, from, bytes);
}

void OpenclBackend::orderStreams(void* earlier, void* later) const {
  orderQueues(static_cast<cl_command_queue>(earlier), static_cast<cl_command_queue>(later));
}

void OpenclBackend::sortWords(const gpu::WordSort& sort) const { gpu::mergeSort(*this, sort); }

}  // namespace opnum::opencl
