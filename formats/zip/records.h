// The records of a zip archive, as PKWARE's APPNOTE.TXT lays them out. opnum handles them itself,
// since minizip crashes or leaks when memory runs out.
#pragma once

#include <bit>
#include <cstdint>

namespace opnum::zip {

static_assert(std::endian::native == std::endian::little);

constexpr uint16_t kPlainVersion = 20;
constexpr uint16_t kZip64Version = 45;
constexpr uint16_t kIsEncrypted = 1;
constexpr uint16_t kNameIsUtf8 = 1 << 11;

#pragma pack(push, 1)

// A size or an offset that has its greatest value stands in the Zip64 field instead.
struct FileFacts {
  uint16_t version = kPlainVersion;
  uint16_t flags = kNameIsUtf8;
  uint16_t method = 0;
  // The start of 1980, as in NumPy's, so that equal arrays give equal files.
  uint32_t time = 0x00210000;
  uint32_t checksum = 0;
  uint32_t storedBytes = 0;
  uint32_t bytes = 0;
  uint16_t nameBytes = 0;
  uint16_t extraBytes = 0;
};

// The name, the extra fields and the content follow.
struct LocalHeader {
  uint32_t signature = 0x04034B50;
  FileFacts facts;
};

// The name, the extra fields and the comment follow.
struct DirectoryHeader {
  uint32_t signature = 0x02014B50;
  uint16_t madeBy = (3 << 8) | kZip64Version;  // on Unix
  FileFacts facts;
  uint16_t commentBytes = 0;
  uint16_t disk = 0;
  uint16_t isText = 0;
  uint32_t permissions = 0644 << 16;
  uint32_t offset = 0;
};

// Zip64's is followed by those of the bytes, the stored bytes and the offset that did not fit.
struct ExtraHeader {
  uint16_t tag = 1;
  uint16_t bytes = 0;
};

struct Zip64End {
  uint32_t signature = 0x06064B50;
  uint64_t remainingBytes = 44;
  uint16_t madeBy = kZip64Version;
  uint16_t version = kZip64Version;
  uint64_t disks = 0;
  uint64_t countOnDisk = 0;
  uint64_t count = 0;
  uint64_t directoryBytes = 0;
  uint64_t directoryOffset = 0;
};

struct Zip64Locator {
  uint32_t signature = 0x07064B50;
  uint32_t disk = 0;
  uint64_t endOffset = 0;
  uint32_t diskCount = 1;
};

struct End {
  uint32_t signature = 0x06054B50;
  uint32_t disks = 0;
  uint16_t countOnDisk = 0;
  uint16_t count = 0;
  uint32_t directoryBytes = 0;
  uint32_t directoryOffset = 0;
  uint16_t commentBytes = 0;
};

#pragma pack(pop)

}  // namespace opnum::zip
