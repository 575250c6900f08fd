#include "formats/byte_stream.h"

#include <cerrno>

#include "helpers/error.h"

namespace opnum {
namespace {

const File& fileIn(void* user) { return *static_cast<const File*>(user); }

template <class Callback, class... Arguments>
int64_t callBack(Callback callback, Arguments... arguments) {
  if (callback == nullptr)
    throw Error(OPNUM_IO_ERROR, "the stream lacks a function that this needs", ENOTSUP);
  int64_t result = -EINTR;
  while (result == -EINTR) result = callback(arguments...);
  if (result < 0) throw systemError(result > -4096 ? static_cast<int>(-result) : EIO);
  return result;
}

}  // namespace

ByteStream::ByteStream(const File& file)
    : callbacks_{[](void* user, void* to, int64_t bytes) { return fileIn(user).read(to, bytes); },
                 [](void* user, const void* from, int64_t bytes) {
                   return fileIn(user).write(from, bytes);
                 },
                 [](void* user, int64_t offset, int32_t whence) {
                   return fileIn(user).seek(offset, whence);
                 },
                 const_cast<File*>(&file)} {}

ByteStream ByteStream::open(const std::string& path) {
  const auto file = std::make_shared<const File>(File::open(path));
  ByteStream stream(*file);
  stream.file_ = file;
  stream.mostBytes = file->size().value_or(INT64_MAX);
  return stream;
}

int64_t ByteStream::read(std::span<std::byte> to) const {
  int64_t done = 0;
  for (int64_t count = 1; count > 0 && done < std::ssize(to); done += count) {
    count = callBack(callbacks_.read, callbacks_.user, to.data() + done, std::ssize(to) - done);
    if (count > std::ssize(to) - done) throw systemError(EIO);
  }
  return done;
}

void ByteStream::write(std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const int64_t count =
        callBack(callbacks_.write, callbacks_.user, bytes.data(), std::ssize(bytes));
    if (count == 0 || count > std::ssize(bytes)) throw systemError(EIO);
    bytes = bytes.subspan(count);
  }
}

int64_t ByteStream::seek(int64_t offset, int32_t whence) const {
  return callBack(callbacks_.seek, callbacks_.user, offset, whence);
}

}  // namespace opnum
