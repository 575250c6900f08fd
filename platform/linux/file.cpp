#include "platform/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "helpers/error.h"

namespace opnum {
namespace {

int64_t orNegatedErrno(int64_t result) { return result < 0 ? -errno : result; }

struct stat factsOf(const File& file) {
  struct stat facts{};
  if (fstat(file.handle(), &facts) != 0) throw systemError(errno);
  return facts;
}

}  // namespace

File File::open(const std::string& path) {
  File file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.isOpen()) throw systemError(errno);
  if (S_ISDIR(factsOf(file).st_mode)) throw Error(OPNUM_IO_ERROR, "it is a folder", EISDIR);
  return file;
}

File::~File() {
  if (isOpen()) close(handle_);
}

int64_t File::read(void* to, int64_t bytes) const noexcept {
  return orNegatedErrno(::read(handle_, to, bytes));
}

int64_t File::write(const void* from, int64_t bytes) const noexcept {
  return orNegatedErrno(::write(handle_, from, bytes));
}

int64_t File::seek(int64_t offset, int32_t whence) const noexcept {
  return orNegatedErrno(lseek(handle_, offset, whence));
}

int64_t File::readAt(int64_t offset, void* to, int64_t bytes) const noexcept {
  return orNegatedErrno(pread(handle_, to, bytes, offset));
}

std::optional<int64_t> File::size() const {
  const struct stat facts = factsOf(*this);
  return S_ISREG(facts.st_mode) ? std::optional<int64_t>(facts.st_size) : std::nullopt;
}

void File::syncAndClose() {
  if ((fsync(handle_) != 0 && errno != EINVAL) || close(release()) != 0) throw systemError(errno);
}

std::filesystem::path realPath(const std::filesystem::path& path) {
  std::error_code error;
  std::filesystem::path real = std::filesystem::canonical(path, error);
  if (error) throw systemError(error.value());
  return real;
}

}  // namespace opnum
