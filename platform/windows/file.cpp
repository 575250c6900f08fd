#include "platform/file.h"

#include <algorithm>
#include <cstdio>

#include "platform/windows/system.h"

namespace opnum {
namespace {

HANDLE handleOf(const File& file) { return reinterpret_cast<HANDLE>(file.handle()); }

// A call takes a count of 32 bits.
DWORD partOf(int64_t bytes) { return static_cast<DWORD>(std::min<int64_t>(bytes, 1 << 30)); }

// Without the flag, a folder cannot be opened.
File openAnything(const std::filesystem::path& path, DWORD access) {
  File file(
      reinterpret_cast<intptr_t>(CreateFileW(path.c_str(), access, kSharedWithAll, nullptr,
                                             OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr)));
  checkSystemCall(file.isOpen());
  return file;
}

int64_t readFrom(const File& file, OVERLAPPED* place, void* to, int64_t bytes) {
  DWORD count = 0;
  if (ReadFile(handleOf(file), to, partOf(bytes), &count, place)) return count;
  const bool hasEnded = GetLastError() == ERROR_HANDLE_EOF || GetLastError() == ERROR_BROKEN_PIPE;
  return hasEnded ? 0 : -lastErrno();
}

}  // namespace

File File::open(const std::string& path) {
  File file = openAnything(widePath(path), GENERIC_READ);
  BY_HANDLE_FILE_INFORMATION facts{};
  if (GetFileInformationByHandle(handleOf(file), &facts) &&
      (facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0)
    throw Error(OPNUM_IO_ERROR, "it is a folder", EISDIR);
  return file;
}

File::~File() {
  if (isOpen()) CloseHandle(handleOf(*this));
}

int64_t File::read(void* to, int64_t bytes) const noexcept {
  return readFrom(*this, nullptr, to, bytes);
}

int64_t File::write(const void* from, int64_t bytes) const noexcept {
  DWORD count = 0;
  if (!WriteFile(handleOf(*this), from, partOf(bytes), &count, nullptr)) return -lastErrno();
  return count;
}

int64_t File::seek(int64_t offset, int32_t whence) const noexcept {
  static_assert(FILE_BEGIN == SEEK_SET && FILE_CURRENT == SEEK_CUR && FILE_END == SEEK_END);
  if (GetFileType(handleOf(*this)) != FILE_TYPE_DISK) return -ESPIPE;
  LARGE_INTEGER position{};
  position.QuadPart = offset;
  if (!SetFilePointerEx(handleOf(*this), position, &position, whence)) return -lastErrno();
  return position.QuadPart;
}

int64_t File::readAt(int64_t offset, void* to, int64_t bytes) const noexcept {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return readFrom(*this, &place, to, bytes);
}

std::optional<int64_t> File::size() const {
  if (GetFileType(handleOf(*this)) != FILE_TYPE_DISK) return std::nullopt;
  LARGE_INTEGER bytes{};
  checkSystemCall(GetFileSizeEx(handleOf(*this), &bytes));
  return bytes.QuadPart;
}

void File::syncAndClose() {
  checkSystemCall(!size() || FlushFileBuffers(handleOf(*this)));
  checkSystemCall(CloseHandle(reinterpret_cast<HANDLE>(release())));
}

// The standard library follows no links here.
std::filesystem::path realPath(const std::filesystem::path& path) {
  const File file = openAnything(path, 0);
  std::wstring real(kLongestPath, 0);
  const DWORD length = GetFinalPathNameByHandleW(handleOf(file), real.data(), kLongestPath, 0);
  checkSystemCall(length != 0);
  real.resize(length);
  return real;
}

}  // namespace opnum
