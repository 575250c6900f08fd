#include "blas/device_libraries.h"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cctype>
#include <cstdlib>

#include "helpers/error.h"

namespace opnum {
namespace {

std::string inCapitals(std::string_view name) {
  std::string text(name);
  for (char& letter : text) letter = static_cast<char>(std::toupper(letter));
  return text;
}

std::string variableOf(const DeviceKind& kind) {
  return concat("OPNUM_", inCapitals(kind.name), "_LIBRARY");
}

// The variable's, else the file beside this library, else wherever the system's loader looks.
std::string libraryPath(const DeviceKind& kind) {
  const char* chosen = secure_getenv(variableOf(kind).c_str());
  if (chosen != nullptr && *chosen != 0) return chosen;
  std::string name = concat("libopnum_", kind.name, ".so");
  Dl_info self{};
  if (dladdr(reinterpret_cast<void*>(&libraryPath), &self) != 0) {
    const std::string_view own = self.dli_fname;
    std::string beside = concat(own.substr(0, own.rfind('/') + 1), name);
    if (access(beside.c_str(), F_OK) == 0) return beside;
  }
  return name;
}

const DevicePlugin& load(const DeviceKind& kind) {
  const std::string path = libraryPath(kind);
  // Never closed: memory may be released after every context has gone.
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    const char* cause = dlerror();
    fail(OPNUM_DEVICE_ERROR, "opnum's ", kind.title, " library cannot be loaded (", cause,
         "). Build it with -DOPNUM_BUILD_", inCapitals(kind.name), "=ON, or set ", variableOf(kind),
         " to its path");
  }
  const auto entry =
      reinterpret_cast<decltype(&opnumDevicePlugin)>(dlsym(library, "opnumDevicePlugin"));
  const DevicePlugin* plugin = entry != nullptr ? entry(OPNUM_BUILD_ID) : nullptr;
  if (entry != nullptr && plugin == nullptr)
    fail(OPNUM_DEVICE_ERROR, path, " is from another build of opnum; build the two together");
  if (plugin == nullptr || plugin->type != kind.type)
    fail(OPNUM_DEVICE_ERROR, path, " is not opnum's ", kind.title, " library");
  return *plugin;
}

constinit std::array<std::atomic<const DevicePlugin*>, kDeviceKinds.size()> loadedPlugins{};

}  // namespace

const DevicePlugin& pluginOf(const DeviceKind& kind) {
  std::atomic<const DevicePlugin*>& plugin = loadedPlugins[&kind - kDeviceKinds.data()];
  if (plugin == nullptr) plugin = &load(kind);
  return *plugin;
}

void freeCachedDeviceMemory() {
  for (const DevicePlugin* plugin : loadedPlugins) {
    if (plugin != nullptr) plugin->freeCachedMemory();
  }
}

}  // namespace opnum
