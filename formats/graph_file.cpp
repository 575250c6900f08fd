#include "formats/graph_file.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>

#include "formats/nd4j/reader.h"
#include "formats/onnx/reader.h"

namespace opnum {
namespace {

// `path` is null for bytes that are the caller's. A file's own are lost.
GraphFile readAnyFormat(const Backend& backend, std::span<const std::byte> file, const char* path) {
  checkFileSize(file, file.size());
  const std::string_view text(reinterpret_cast<const char*>(file.data()), file.size());
  if (text.starts_with("version https://git-lfs"))
    refuseFile("it is only Git LFS's pointer to a model; `git lfs pull` fetches the model itself");
  return onnx::startsAsModel(text) ? onnx::readModel(backend, text, path)
                                   : readFlatGraph(backend, file, path != nullptr);
}

[[noreturn]] void failToRead(const char* path) {
  const int number = errno;
  throw Error(concat("cannot read '", path, "'"), systemError(number));
}

// Room that is not cleared first, in huge pages if the system has them.
class FileBytes {
 public:
  void growTo(size_t bytes) {
    auto* larger = static_cast<std::byte*>(std::realloc(memory_.get(), bytes));
    if (larger == nullptr)
      fail(OPNUM_OUT_OF_MEMORY, "out of memory: cannot allocate ", bytes, " bytes");
    std::ignore = memory_.release();
    memory_.reset(larger);
    room = {larger, bytes};
    const size_t skipped = -reinterpret_cast<uintptr_t>(larger) % sysconf(_SC_PAGESIZE);
    if (bytes > kLeastHugeBytes) madvise(larger + skipped, bytes - skipped, MADV_HUGEPAGE);
  }

  std::span<std::byte> room;

 private:
  static constexpr size_t kLeastHugeBytes = 8 << 20;

  std::unique_ptr<std::byte, decltype(&std::free)> memory_{nullptr, std::free};
};

}  // namespace

GraphFile readGraph(const Backend& backend, std::span<const std::byte> file) {
  return readAnyFormat(backend, file, nullptr);
}

GraphFile readGraphFile(const Backend& backend, const char* path) {
  const auto close = [](std::FILE* stream) { static_cast<void>(std::fclose(stream)); };
  const std::unique_ptr<std::FILE, decltype(close)> stream(std::fopen(path, "rbe"), close);
  if (!stream) failToRead(path);
  const auto subject = [&] { return concat("'", path, "'"); };
  struct stat facts{};
  if (fstat(fileno(stream.get()), &facts) != 0) failToRead(path);
  // In pieces, since a pipe has no size, and the first tells how large the file may be.
  FileBytes file;
  size_t size = 0;
  while (size == file.room.size()) {
    const size_t known = size > 0 ? std::max<size_t>(size, facts.st_size) : 0;
    withSubject(subject, [&] { checkFileSize(file.room, known); });
    file.growTo(known > size ? known + 1 : size + std::max<size_t>(size / 2, 1 << 16));
    size += std::fread(file.room.data() + size, 1, file.room.size() - size, stream.get());
  }
  if (std::ferror(stream.get()) != 0) failToRead(path);
  return withSubject(subject, [&] { return readAnyFormat(backend, file.room.first(size), path); });
}

}  // namespace opnum
