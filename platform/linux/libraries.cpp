#include "platform/libraries.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>

#include "helpers/error.h"

namespace opnum {

void* loadLibrary(const std::string& path, opnumStatus status) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) fail(status, dlerror());
  return library;
}

void* findFunction(void* library, const char* name) noexcept { return dlsym(library, name); }

std::string findLibrary(std::string_view stem) {
  std::string name = concat("lib", stem, ".so");
  Dl_info self{};
  if (dladdr(reinterpret_cast<void*>(&findLibrary), &self) != 0) {
    const std::string_view own = self.dli_fname;
    std::string beside = concat(own.substr(0, own.rfind('/') + 1), name);
    if (access(beside.c_str(), F_OK) == 0) return beside;
  }
  return name;
}

std::string trustedVariable(const std::string& name) {
  const char* value = secure_getenv(name.c_str());
  return value != nullptr ? value : "";
}

}  // namespace opnum
