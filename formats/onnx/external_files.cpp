#include "formats/onnx/external_files.h"

#include <algorithm>

#include "formats/byte_stream.h"
#include "formats/graph_file.h"

namespace opnum::onnx {
namespace {

namespace fs = std::filesystem;

bool liesWithin(const fs::path& folder, const fs::path& file) {
  return std::ranges::mismatch(folder, file).in1 == folder.end();
}

}  // namespace

// A cache such as Hugging Face's makes both the model and its weights links into one other folder.
// So the folder that really holds the model counts as its own too.
ExternalFiles::Found ExternalFiles::resolve(std::string_view location) const {
  if (modelPath_ == nullptr)
    fail(OPNUM_UNSUPPORTED, "its elements are in the file '", location,
         "', so the model must be loaded by its path");
  const auto refuse = [&] {
    refuseFile("the file of its elements, '", location, "', lies outside the model's folder");
  };
  const fs::path relative = fs::path(location).lexically_normal();
  if (relative.empty() || relative.has_root_path() || *relative.begin() == "..") refuse();
  const auto unreadable = [&] { return concat("cannot read '", location, "'"); };
  const auto real = [&](const fs::path& path) {
    return withSubject(unreadable, [&] { return realPath(path); });
  };
  const fs::path model = modelPath_;
  const fs::path folder = real(model.has_parent_path() ? model.parent_path() : ".");
  const fs::path file = real(folder / fs::path(relative).make_preferred());
  if (!liesWithin(folder, file) && real(model).parent_path() != file.parent_path()) refuse();
  std::error_code isNoPlainFile;
  const auto size = static_cast<int64_t>(fs::file_size(file, isNoPlainFile));
  if (isNoPlainFile) refuseFile("'", location, "' is not a regular file");
  return {file, size};
}

ExternalBytes ExternalFiles::find(std::string_view location, int64_t offset, int64_t length) {
  // Tied weights may share their bytes, but a small model must not fill the memory that way.
  constexpr int64_t kMostTimesItsSize = 8;
  if (!byLocation_.contains(location)) byLocation_.emplace(location, resolve(location));
  const auto& [path, size] = byLocation_.at(location);
  if (offset > size || length > size - offset)
    refuseFile("it needs ", length, " bytes from offset ", offset, ", but '", location, "' has ",
               size);
  bytesTaken_[path] += length;
  if (bytesTaken_[path] / kMostTimesItsSize > size)
    refuseFile("too many tensors share the same bytes of '", location, "'");
  return {path, offset};
}

void ExternalBytes::copy(int64_t skipped, std::span<std::byte> to) const {
  withSubject([&] { return concat("cannot read '", file.string(), "'"); },
              [&] {
                const ByteStream stream = ByteStream::open(file.string());
                stream.seek(offset + skipped, SEEK_SET);
                if (stream.read(to) != std::ssize(to))
                  refuseFile("the file was truncated while it was being read");
              });
}

}  // namespace opnum::onnx
