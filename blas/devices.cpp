// Entry points for devices, streams and copies between them.

#include <charconv>

#include "blas/device_libraries.h"
#include "blas/entry.h"

using namespace opnum;

namespace {

const DeviceKind& kindWithCode(int32_t type) {
  for (const DeviceKind& kind : kDeviceKinds) {
    if (kind.type == type) return kind;
  }
  fail(OPNUM_INVALID_ARGUMENT, "type is ", type, ", not OPNUM_DEVICE_CUDA or OPNUM_DEVICE_OPENCL");
}

const DevicePlugin& pluginFor(int32_t type, int32_t device) {
  const DeviceKind& kind = kindWithCode(type);
  const DevicePlugin& plugin = pluginOf(kind);
  const int32_t count = plugin.countDevices();
  if (device >= 0 && device < count) return plugin;
  if (const std::string cause = device < 0 ? "" : plugin.whyUnusable(device); !cause.empty())
    fail(OPNUM_DEVICE_ERROR, cause);
  fail(OPNUM_DEVICE_ERROR, "there is no ", kind.title, " device ", device, ": there are ", count);
}

opnumStatus create(int32_t type, int32_t device, std::optional<void*> stream,
                   opnumContext** context) {
  return guarded([&] {
    nonNull(context, "context");
    auto made = std::make_unique<opnumContext>();
    made->device = pluginFor(type, device).open(made->cpu, device, stream);
    *context = made.release();
  });
}

std::optional<std::pair<int32_t, int32_t>> parseDevice(std::string_view text) {
  if (text == "cpu") return {{OPNUM_DEVICE_CPU, 0}};
  const std::string_view name = text.substr(0, text.find(':'));
  const auto* kind = std::ranges::find(kDeviceKinds, name, &DeviceKind::name);
  if (kind == kDeviceKinds.end()) return {};
  int32_t number = 0;
  if (name != text) {
    const char* end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data() + name.size() + 1, end, number);
    if (parsed.ec != std::errc{} || parsed.ptr != end || number < 0) return {};
  }
  return {{kind->type, number}};
}

const Device& deviceOf(const opnumContext* context) {
  const Device* device = backendOf(context).device();
  if (device == nullptr) fail(OPNUM_INVALID_ARGUMENT, "the CPU has no stream");
  return *device;
}

}  // namespace

opnumStatus opnumParseDevice(const char* name, int32_t* type, int32_t* index) {
  return guarded([&] {
    const auto parsed = parseDevice(nonNull(name, "name"));
    if (!parsed) {
      fail(OPNUM_INVALID_ARGUMENT, "there is no device '", name,
           "'; a device is 'cpu', 'cuda', 'opencl' or, by number, 'cuda:0'");
    }
    nonNull(index, "index");
    *nonNull(type, "type") = parsed->first;
    *index = parsed->second;
  });
}

const char* opnumDeviceTypeName(int32_t type) {
  for (const DeviceKind& kind : kDeviceKinds) {
    if (kind.type == type) return kind.name;
  }
  return type == OPNUM_DEVICE_CPU ? "cpu" : nullptr;
}

opnumStatus opnumDeviceCount(int32_t type, int32_t* count) {
  return guarded([&] { *nonNull(count, "count") = pluginOf(kindWithCode(type)).countDevices(); });
}

opnumStatus opnumDescribeDevice(int32_t type, int32_t device, opnumDeviceInfo* info) {
  return guarded([&] { *nonNull(info, "info") = pluginFor(type, device).describe(device); });
}

opnumStatus opnumContextCreateOnDevice(int32_t type, int32_t device, opnumContext** context) {
  return create(type, device, std::nullopt, context);
}

opnumStatus opnumCudaDeviceCount(int32_t* count) {
  return opnumDeviceCount(OPNUM_DEVICE_CUDA, count);
}

opnumStatus opnumCudaDeviceInfo(int32_t device, opnumDeviceInfo* info) {
  return opnumDescribeDevice(OPNUM_DEVICE_CUDA, device, info);
}

opnumStatus opnumContextCreateCuda(int32_t device, opnumContext** context) {
  return opnumContextCreateOnDevice(OPNUM_DEVICE_CUDA, device, context);
}

opnumStatus opnumContextCreateCudaOnStream(int32_t device, void* stream, opnumContext** context) {
  return create(OPNUM_DEVICE_CUDA, device, stream, context);
}

opnumStatus opnumContextDevice(const opnumContext* context, int32_t* type, int32_t* index) {
  return guarded([&] {
    const Device* device = backendOf(context).device();
    nonNull(index, "index");
    *nonNull(type, "type") = device != nullptr ? device->type() : OPNUM_DEVICE_CPU;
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
