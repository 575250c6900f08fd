#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace opnum {

// A file's new content, kept under another name until commit(). So a failure leaves the old file
// whole. A pipe or a device cannot be replaced, and is written to at once.
class Replacement {
 public:
  using Parts = std::initializer_list<std::span<const std::byte>>;

  // The content is the parts, one after another. A symbolic link is followed.
  Replacement(std::string path, Parts parts);
  ~Replacement();
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;

  // Empty if there is nothing to replace.
  [[nodiscard]] const std::filesystem::path& target() const { return target_; }
  void commit();

 private:
  int create();
  [[noreturn]] void refuse(int error);

  std::string path_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
};

}  // namespace opnum
