#include "io/replacement.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <system_error>

#include "helpers/error.h"

namespace opnum {
namespace {

// Returns errno, or 0. The data reaches the disk before a rename can.
int writeAndClose(int file, Replacement::Parts parts) {
  int error = 0;
  for (std::span<const std::byte> bytes : parts) {
    while (!bytes.empty() && error == 0) {
      const ssize_t written = write(file, bytes.data(), bytes.size());
      if (written < 0 && errno != EINTR) error = errno;
      bytes = bytes.subspan(std::max<ssize_t>(written, 0));
    }
  }
  if (error == 0 && fsync(file) != 0 && errno != EINVAL) error = errno;
  if (close(file) != 0 && error == 0) error = errno;
  return error;
}

// To their end, even if no file is there yet.
std::filesystem::path followLinks(std::filesystem::path path) {
  constexpr int kMostLinks = 40;
  std::error_code isNoLink;
  for (int count = 0; count < kMostLinks; ++count) {
    const std::filesystem::path next = std::filesystem::read_symlink(path, isNoLink);
    if (isNoLink) break;
    path = path.parent_path() / next;
  }
  return path;
}

}  // namespace

Replacement::Replacement(std::string path, Parts parts) : path_(std::move(path)) {
  const int file = create();
  if (file < 0) refuse(errno);
  if (const int error = writeAndClose(file, parts)) refuse(error);
}

Replacement::~Replacement() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void Replacement::commit() {
  if (!temporary_.empty() && rename(temporary_.c_str(), target_.c_str()) != 0) refuse(errno);
  temporary_.clear();
}

// As open().
int Replacement::create() {
  static std::atomic<uint64_t> nextNumber;
  struct stat old{};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) refuse(errno);
  if (exists && !S_ISREG(old.st_mode)) return open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  std::error_code error;
  // A file that may not be written is not replaced either.
  if (exists && faccessat(AT_FDCWD, path_.c_str(), W_OK, AT_EACCESS) != 0) refuse(errno);
  const std::filesystem::path whole = followLinks(std::filesystem::absolute(path_, error));
  if (!error) target_ = std::filesystem::weakly_canonical(whole, error);
  if (error) refuse(error.value());
  for (;;) {
    std::filesystem::path name =
        target_.parent_path() / concat(".opnum-", getpid(), "-", nextNumber++);
    const int file = open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0 && errno == EEXIST) continue;
    if (file < 0) refuse(errno);
    temporary_ = std::move(name);
    if (exists) fchmod(file, old.st_mode & 0777);
    return file;
  }
}

// A constructor that throws has no destructor to do this.
void Replacement::refuse(int error) {
  if (!temporary_.empty()) unlink(temporary_.c_str());
  temporary_.clear();
  fail(OPNUM_IO_ERROR, "cannot write '", path_, "': ", std::generic_category().message(error));
}

}  // namespace opnum
