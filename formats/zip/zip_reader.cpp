#include "formats/zip/zip_reader.h"

#include <zlib.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "formats/zip/records.h"
#include "helpers/error.h"

namespace opnum::zip {
namespace {

[[noreturn]] void failAsDamaged() { fail(OPNUM_INVALID_FILE, "the zip archive is damaged"); }

void requireIntact(bool holds) {
  if (!holds) failAsDamaged();
}

void readWhole(const ByteStream& archive, std::span<std::byte> to) {
  requireIntact(archive.read(to) == std::ssize(to));
}

std::string textAt(const ByteStream& archive, uint64_t offset, size_t bytes) {
  std::string text(bytes, 0);
  archive.seek(static_cast<int64_t>(offset), SEEK_SET);
  readWhole(archive, std::as_writable_bytes(std::span(text)));
  return text;
}

std::string_view takeText(std::string_view& from, size_t bytes) {
  requireIntact(bytes <= from.size());
  return std::exchange(from, from.substr(bytes)).substr(0, bytes);
}

template <class Record>
Record take(std::string_view& from) {
  Record record;
  takeText(from, sizeof(Record)).copy(reinterpret_cast<char*>(&record), sizeof(Record));
  return record;
}

// Removes such a record from the end of the text, if one is there.
template <class Record>
std::optional<Record> takeLast(std::string_view& from) {
  if (from.size() < sizeof(Record)) return {};
  std::string_view last = from.substr(from.size() - sizeof(Record));
  const auto record = take<Record>(last);
  if (record.signature != Record().signature) return {};
  from.remove_suffix(sizeof(Record));
  return record;
}

struct Directory {
  uint64_t count;
  uint64_t bytes;
  uint64_t statedOffset;
  uint64_t offset;
};

// It lies just before the records that end the archive, which a comment may follow.
Directory findDirectory(const ByteStream& archive) {
  constexpr size_t kLongestEnd = sizeof(Zip64End) + sizeof(Zip64Locator) + sizeof(End) + UINT16_MAX;
  const uint64_t archiveBytes = archive.seek(0, SEEK_END);
  const uint64_t start = archiveBytes - std::min<uint64_t>(archiveBytes, kLongestEnd);
  const std::string tail = textAt(archive, start, archiveBytes - start);
  std::string_view rest = tail;
  std::optional<End> end;
  for (; !(end = takeLast<End>(rest)); rest.remove_suffix(1)) {
    if (rest.empty()) fail(OPNUM_INVALID_FILE, "it is not a zip archive (.npz), or is cut short");
  }
  Directory found{end->count, end->directoryBytes, end->directoryOffset, 0};
  if (takeLast<Zip64Locator>(rest)) {
    const std::optional wide = takeLast<Zip64End>(rest);
    if (!wide) failAsDamaged();
    found = {wide->count, wide->directoryBytes, wide->directoryOffset, 0};
  }
  requireIntact(found.bytes <= start + rest.size());
  found.offset = start + rest.size() - found.bytes;
  return found;
}

Entry takeEntry(std::string_view& from) {
  const auto header = take<DirectoryHeader>(from);
  requireIntact(header.signature == DirectoryHeader().signature);
  const FileFacts facts = header.facts;
  Entry entry{.name = std::string(takeText(from, facts.nameBytes)),
              .bytes = facts.bytes,
              .storedBytes = facts.storedBytes,
              .offset = header.offset,
              .checksum = facts.checksum,
              .method = facts.method,
              .isEncrypted = (facts.flags & kIsEncrypted) != 0};
  for (auto extras = takeText(from, facts.extraBytes); extras.size() >= sizeof(ExtraHeader);) {
    const auto extra = take<ExtraHeader>(extras);
    std::string_view values = takeText(extras, extra.bytes);
    if (extra.tag != ExtraHeader().tag) continue;
    for (uint64_t* field : {&entry.bytes, &entry.storedBytes, &entry.offset}) {
      if (*field == UINT32_MAX) *field = take<uint64_t>(values);
    }
  }
  takeText(from, header.commentBytes);
  return entry;
}

// The content of a file, from an archive that stands at its start.
class Unzipper {
 public:
  Unzipper(const ByteStream& archive, const Entry& entry)
      : archive_(archive),
        entry_(entry),
        deflated_(isDeflated() ? std::min<uint64_t>(entry.storedBytes, 1 << 16) : 0) {
    if (isDeflated() && inflateInit2(&inflater_, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  Unzipper(const Unzipper&) = delete;
  Unzipper& operator=(const Unzipper&) = delete;
  ~Unzipper() { inflateEnd(&inflater_); }

  int64_t read(void* to, uint64_t most) {
    // A part this small is still in the cache for its checksum.
    const auto count =
        static_cast<uInt>(std::min({most, entry_.bytes - given_, uint64_t{1} << 20}));
    if (isDeflated()) {
      inflateInto(static_cast<Bytef*>(to), count);
    } else {
      readWhole(archive_, {static_cast<std::byte*>(to), count});
    }
    checksum_ = crc32(checksum_, static_cast<Bytef*>(to), count);
    given_ += count;
    return count;
  }

  void requireAllRead() const {
    if (given_ != entry_.bytes)
      fail(OPNUM_INVALID_FILE, "it is damaged: it has more bytes than its shape needs");
    if (checksum_ != entry_.checksum)
      fail(OPNUM_INVALID_FILE, "it is damaged: its checksum is wrong");
  }

 private:
  [[nodiscard]] bool isDeflated() const { return entry_.method == Z_DEFLATED; }

  void inflateInto(Bytef* to, uInt count) {
    inflater_.next_out = to;
    inflater_.avail_out = count;
    while (inflater_.avail_out > 0) {
      if (inflater_.avail_in == 0) {
        inflater_.next_in = reinterpret_cast<Bytef*>(deflated_.data());
        inflater_.avail_in = std::min<uint64_t>(deflated_.size(), entry_.storedBytes - taken_);
        taken_ += inflater_.avail_in;
        readWhole(archive_, std::span(deflated_).first(inflater_.avail_in));
      }
      const int status = inflate(&inflater_, Z_NO_FLUSH);
      if (status == Z_MEM_ERROR) throw std::bad_alloc();
      requireIntact(status == Z_OK || (status == Z_STREAM_END && inflater_.avail_out == 0));
    }
  }

  const ByteStream& archive_;
  const Entry& entry_;
  std::vector<std::byte> deflated_;
  z_stream inflater_{};
  uint32_t checksum_ = 0;
  uint64_t taken_ = 0;
  uint64_t given_ = 0;
};

}  // namespace

std::vector<Entry> listEntries(const ByteStream& archive) {
  const Directory directory = findDirectory(archive);
  const std::string text = textAt(archive, directory.offset, directory.bytes);
  std::vector<Entry> entries;
  for (std::string_view rest = text; !rest.empty();) {
    Entry& entry = entries.emplace_back(takeEntry(rest));
    // Other bytes may have been put before the archive, or taken away.
    entry.offset += directory.offset - directory.statedOffset;
    requireIntact(entry.offset < directory.offset);
  }
  // Some archivers let the count wrap.
  requireIntact(static_cast<uint16_t>(entries.size() - directory.count) == 0);
  return entries;
}

void requireReadable(const Entry& entry, uint64_t archiveBytes) {
  // Deflate shrinks nothing by more.
  constexpr uint64_t kBestRatio = 1032;
  if (entry.isEncrypted) fail(OPNUM_INVALID_FILE, "it is encrypted");
  if (entry.method != 0 && entry.method != Z_DEFLATED)
    fail(OPNUM_INVALID_FILE, "it is compressed by method ", entry.method, ", and not deflated");
  requireIntact(entry.storedBytes <= archiveBytes &&
                entry.bytes / (entry.method == 0 ? 1 : kBestRatio) <= entry.storedBytes &&
                entry.name.find('\0') == std::string::npos);
}

void readEntry(const ByteStream& archive, const Entry& entry,
               const std::function<void(const ByteStream&)>& consume) {
  const std::string text = textAt(archive, entry.offset, sizeof(LocalHeader) + entry.name.size());
  std::string_view name = text;
  const auto header = take<LocalHeader>(name);
  requireIntact(header.signature == LocalHeader().signature && name == entry.name &&
                header.facts.nameBytes == name.size());
  archive.seek(header.facts.extraBytes, SEEK_CUR);
  Unzipper unzipper(archive, entry);
  const auto read = [](void* own, void* to, int64_t bytes) {
    return static_cast<Unzipper*>(own)->read(to, bytes);
  };
  ByteStream content(opnumStream{read, nullptr, nullptr, &unzipper});
  content.mostBytes = static_cast<int64_t>(entry.bytes);
  consume(content);
  unzipper.requireAllRead();
}

}  // namespace opnum::zip
