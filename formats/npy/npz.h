// NumPy's .npz files: zip archives of .npy files.
#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "formats/npy/npy.h"
#include "formats/zip/zip_reader.h"

namespace opnum {

class NpzReader {
 public:
  // It reads only the list of arrays. A limit of 0 is the memory that the process may use.
  NpzReader(ByteStream stream, int64_t maxBytes);

  struct Entry {
    std::string name;  // without ".npy"
    zip::Entry file;
  };

  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }

  // Any thread may call.
  OwnedArray load(const Backend& host, const Entry& entry);

 private:
  ByteStream stream_;
  int64_t maxBytes_;
  std::vector<Entry> entries_;
  std::mutex mutex_;
};

// The stream must be able to seek.
void writeNpz(const Backend& host, const ByteStream& stream, std::span<const NamedArray> arrays,
              bool compresses);

}  // namespace opnum
