#pragma once

#include <functional>
#include <vector>

#include "formats/byte_stream.h"

namespace opnum::zip {

struct Entry {
  std::string name;
  uint64_t bytes;
  uint64_t storedBytes;
  uint64_t offset;
  uint32_t checksum;
  uint16_t method;
  bool isEncrypted;
};

// The stream must be able to seek. What is no zip archive is an OPNUM_INVALID_FILE.
std::vector<Entry> listEntries(const ByteStream& archive);

// Throws unless it is stored or deflated, with sizes that an archive of `archiveBytes` can hold.
void requireReadable(const Entry& entry, uint64_t archiveBytes);

// `consume` must read all of the file. Its checksum is compared afterwards.
void readEntry(const ByteStream& archive, const Entry& entry,
               const std::function<void(const ByteStream&)>& consume);

}  // namespace opnum::zip
