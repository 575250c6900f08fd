// Entry points for devices, streams and copies between them.

#include <charconv>

#include "blas/cuda_library.h"
#include "blas/entry.h"

using namespace opnum;

namespace {

const CudaPlugin& pluginFor(int32_t device) {
  const CudaPlugin& plugin = cudaPlugin();
  const int32_t count = plugin.countDevices();
  if (device < 0 || device >= count)
    fail(OPNUM_DEVICE_ERROR, "there is no CUDA device ", device, ": there are ", count);
  return plugin;
}

opnumStatus createCuda(int32_t device, std::optional<void*> stream, opnumContext** context) {
  return guarded([&] {
    nonNull(context, "context");
    auto made = std::make_unique<opnumContext>();
    made->device = pluginFor(device).open(made->cpu, device, stream);
    *context = made.release();
  });
}

const Device& deviceOf(const opnumContext* context) {
  const Device* device = backendOf(context).device();
  if (device == nullptr) fail(OPNUM_INVALID_ARGUMENT, "the CPU has no stream");
  return *device;
}

}  // namespace

opnumStatus opnumParseDevice(const char* name, int32_t* type, int32_t* index) {
  return guarded([&] {
    constexpr std::string_view kPrefix = "cuda:";
    const std::string_view text = nonNull(name, "name");
    const char* end = text.data() + text.size();
    int32_t number = 0;
    bool isKnown = text == "cpu" || text == "cuda";
    if (text.starts_with(kPrefix)) {
      const auto parsed = std::from_chars(name + kPrefix.size(), end, number);
      isKnown = parsed.ec == std::errc{} && parsed.ptr == end && number >= 0;
    }
    if (!isKnown) {
      fail(OPNUM_INVALID_ARGUMENT, "there is no device '", text,
           "'; a device is 'cpu', 'cuda' or, by number, 'cuda:0'");
    }
    nonNull(index, "index");
    *nonNull(type, "type") = text == "cpu" ? OPNUM_DEVICE_CPU : OPNUM_DEVICE_CUDA;
    *index = number;
  });
}

opnumStatus opnumCudaDeviceCount(int32_t* count) {
  return guarded([&] { *nonNull(count, "count") = cudaPlugin().countDevices(); });
}

opnumStatus opnumCudaDeviceInfo(int32_t device, opnumDeviceInfo* info) {
  return guarded([&] { *nonNull(info, "info") = pluginFor(device).describe(device); });
}

opnumStatus opnumContextCreateCuda(int32_t device, opnumContext** context) {
  return createCuda(device, std::nullopt, context);
}

opnumStatus opnumContextCreateCudaOnStream(int32_t device, void* stream, opnumContext** context) {
  return createCuda(device, stream, context);
}

opnumStatus opnumContextDevice(const opnumContext* context, int32_t* type, int32_t* index) {
  return guarded([&] {
    const Device* device = backendOf(context).device();
    nonNull(index, "index");
    *nonNull(type, "type") = device != nullptr ? OPNUM_DEVICE_CUDA : OPNUM_DEVICE_CPU;
    *index = device != nullptr ? device->index() : 0;
  });
}

opnumStatus opnumContextStream(const opnumContext* context, void** stream) {
  return guarded([&] { *nonNull(stream, "stream") = deviceOf(context).stream(); });
}

opnumStatus opnumContextWaitForStream(opnumContext* context, void* stream) {
  return guarded([&] { deviceOf(context).orderStreams(stream, deviceOf(context).stream()); });
}

opnumStatus opnumStreamWaitForContext(void* stream, opnumContext* context) {
  return guarded([&] { deviceOf(context).orderStreams(deviceOf(context).stream(), stream); });
}

opnumStatus opnumSynchronize(opnumContext* context) {
  return guarded([&] {
    if (const Device* device = backendOf(context).device()) device->synchronize();
  });
}

opnumStatus opnumSynchronizeDevice(opnumContext* context) {
  return guarded([&] {
    if (const Device* device = backendOf(context).device()) device->synchronizeAllStreams();
  });
}

opnumStatus opnumCopy(opnumContext* from, const void* x, const int64_t* xShapeInfo,
                      opnumContext* to, void* z, const int64_t* zShapeInfo) {
  return guardedAs("copy", [&] {
    transfer(backendOf(from), readArrayOn(from, x, xShapeInfo, "x"), backendOf(to),
             readArrayOn(to, z, zShapeInfo, "z"));
  });
}
