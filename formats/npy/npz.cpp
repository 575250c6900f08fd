#include "formats/npy/npz.h"

#include <algorithm>
#include <memory>
#include <set>
#include <utility>

#include "formats/zip/zip_writer.h"
#include "platform/resources.h"

namespace opnum {
namespace {

constexpr std::string_view kSuffix = ".npy";

}  // namespace

NpzReader::NpzReader(ByteStream stream, int64_t maxBytes)
    : stream_(std::move(stream)),
      maxBytes_(maxBytes > 0 ? maxBytes : std::min(usableMemoryBytes(), addressSpaceLimit())) {
  if (maxBytes < 0) fail(OPNUM_INVALID_ARGUMENT, "the memory limit is negative: ", maxBytes);
  const int64_t archiveBytes = stream_.seek(0, SEEK_END);
  double expanded = 0;
  for (zip::Entry& file : zip::listEntries(stream_)) {
    std::string_view name = file.name;
    // An archiver adds folders, and macOS its notes on each file.
    if ((name.ends_with('/') && file.bytes == 0) || name.starts_with("__MACOSX/")) continue;
    zip::requireReadable(file, archiveBytes);
    expanded += static_cast<double>(file.bytes);
    if (name.ends_with(kSuffix)) name.remove_suffix(kSuffix.size());
    entries_.push_back({std::string(name), std::move(file)});
  }
  // An archive that is large in itself may still be read one array at a time.
  if (expanded > static_cast<double>(std::max(maxBytes_, archiveBytes)))
    fail(OPNUM_OUT_OF_MEMORY, "it would expand to ", expanded, " bytes, past the memory limit of ",
         maxBytes_);
}

OwnedArray NpzReader::load(const Backend& host, const Entry& entry) {
  if (std::cmp_greater(entry.file.bytes, maxBytes_))
    fail(OPNUM_OUT_OF_MEMORY, "it has ", entry.file.bytes, " bytes, past the memory limit of ",
         maxBytes_);
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<OwnedArray> array;
  zip::readEntry(stream_, entry.file, [&](const ByteStream& content) {
    array = std::make_unique<OwnedArray>(readNpy(host, content));
  });
  return std::move(*array);
}

void writeNpz(const Backend& host, const ByteStream& stream, std::span<const NamedArray> arrays,
              bool compresses) {
  std::set<std::string_view> names;
  for (const NamedArray& each : arrays) {
    if (each.name.size() + kSuffix.size() > zip::Writer::kLongestName)
      fail(OPNUM_INVALID_ARGUMENT, "a name has ", each.name.size(), " bytes, which is too long");
    if (!names.insert(each.name).second)
      fail(OPNUM_INVALID_ARGUMENT, "two arrays are named '", each.name, "'");
  }
  zip::Writer writer(stream, compresses);
  for (const NamedArray& each : arrays) {
    writer.add(
        concat(each.name, kSuffix),
        static_cast<double>(each.array.length) * static_cast<double>(sizeOf(each.array.dtype)),
        [&](const ByteStream& file) { writeNpy(host, file, each.array); });
  }
  writer.finish();
}

}  // namespace opnum
