#include "opencl/runtime/registry.h"

#include <zlib.h>

#include <cstdlib>
#include <memory>

namespace opnum::opencl {
namespace {

// What clang wraps round the file that -fcuda-include-gpubinary names.
struct EmbeddedFile {
  uint32_t magic;
  uint32_t version;
  const unsigned char* bytes;
};

struct Registry {
  const unsigned char* gzippedModule = nullptr;
  std::unordered_map<const void*, const char*> names;
};

Registry& registry() {
  static Registry& instance = *new Registry;
  return instance;
}

// The stream marks its own end, so its length is not needed.
std::vector<uint32_t> unpack(const unsigned char* gzipped) {
  constexpr size_t kStepWords = 1 << 20;
  constexpr int kGzip = MAX_WBITS + 16;
  z_stream stream{};
  stream.next_in = const_cast<unsigned char*>(gzipped);
  stream.avail_in = UINT32_MAX;
  int status = inflateInit2(&stream, kGzip);
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> started(&stream, inflateEnd);
  std::vector<uint32_t> words;
  while (status == Z_OK) {
    words.resize(words.size() + kStepWords);
    stream.next_out = reinterpret_cast<unsigned char*>(&words[words.size() - kStepWords]);
    stream.avail_out = kStepWords * sizeof(uint32_t);
    status = inflate(&stream, Z_NO_FLUSH);
  }
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  if (status != Z_STREAM_END) fail(OPNUM_DEVICE_ERROR, "opnum's OpenCL library is damaged");
  words.resize(stream.total_out / sizeof(uint32_t));
  words.shrink_to_fit();
  return words;
}

}  // namespace

const SpirvModule& kernelModule() {
  static const SpirvModule& module = *new SpirvModule(unpack(registry().gzippedModule));
  return module;
}

const char* kernelName(const void* address) { return registry().names.at(address); }

}  // namespace opnum::opencl

// What clang expects of HIP's runtime. They are hidden, so a real one is not disturbed.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

void* __hipRegisterFatBinary(opnum::opencl::EmbeddedFile* file) {
  opnum::opencl::registry().gzippedModule = file->bytes;
  return file;
}

int __hipRegisterFunction(void* /*file*/, const void* address, const char* name, ...) {
  opnum::opencl::registry().names[address] = name;
  return 0;
}

void __hipUnregisterFatBinary(void* /*file*/) {}

// Only the syntax kernel<<<...>>>() would come to these.
int __hipPopCallConfiguration(...) { std::abort(); }
int hipLaunchKernel(...) { std::abort(); }
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
