#include "formats/graph_file.h"

#include <algorithm>

#include "formats/byte_stream.h"
#include "formats/nd4j/reader.h"
#include "formats/onnx/reader.h"

namespace opnum {
namespace {

std::string_view textOf(std::span<const std::byte> file) {
  return {reinterpret_cast<const char*>(file.data()), file.size()};
}

// `path` is null for bytes that are the caller's. Those read from a file may be discarded.
GraphFile readAnyFormat(const Backend& backend, std::span<const std::byte> file, const char* path) {
  checkFileSize(file, file.size());
  const std::string_view text = textOf(file);
  if (text.starts_with("version https://git-lfs"))
    refuseFile("it is only Git LFS's pointer to a model; `git lfs pull` fetches the model itself");
  return onnx::startsAsModel(text) ? onnx::readModel(backend, {text, path})
                                   : readFlatGraph(backend, file, path != nullptr);
}

}  // namespace

GraphFile readGraph(const Backend& backend, std::span<const std::byte> file) {
  return readAnyFormat(backend, file, nullptr);
}

GraphFile readGraphFile(const Backend& backend, const char* path) {
  const auto subject = [&] { return concat("'", path, "'"); };
  const auto unreadable = [&] { return concat("cannot read '", path, "'"); };
  const File source = withSubject(unreadable, [&] { return File::open(path); });
  const size_t wholeSize = withSubject(unreadable, [&] { return source.size().value_or(0); });
  // In pieces, since a pipe has no size, and the first tells how large the file may be.
  std::vector<std::byte> file;
  size_t size = 0;
  while (size == file.size()) {
    const size_t known = size > 0 ? std::max(size, wholeSize) : 0;
    withSubject(subject, [&] { checkFileSize(file, known); });
    if (known > size && onnx::startsAsModel(textOf(file)))
      return withSubject(subject, [&] { return onnx::readModel(backend, {source, known, path}); });
    file.resize(known > size ? known + 1 : size + std::max<size_t>(size / 2, 1 << 16));
    size += withSubject(unreadable,
                        [&] { return ByteStream(source).read(std::span(file).subspan(size)); });
  }
  return withSubject(subject,
                     [&] { return readAnyFormat(backend, std::span(file).first(size), path); });
}

}  // namespace opnum
