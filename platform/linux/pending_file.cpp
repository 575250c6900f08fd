#include "platform/pending_file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <optional>
#include <system_error>

#include "helpers/error.h"
#include "platform/linux/file_access.h"

namespace opnum {
namespace {

void failUnless(bool hasSucceeded) {
  if (!hasSucceeded) throw systemError(errno);
}

File openExisting(const char* path, int flags) {
  File file(open(path, flags | O_CLOEXEC));
  failUnless(file.isOpen());
  return file;
}

// The room is reserved first, so that a full disk leaves the old content whole.
void overwrite(File target, const File& source) {
  const off_t size = source.size().value_or(0);
  failUnless(fallocate(target.handle(), FALLOC_FL_KEEP_SIZE, 0, size) == 0 || errno == EOPNOTSUPP);
  for (off_t done = 0; done < size;) {
    const ssize_t sent = sendfile(target.handle(), source.handle(), &done, size - done);
    if (sent == 0) throw systemError(EIO);
    failUnless(sent > 0 || errno == EINTR);
  }
  failUnless(ftruncate(target.handle(), size) == 0);
  target.syncAndClose();
}

// To their end, even if no file is there yet. Nothing if one is in /proc, where a link stands for
// an open file and its text is only a description.
std::optional<std::filesystem::path> followLinks(std::filesystem::path path) {
  constexpr int kMostLinks = 40;
  std::error_code isNoLink;
  for (int count = 0; count < kMostLinks; ++count) {
    const std::filesystem::path next = std::filesystem::read_symlink(path, isNoLink);
    if (isNoLink) break;
    struct statfs system{};
    if (statfs(path.parent_path().c_str(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC)
      return {};
    path = path.parent_path() / next;
  }
  return path;
}

}  // namespace

PendingFile::PendingFile(const std::string& path) {
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  failUnless(exists || errno == ENOENT);
  std::error_code error;
  const std::optional whole = followLinks(std::filesystem::absolute(path, error));
  if (error) throw systemError(error.value());
  if (!whole || (exists && !S_ISREG(old.st_mode))) {
    file_ = openExisting(path.c_str(), O_WRONLY | O_TRUNC);
    return;
  }
  // A file that may not be written is not replaced either.
  failUnless(!exists || faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) == 0);
  target_ = std::filesystem::weakly_canonical(*whole, error);
  if (error) throw systemError(error.value());

  static std::atomic<uint64_t> nextNumber;
  while (!file_.isOpen()) {
    std::filesystem::path name =
        target_.parent_path() / concat(".opnum-", getpid(), "-", nextNumber++);
    // Nobody else can open it before it has the old file's permissions.
    file_ = File(open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666));
    failUnless(file_.isOpen() || errno == EEXIST);
    if (file_.isOpen()) temporary_.path = std::move(name);
  }
  canRename_ = !exists || copyAccess(target_.c_str(), old, file_.handle());
}

void PendingFile::commit() {
  if (temporary_.path.empty()) return;
  if (!canRename_ || rename(temporary_.path.c_str(), target_.c_str()) != 0) {
    // A file that is mounted by itself, as containers have them, cannot be renamed over.
    failUnless(!canRename_ || errno == EBUSY);
    overwrite(openExisting(target_.c_str(), O_WRONLY),
              openExisting(temporary_.path.c_str(), O_RDONLY));
    return;
  }
  // This needs no memory, which must not run out once the file is replaced.
  std::filesystem::path parent = std::exchange(temporary_.path, {});
  parent.remove_filename();
  // Until its folder is on the disk too, a crash may bring the old file back. A folder that may not
  // be read cannot be synced.
  File folder(open(parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder.isOpen()) folder.syncAndClose();
}

}  // namespace opnum
