// CUDA's runtime calls, over streams that do nothing until somebody waits for them.

#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <utility>

#include "gpu/launch.h"
#include "tests_cuda/emulator/machine.h"

struct CUstream_st {
  int device;
  std::deque<std::function<void()>> queued = {};
  uint64_t doneCount = 0;

  [[nodiscard]] uint64_t end() const { return doneCount + queued.size(); }
};

struct CUevent_st {
  std::shared_ptr<CUstream_st> stream;
  uint64_t end = 0;
};

struct CUmemPoolHandle_st {
  int device;
};

namespace emulator {
namespace {

using Stream = std::shared_ptr<CUstream_st>;

// Of the launch that is running.
opnum::gpu::Branches::Set announcedBranches;

// So that a program that never waits does not fill the host's memory.
constexpr size_t kLongestQueue = 256;

struct Runtime {
  std::recursive_mutex lock;
  std::map<cudaStream_t, Stream> streams;
  std::map<int, Stream> legacyStreams;
  std::string firstFault;
  int workingDevice = -2;
  pid_t starter = 0;
  std::set<int> devicesWithContext;
  std::map<int, size_t> keptBytes;  // by the pools of each device
};

Runtime& runtime = *new Runtime;
thread_local cudaError_t lastError = cudaSuccess;

// As in CUDA, a thread that needs a context and has none gets that of device 0.
int currentDevice() {
  contextDevice = std::max(contextDevice, 0);
  runtime.devicesWithContext.insert(contextDevice);
  return contextDevice;
}

// Runs one call. A fault outranks its own result.
template <class Call>
cudaError_t call(const Call& body) {
  const std::scoped_lock lock(runtime.lock);
  if (runtime.starter == 0) runtime.starter = getpid();
  cudaError_t status = cudaErrorInitializationError;
  if (runtime.starter == getpid() && runtime.firstFault.empty()) status = body();
  if (!runtime.firstFault.empty()) status = cudaErrorLaunchFailure;
  if (status != cudaSuccess) lastError = status;
  return status;
}

// Null if there is no such stream.
Stream find(cudaStream_t handle) {
  if (handle == nullptr || handle == cudaStreamLegacy) {
    Stream& legacy = runtime.legacyStreams[currentDevice()];
    return legacy ? legacy : legacy = std::make_shared<CUstream_st>(currentDevice());
  }
  const auto found = runtime.streams.find(handle);
  return found != runtime.streams.end() ? found->second : nullptr;
}

void runUntil(CUstream_st& stream, uint64_t end) {
  while (stream.doneCount < end) {
    const std::function<void()> work = std::move(stream.queued.front());
    stream.queued.pop_front();
    ++stream.doneCount;
    runtime.workingDevice = stream.device;
    if (runtime.firstFault.empty()) work();
  }
}

cudaError_t allocateOn(int device, void** memory, size_t bytes) {
  *memory = allocate(device, bytes);
  return *memory != nullptr ? cudaSuccess : cudaErrorMemoryAllocation;
}

}  // namespace

void fault(const std::string& cause) {
  if (runtime.firstFault.empty()) runtime.firstFault = "the emulator met " + cause;
}

int workingDevice() { return runtime.workingDevice; }

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work) {
  return call([&] {
    const Stream queue = find(stream);
    if (!queue || queue->device != currentDevice()) return cudaErrorInvalidResourceHandle;
    queue->queued.push_back(std::move(work));
    if (queue->queued.size() > kLongestQueue) runUntil(*queue, queue->doneCount + 1);
    return cudaSuccess;
  });
}

void takeBranch(int number) {
  if (!announcedBranches[number]) fault("branch " + std::to_string(number) + " was not announced");
}

}  // namespace emulator

using namespace emulator;

const char* cudaGetErrorString(cudaError_t status) {
  if (status == cudaErrorLaunchFailure) return runtime.firstFault.c_str();
  if (status == cudaErrorInitializationError) return "initialization error";
  if (status == cudaErrorInvalidConfiguration) return "invalid configuration argument";
  return status == cudaErrorInvalidResourceHandle ? "invalid resource handle" : "invalid argument";
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                             size_t sharedBytes, cudaStream_t stream) {
  if (grid.x == 0 || grid.x > INT32_MAX || block.x == 0 || block.x > 1024 ||
      sharedBytes > kMostSharedBytes)
    return call([] { return cudaErrorInvalidConfiguration; });
  const auto& launch = *static_cast<const opnum::gpu::Launch*>(arguments[1]);
  const std::vector copy(launch.arguments.begin(), launch.arguments.end());
  // Every kernel takes what OPNUM_ARGUMENTS declares.
  const auto function = reinterpret_cast<void (*)(const void*, void*)>(const_cast<void*>(kernel));
  return enqueue(stream, [=, branches = launch.branches.taken()] {
    announcedBranches = branches;
    runGrid([&] { function(copy.data(), dynamicShared().data()); }, grid.x, block.x, sharedBytes);
  });
}

cudaError_t cudaGetLastError() { return std::exchange(lastError, cudaSuccess); }

// For tests.
extern "C" [[gnu::visibility("default")]] bool opnumEmulatorHasContext(int device) {
  return runtime.devicesWithContext.contains(device);
}
extern "C" [[gnu::visibility("default")]] size_t opnumEmulatorKeptBytes(int device) {
  return runtime.keptBytes[device];
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = std::max(deviceCount(), 0);
  return call([&] { return *count > 0 ? cudaSuccess : cudaErrorNoDevice; });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  *properties = {"opnum's SIMT emulator", kMemoryBytes, 0, 0};
  return call(
      [&] { return device >= 0 && device < deviceCount() ? cudaSuccess : cudaErrorInvalidDevice; });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  const int hasPools = std::getenv("OPNUM_EMULATOR_NO_POOLS") == nullptr ? 1 : 0;
  // Only device 0 is new enough for bfloat16.
  *value = attribute == cudaDevAttrMemoryPoolsSupported ? hasPools : 8 - device;
  return call([] { return cudaSuccess; });
}

cudaError_t cudaSetDevice(int device) {
  return call([&] {
    if (device < 0 || device >= deviceCount()) return cudaErrorInvalidDevice;
    runtime.devicesWithContext.insert(contextDevice = device);
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceSynchronize() {
  return call([] {
    runUntil(*find(nullptr), find(nullptr)->end());
    for (const auto& [handle, stream] : runtime.streams) {
      if (stream->device == currentDevice()) runUntil(*stream, stream->end());
    }
    return cudaSuccess;
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return call([&] {
    // Streams that wait for the legacy one are not emulated.
    if (flags != cudaStreamNonBlocking) return cudaErrorInvalidValue;
    const Stream made = std::make_shared<CUstream_st>(currentDevice());
    runtime.streams[*stream = made.get()] = made;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call([&] {
    const Stream queue = find(stream);
    if (queue) runUntil(*queue, queue->end());
    return queue ? cudaSuccess : cudaErrorInvalidResourceHandle;
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call([&] {
    const cudaError_t status = cudaStreamSynchronize(stream);
    runtime.streams.erase(stream);
    return status;
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  *event = new CUevent_st;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return call([&] {
    event->stream = find(stream);
    if (!event->stream || event->stream->device != currentDevice())
      return cudaErrorInvalidResourceHandle;
    event->end = event->stream->end();
    return cudaSuccess;
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return enqueue(stream, [recorded = *event] { runUntil(*recorded.stream, recorded.end); });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* freeBytes, size_t* totalBytes) {
  *freeBytes = *totalBytes = kMemoryBytes;
  return call([] { return cudaSuccess; });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  *pool = new CUmemPoolHandle_st{properties->location.id};
  return cudaSuccess;
}

// A pool here only counts what it would keep.
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*pool*/, cudaMemPoolAttr /*attribute*/,
                                    void* /*value*/) {
  return cudaSuccess;
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t keptBytes) {
  return call([&] {
    runtime.keptBytes[pool->device] = std::min(runtime.keptBytes[pool->device], keptBytes);
    return cudaSuccess;
  });
}

cudaError_t cudaMalloc(void** memory, size_t bytes) {
  return call([&] { return allocateOn(currentDevice(), memory, bytes); });
}

cudaError_t cudaMallocFromPoolAsync(void** memory, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  return call([&] {
    return find(stream) ? allocateOn(pool->device, memory, bytes) : cudaErrorInvalidResourceHandle;
  });
}

// It does not wait, as CUDA's need not for a pool's memory.
cudaError_t cudaFree(void* memory) {
  return call([&] {
    release(memory);
    return cudaSuccess;
  });
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  return enqueue(stream, [=] { runtime.keptBytes[workingDevice()] += release(memory); });
}

cudaError_t cudaMemsetAsync(void* memory, int byte, size_t bytes, cudaStream_t stream) {
  return enqueue(stream, [=] { std::memset(access(memory, bytes, 1), byte, bytes); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind direction,
                            cudaStream_t stream) {
  const bool uploads = direction == cudaMemcpyHostToDevice;
  if (const cudaError_t status = call([&] {
        return deviceHolding(uploads ? from : to) < 0 ? cudaSuccess : cudaErrorInvalidValue;
      }))
    return status;
  return enqueue(stream, [=] {
    std::memcpy(uploads ? access(to, bytes, 1) : to, uploads ? from : access(from, bytes, 1),
                bytes);
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return call([&] {
    const int device = deviceHolding(pointer);
    *attributes = {device < 0 ? cudaMemoryTypeUnregistered : cudaMemoryTypeDevice, device};
    return cudaSuccess;
  });
}
