#include "formats/graph_file.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>

#include "formats/nd4j/reader.h"
#include "formats/onnx/reader.h"

namespace opnum {
namespace {

std::string_view textOf(std::span<const std::byte> file) {
  return {reinterpret_cast<const char*>(file.data()), file.size()};
}

// `path` is null for bytes that are the caller's. A file's own are lost.
GraphFile readAnyFormat(const Backend& backend, std::span<const std::byte> file, const char* path) {
  checkFileSize(file, file.size());
  const std::string_view text = textOf(file);
  if (text.starts_with("version https://git-lfs"))
    refuseFile("it is only Git LFS's pointer to a model; `git lfs pull` fetches the model itself");
  return onnx::startsAsModel(text) ? onnx::readModel(backend, {text, path})
                                   : readFlatGraph(backend, file, path != nullptr);
}

[[noreturn]] void failToRead(const char* path) {
  const int number = errno;
  throw Error(concat("cannot read '", path, "'"), systemError(number));
}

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
  std::vector<std::byte> file;
  size_t size = 0;
  while (size == file.size()) {
    const size_t known = size > 0 ? std::max<size_t>(size, facts.st_size) : 0;
    withSubject(subject, [&] { checkFileSize(file, known); });
    if (known > size && onnx::startsAsModel(textOf(file)))
      return withSubject(
          subject, [&] { return onnx::readModel(backend, {fileno(stream.get()), known, path}); });
    file.resize(known > size ? known + 1 : size + std::max<size_t>(size / 2, 1 << 16));
    size += std::fread(file.data() + size, 1, file.size() - size, stream.get());
  }
  if (std::ferror(stream.get()) != 0) failToRead(path);
  return withSubject(subject,
                     [&] { return readAnyFormat(backend, std::span(file).first(size), path); });
}

}  // namespace opnum
