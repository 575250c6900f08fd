#include "platform/pending_file.h"

#include <atomic>
#include <cstring>
#include <vector>

#include "platform/windows/system.h"

namespace opnum {
namespace {

File openToWrite(const std::filesystem::path& path, DWORD creation,
                 SECURITY_ATTRIBUTES* access = nullptr) {
  return File(reinterpret_cast<intptr_t>(
      CreateFileW(path.c_str(), GENERIC_WRITE, kSharedWithAll, access, creation, 0, nullptr)));
}

// Empty if the file system keeps none.
std::vector<std::byte> accessListOf(const std::filesystem::path& path) {
  DWORD bytes = 0;
  GetFileSecurityW(path.c_str(), DACL_SECURITY_INFORMATION, nullptr, 0, &bytes);
  std::vector<std::byte> list(bytes);
  if (!GetFileSecurityW(path.c_str(), DACL_SECURITY_INFORMATION, list.data(), bytes, &bytes))
    list.clear();
  return list;
}

// Unlike MoveFileEx, this replaces a file that is open for reading. Not all file systems can.
bool tryToRenameAsPosix(const std::filesystem::path& from, const std::wstring& to) {
  const File file(
      reinterpret_cast<intptr_t>(CreateFileW(from.c_str(), DELETE, kSharedWithAll, nullptr,
                                             OPEN_EXISTING, FILE_FLAG_WRITE_THROUGH, nullptr)));
  std::vector<FILE_RENAME_INFO> request(2 +
                                        (to.size() * sizeof(wchar_t) / sizeof(FILE_RENAME_INFO)));
  request[0].Flags = FILE_RENAME_FLAG_REPLACE_IF_EXISTS | FILE_RENAME_FLAG_POSIX_SEMANTICS;
  request[0].FileNameLength = to.size() * sizeof(wchar_t);
  std::memcpy(reinterpret_cast<std::byte*>(request.data()) + offsetof(FILE_RENAME_INFO, FileName),
              to.data(), request[0].FileNameLength);
  return file.isOpen() &&
         SetFileInformationByHandle(reinterpret_cast<HANDLE>(file.handle()), FileRenameInfoEx,
                                    request.data(), request.size() * sizeof(FILE_RENAME_INFO));
}

}  // namespace

PendingFile::PendingFile(const std::string& path) {
  const std::filesystem::path given = widePath(path);
  // Windows itself would only say that access is denied.
  if (std::error_code isAbsent; std::filesystem::is_directory(given, isAbsent))
    throw systemError(EISDIR);
  // A file that may not be written is not replaced either.
  File old = openToWrite(given, OPEN_EXISTING);
  checkSystemCall(old.isOpen() || GetLastError() == ERROR_FILE_NOT_FOUND);
  if (old.isOpen() && !old.size()) {
    file_ = std::move(old);
    return;
  }
  target_ = old.isOpen()
                ? realPath(given)
                : realPath(given.has_parent_path() ? given.parent_path() : ".") / given.filename();

  std::vector<std::byte> list = accessListOf(target_);
  SECURITY_ATTRIBUTES access{sizeof(access), list.empty() ? nullptr : list.data(), FALSE};
  static std::atomic<uint64_t> nextNumber;
  while (!file_.isOpen()) {
    std::filesystem::path name =
        target_.parent_path() / concat(".opnum-", GetCurrentProcessId(), "-", nextNumber++);
    file_ = openToWrite(name, CREATE_NEW, &access);
    checkSystemCall(file_.isOpen() || GetLastError() == ERROR_FILE_EXISTS);
    if (file_.isOpen()) temporary_.path = std::move(name);
  }
}

void PendingFile::commit() {
  if (temporary_.path.empty()) return;
  checkSystemCall(tryToRenameAsPosix(temporary_.path, target_) ||
                  MoveFileExW(temporary_.path.c_str(), target_.c_str(),
                              MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH));
  temporary_.path.clear();
}

}  // namespace opnum
