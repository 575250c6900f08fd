#pragma once

#include <filesystem>
#include <string>

#include "platform/file.h"

namespace opnum {

// A file's new content, kept under another name until commit(). So a failure leaves the old file
// whole. The new file has the old one's permissions, and on Linux its owner.
//
// What has no name of its own to replace is written to at once: a pipe, a device, or /dev/fd/N.
class PendingFile {
 public:
  // A symbolic link is followed, but on Windows only to a file that exists.
  explicit PendingFile(const std::string& path);

  // To write, and then to sync and close.
  File& file() { return file_; }

  // Empty if there is nothing to replace.
  [[nodiscard]] const std::filesystem::path& target() const { return target_; }
  void commit();

 private:
  // A member of its own, so that the file is removed even if the constructor fails.
  struct Temporary {
    std::filesystem::path path;

    ~Temporary() {
      std::error_code ignored;
      if (!path.empty()) std::filesystem::remove(path, ignored);
    }
  };

  std::filesystem::path target_;
  Temporary temporary_;
  File file_;
  bool canRename_ = true;  // or else the old file must stay, for its owner's sake
};

}  // namespace opnum
