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
ExternalFiles::File ExternalFiles::resolve(std::string_view location) const {
  if (modelPath_ == nullptr)
    fail(OPNUM_UNSUPPORTED, "its elements are in the file '", location,
         "', so the model must be loaded by its path");
  const auto refuse = [&] {
    refuseFile("the file of its elements, '", location, "', lies outside the model's folder");
  };
  const fs::path relative = fs::path(location).lexically_normal();
  if (relative.empty() || relative.is_absolute() || *relative.begin() == "..") refuse();
  try {
    const fs::path folder = fs::canonical(fs::absolute(modelPath_).parent_path());
    const fs::path file = fs::canonical(folder / relative);
    if (!liesWithin(folder, file) && fs::canonical(modelPath_).parent_path() != file.parent_path())
      refuse();
    if (!fs::is_regular_file(file)) refuseFile("'", location, "' is no plain file");
    return {file, static_cast<int64_t>(fs::file_size(file))};
  } catch (const fs::filesystem_error& error) {
    throw Error(concat("cannot read '", location, "'"), systemError(error.code().value()));
  }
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
                const ByteStream stream = ByteStream::open(file);
                stream.seek(offset + skipped, SEEK_SET);
                if (stream.read(to) != std::ssize(to)) refuseFile("it has become shorter");
              });
}

}  // namespace opnum::onnx
