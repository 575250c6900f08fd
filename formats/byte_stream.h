// Bytes that come from, or go to, a file or the caller's callbacks.
#pragma once

#include <cstdio>
#include <memory>
#include <span>
#include <string>

#include "opnum/npy.h"
#include "platform/file.h"

namespace opnum {

// Each member throws an OPNUM_IO_ERROR if the callback fails or is missing.
class ByteStream {
 public:
  explicit ByteStream(const opnumStream& callbacks) : callbacks_(callbacks) {}

  // The file must outlive it.
  explicit ByteStream(const File& file);

  // Of a file that is to be read.
  static ByteStream open(const std::string& path);

  // It gives fewer bytes only at the end.
  [[nodiscard]] int64_t read(std::span<std::byte> to) const;
  void write(std::span<const std::byte> bytes) const;

  // As lseek.
  int64_t seek(int64_t offset, int32_t whence) const;

  // An upper bound on what is left.
  int64_t mostBytes = INT64_MAX;

 private:
  opnumStream callbacks_;
  std::shared_ptr<const File> file_;
};

}  // namespace opnum
