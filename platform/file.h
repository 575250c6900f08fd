#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>

namespace opnum {

// An open file. Paths are in UTF-8, and what fails throws a systemError unless it says otherwise.
class File {
 public:
  // To read. A folder is refused.
  static File open(const std::string& path);

  File() = default;
  // It will close that descriptor or handle.
  explicit File(intptr_t handle) : handle_(handle) {}
  File(File&& other) noexcept : handle_(other.release()) {}
  File& operator=(File&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~File();

  // These give a count or a position, which may be short, or else a negated errno.
  [[nodiscard]] int64_t read(void* to, int64_t bytes) const noexcept;
  [[nodiscard]] int64_t write(const void* from, int64_t bytes) const noexcept;
  [[nodiscard]] int64_t seek(int64_t offset, int32_t whence) const noexcept;
  // Threads may call it at once. It leaves the position undefined.
  [[nodiscard]] int64_t readAt(int64_t offset, void* to, int64_t bytes) const noexcept;

  // A pipe or a device has none.
  [[nodiscard]] std::optional<int64_t> size() const;

  // Once its data has reached the disk.
  void syncAndClose();

  [[nodiscard]] bool isOpen() const { return handle_ != kClosed; }
  [[nodiscard]] intptr_t handle() const { return handle_; }

 private:
  static constexpr intptr_t kClosed = -1;

  intptr_t release() { return std::exchange(handle_, kClosed); }

  intptr_t handle_ = kClosed;
};

// Of a file or folder that exists, with all links followed.
std::filesystem::path realPath(const std::filesystem::path& path);

}  // namespace opnum
