#pragma once

#include <functional>
#include <string>

#include "formats/byte_stream.h"
#include "helpers/error.h"
#include "platform/pending_file.h"

namespace opnum {

// A PendingFile with all its content, and with errors that name it.
class Replacement {
 public:
  // `content` writes the bytes, a part at a time.
  Replacement(std::string path, const std::function<void(const ByteStream&)>& content)
      : path_(std::move(path)), pending_(named([&] { return PendingFile(path_); })) {
    named([&] {
      content(ByteStream(pending_.file()));
      // The data reaches the disk before a rename can.
      pending_.file().syncAndClose();
    });
  }

  [[nodiscard]] const std::filesystem::path& target() const { return pending_.target(); }
  void commit() {
    named([&] { pending_.commit(); });
  }

 private:
  template <class Work>
  std::invoke_result_t<Work> named(const Work& work) const {
    return withSubject([&] { return concat("cannot write '", path_, "'"); }, work);
  }

  std::string path_;
  PendingFile pending_;
};

}  // namespace opnum
