#pragma once

#include <functional>
#include <string_view>

#include "formats/byte_stream.h"

namespace opnum::zip {

class Writer {
 public:
  static constexpr size_t kLongestName = UINT16_MAX;

  // The stream must be able to seek, and outlive it.
  Writer(const ByteStream& stream, bool compresses);

  // The name is in UTF-8. `content` writes the file, which has about `bytes`.
  void add(std::string_view name, double bytes,
           const std::function<void(const ByteStream&)>& content);

  // Until then, no reader takes the archive for a whole one.
  void finish();

 private:
  const ByteStream& stream_;
  bool compresses_;
  uint64_t position_;
  uint64_t count_ = 0;
  std::string directory_;
};

}  // namespace opnum::zip
