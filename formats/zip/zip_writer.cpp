#include "formats/zip/zip_writer.h"

#include <zlib.h>

#include <algorithm>
#include <limits>
#include <vector>

#include "formats/zip/records.h"

namespace opnum::zip {
namespace {

template <class... Records>
std::string packed(Records... records) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&records), sizeof(records)), ...);
  return bytes;
}

template <class Field>
Field saturated(uint64_t value) {
  return static_cast<Field>(std::min<uint64_t>(value, std::numeric_limits<Field>::max()));
}

// Counts the bytes of a file on their way to the archive, and perhaps deflates them.
class Zipper {
 public:
  Zipper(const ByteStream& archive, bool compresses)
      : archive_(archive), deflated_(compresses ? 1 << 16 : 0) {
    constexpr int kMemoryLevel = 8;
    if (compresses && deflateInit2(&deflater_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS,
                                   kMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK)
      throw std::bad_alloc();
  }
  Zipper(const Zipper&) = delete;
  Zipper& operator=(const Zipper&) = delete;
  ~Zipper() { deflateEnd(&deflater_); }

  void write(const std::function<void(const ByteStream&)>& content) {
    const auto accept = [](void* self, const void* from, int64_t bytes) {
      // A part this small is still in the cache after its checksum.
      const int64_t count = std::min<int64_t>(bytes, 1 << 20);
      static_cast<Zipper*>(self)->append(from, static_cast<uInt>(count));
      return count;
    };
    content(ByteStream(opnumStream{nullptr, accept, nullptr, this}));
    if (compresses()) drain(Z_FINISH);
  }

  [[nodiscard]] uint64_t bytes() const { return bytes_; }
  [[nodiscard]] uint64_t storedBytes() const { return storedBytes_; }

  [[nodiscard]] FileFacts facts(std::string_view name, std::string_view zip64) const {
    const bool isWide = !zip64.empty();
    return {.version = isWide ? kZip64Version : kPlainVersion,
            .method = static_cast<uint16_t>(compresses() ? Z_DEFLATED : 0),
            .checksum = checksum_,
            .storedBytes = isWide ? UINT32_MAX : static_cast<uint32_t>(storedBytes_),
            .bytes = isWide ? UINT32_MAX : static_cast<uint32_t>(bytes_),
            .nameBytes = static_cast<uint16_t>(name.size()),
            .extraBytes = static_cast<uint16_t>(zip64.size())};
  }

 private:
  [[nodiscard]] bool compresses() const { return !deflated_.empty(); }

  void append(const void* from, uInt count) {
    checksum_ = crc32(checksum_, static_cast<const Bytef*>(from), count);
    bytes_ += count;
    if (compresses()) {
      deflater_.next_in = static_cast<Bytef*>(const_cast<void*>(from));
      deflater_.avail_in = count;
      drain(Z_NO_FLUSH);
    } else {
      store({static_cast<const std::byte*>(from), count});
    }
  }

  void drain(int flush) {
    for (bool isFull = true; isFull; isFull = deflater_.avail_out == 0) {
      deflater_.next_out = reinterpret_cast<Bytef*>(deflated_.data());
      deflater_.avail_out = deflated_.size();
      deflate(&deflater_, flush);
      store(std::span(deflated_).first(deflated_.size() - deflater_.avail_out));
    }
  }

  void store(std::span<const std::byte> part) {
    archive_.write(part);
    storedBytes_ += part.size();
  }

  const ByteStream& archive_;
  std::vector<std::byte> deflated_;
  z_stream deflater_{};
  uint32_t checksum_ = 0;
  uint64_t bytes_ = 0;
  uint64_t storedBytes_ = 0;
};

}  // namespace

Writer::Writer(const ByteStream& stream, bool compresses)
    : stream_(stream), compresses_(compresses), position_(stream.seek(0, SEEK_CUR)) {}

void Writer::add(std::string_view name, double bytes,
                 const std::function<void(const ByteStream&)>& content) {
  // Half the limit, since deflating may add to it.
  const bool isLarge = bytes >= INT32_MAX;
  Zipper file(stream_, compresses_);
  const auto writeHeader = [&] {
    const std::string zip64 =
        isLarge ? packed(ExtraHeader{.bytes = 16}, file.bytes(), file.storedBytes()) : "";
    const std::string header =
        packed(LocalHeader{.facts = file.facts(name, zip64)}).append(name).append(zip64);
    stream_.write(std::as_bytes(std::span(header)));
    return header.size();
  };
  // Once to leave its room, and again when the sizes and the checksum are known.
  writeHeader();
  file.write(content);
  stream_.seek(static_cast<int64_t>(position_), SEEK_SET);
  const uint64_t end = position_ + writeHeader() + file.storedBytes();
  stream_.seek(static_cast<int64_t>(end), SEEK_SET);

  const bool isWide = isLarge || position_ >= UINT32_MAX;
  const std::string zip64 =
      isWide ? packed(ExtraHeader{.bytes = 24}, file.bytes(), file.storedBytes(), position_) : "";
  const DirectoryHeader header{.facts = file.facts(name, zip64),
                               .offset = isWide ? UINT32_MAX : static_cast<uint32_t>(position_)};
  directory_.append(packed(header)).append(name).append(zip64);
  position_ = end;
  ++count_;
}

void Writer::finish() {
  const uint64_t bytes = directory_.size();
  if (count_ >= UINT16_MAX || position_ + bytes >= UINT32_MAX) {
    directory_ += packed(Zip64End{.countOnDisk = count_,
                                  .count = count_,
                                  .directoryBytes = bytes,
                                  .directoryOffset = position_},
                         Zip64Locator{.endOffset = position_ + bytes});
  }
  directory_ += packed(End{.countOnDisk = saturated<uint16_t>(count_),
                           .count = saturated<uint16_t>(count_),
                           .directoryBytes = saturated<uint32_t>(bytes),
                           .directoryOffset = saturated<uint32_t>(position_)});
  stream_.write(std::as_bytes(std::span(directory_)));
}

}  // namespace opnum::zip
