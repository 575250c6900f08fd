#include "cuda/runtime/stream.h"

namespace opnum::cuda {

Stream::Stream(int device, std::optional<void*> given) : device_(device), isOwn_(!given) {
  int hasPools = 0;
  check(cudaDeviceGetAttribute(&hasPools, cudaDevAttrMemoryPoolsSupported, device),
        "opening the device");
  if (hasPools == 0)
    fail(OPNUM_DEVICE_ERROR, "CUDA device ", device,
         " has no stream-ordered memory pools, which opnum needs");
  const ScopedDevice current(device);
  size_t freeBytes = 0;
  size_t totalBytes = 0;
  check(cudaMemGetInfo(&freeBytes, &totalBytes), "opening the device");
  memoryBytes_ = static_cast<int64_t>(totalBytes);
  if (!given) {
    check(cudaStreamCreateWithFlags(&handle_, cudaStreamNonBlocking), "making a stream");
    return;
  }
  handle_ = static_cast<cudaStream_t>(*given);
  if (handle_ == cudaStreamPerThread)
    fail(OPNUM_INVALID_ARGUMENT,
         "cudaStreamPerThread is another stream in each thread, but a context has one");
}

Stream::~Stream() {
  try {
    const ScopedDevice current(device_);
    dismiss(cudaStreamSynchronize(handle_));
    forgetStream(*this);
    if (isOwn_) dismiss(cudaStreamDestroy(handle_));
  } catch (...) {
    // CUDA has shut down.
    forgetStream(*this);
  }
}

void Stream::synchronize() const {
  check(cudaStreamSynchronize(handle_), "the work on its stream");
}

void Stream::copy(std::byte* to, const std::byte* from, int64_t bytes,
                  cudaMemcpyKind direction) const {
  check(cudaMemcpyAsync(to, from, bytes, direction, handle_), "a copy");
  synchronize();
}

void orderStreams(cudaStream_t earlier, cudaStream_t later) {
  const auto named = [](cudaStream_t stream) {
    return stream == nullptr ? cudaStreamLegacy : stream;
  };
  if (named(earlier) == named(later)) return;
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "making an event");
  const auto destroy = [](cudaEvent_t made) { dismiss(cudaEventDestroy(made)); };
  const std::unique_ptr<std::remove_pointer_t<cudaEvent_t>, decltype(destroy)> owned(event,
                                                                                     destroy);
  check(cudaEventRecord(event, earlier), "recording an event");
  check(cudaStreamWaitEvent(later, event, 0), "waiting for another stream");
}

}  // namespace opnum::cuda
