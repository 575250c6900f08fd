// Windows's own header, and its errors as opnum's.
#pragma once

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <cerrno>
#include <filesystem>
#include <string>
#include <system_error>

#include "helpers/error.h"

namespace opnum {

// The errno that comes closest to the thread's last error.
inline int lastErrno() {
  const std::error_condition cause =
      std::system_category().default_error_condition(static_cast<int>(GetLastError()));
  return cause.category() == std::generic_category() ? cause.value() : EIO;
}

inline void checkSystemCall(bool hasSucceeded) {
  if (!hasSucceeded) throw systemError(lastErrno());
}

// From UTF-8.
inline std::filesystem::path widePath(const std::string& path) {
  try {
    return path;
  } catch (const std::filesystem::filesystem_error&) {
    throw systemError(EILSEQ);
  }
}

inline constexpr DWORD kLongestPath = 32768;

// As on Linux, a file that we have open may still be written, renamed and removed by others.
inline constexpr DWORD kSharedWithAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

}  // namespace opnum
