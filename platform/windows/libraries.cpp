#include "platform/libraries.h"

#include <cstdlib>

#include "platform/windows/system.h"

namespace opnum {
namespace {

HMODULE thisLibrary(DWORD flags) {
  HMODULE self = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | flags,
                     reinterpret_cast<LPCWSTR>(&thisLibrary), &self);
  return self;
}

// Unloading would take code away from under threads that have yet to exit.
[[gnu::constructor]] void stayLoaded() { thisLibrary(GET_MODULE_HANDLE_EX_FLAG_PIN); }

}  // namespace

// A bare name is never looked for in the current folder, where anyone may have left a file.
void* loadLibrary(const std::string& path, opnumStatus status) {
  std::filesystem::path file = widePath(path);
  DWORD places = LOAD_LIBRARY_SEARCH_DEFAULT_DIRS;
  if (file.has_parent_path()) {
    file = std::filesystem::absolute(file).make_preferred();
    places |= LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR;
  }
  void* library = LoadLibraryExW(file.c_str(), nullptr, places);
  if (library == nullptr) {
    const auto cause = static_cast<int>(GetLastError());
    fail(status, path, ": ", std::system_category().message(cause));
  }
  return library;
}

void* findFunction(void* library, const char* name) noexcept {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}

std::string findLibrary(std::string_view stem) {
  std::string name = concat("lib", stem, ".dll");
  std::wstring own(kLongestPath, 0);
  own.resize(GetModuleFileNameW(thisLibrary(GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT),
                                own.data(), kLongestPath));
  const std::filesystem::path beside = std::filesystem::path(own).replace_filename(name);
  std::error_code isAbsent;
  return std::filesystem::exists(beside, isAbsent) ? beside.string() : name;
}

std::string trustedVariable(const std::string& name) {
  const wchar_t* value = _wgetenv(widePath(name).c_str());
  return value != nullptr ? std::filesystem::path(value).string() : "";
}

}  // namespace opnum
