#include "blas/device_libraries.h"

#include <atomic>
#include <cctype>

#include "helpers/error.h"
#include "platform/libraries.h"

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

const DevicePlugin& load(const DeviceKind& kind) {
  std::string path = trustedVariable(variableOf(kind));
  if (path.empty()) path = findLibrary(concat("opnum_", kind.name));
  void* library = nullptr;
  try {
    library = loadLibrary(path, OPNUM_DEVICE_ERROR);
  } catch (const Error& cause) {
    fail(OPNUM_DEVICE_ERROR, "opnum's ", kind.title, " library cannot be loaded (", cause.what(),
         "). Build it with -DOPNUM_BUILD_", inCapitals(kind.name), "=ON, or set ", variableOf(kind),
         " to its path");
  }
  const auto entry =
      reinterpret_cast<decltype(&opnumDevicePlugin)>(findFunction(library, "opnumDevicePlugin"));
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
