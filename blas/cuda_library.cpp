#include "blas/cuda_library.h"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "helpers/error.h"

namespace opnum {
namespace {

constexpr std::string_view kFileName = "libopnum_cuda.so";

// OPNUM_CUDA_LIBRARY, else the file beside this library, else wherever the system's loader looks.
std::string libraryPath() {
  if (const char* chosen = secure_getenv("OPNUM_CUDA_LIBRARY"); chosen != nullptr && *chosen != 0)
    return chosen;
  Dl_info self{};
  if (dladdr(reinterpret_cast<void*>(&libraryPath), &self) != 0) {
    const std::string_view own = self.dli_fname;
    std::string beside = concat(own.substr(0, own.rfind('/') + 1), kFileName);
    if (access(beside.c_str(), F_OK) == 0) return beside;
  }
  return std::string(kFileName);
}

const CudaPlugin& load() {
  const std::string path = libraryPath();
  // Never closed: memory may be released after every context has gone.
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    const char* cause = dlerror();
    fail(OPNUM_DEVICE_ERROR, "opnum's CUDA library cannot be loaded (", cause,
         "). Build it with -DOPNUM_BUILD_CUDA=ON, or set OPNUM_CUDA_LIBRARY to its path");
  }
  const auto entry =
      reinterpret_cast<decltype(&opnumCudaPlugin)>(dlsym(library, "opnumCudaPlugin"));
  if (entry == nullptr) fail(OPNUM_DEVICE_ERROR, path, " is not opnum's CUDA library");
  const CudaPlugin* plugin = entry(OPNUM_BUILD_ID);
  if (plugin == nullptr)
    fail(OPNUM_DEVICE_ERROR, path, " is from another build of opnum; build the two together");
  return *plugin;
}

constinit std::atomic<const CudaPlugin*> loadedPlugin = nullptr;

}  // namespace

const CudaPlugin& cudaPlugin() {
  if (loadedPlugin == nullptr) loadedPlugin = &load();
  return *loadedPlugin;
}

const CudaPlugin* loadedCudaPlugin() { return loadedPlugin; }

}  // namespace opnum
