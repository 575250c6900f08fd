#pragma once

#include <functional>
#include <span>
#include <vector>

#include "ops/backend/tensor.h"

namespace opnum {

// The bytes of a graph's file. Its large arrays are the graph's own, and not copies.
class FileImage {
 public:
  using Write = std::function<void(std::span<const std::byte>)>;

  // Smaller arrays are not worth sharing.
  static constexpr int64_t kLargeArrayBytes = 1024;

  // Where an array's elements lie in the file.
  struct Gap {
    size_t offset;
    Tensor array;
    bool isBigEndian;
    // If it is not null, the file has the array row-major and not as it lies, and this copies it.
    const Backend* host = nullptr;

    [[nodiscard]] size_t end() const { return offset + array.view().endByte; }
  };

  struct Format {
    bool isOnnx;
    int32_t version;
  };

  // The gaps are in order and apart. `rest` has all the other bytes.
  FileImage(Format format, std::vector<std::byte> rest, std::vector<Gap> gaps);

  [[nodiscard]] Format format() const { return format_; }
  [[nodiscard]] size_t size() const { return size_; }
  void copyTo(std::byte* bytes) const;

  // A failure leaves any old file as it was.
  void save(const char* path) const;

 private:
  void writeTo(const Write& write) const;

  Format format_;
  std::vector<std::byte> rest_;
  std::vector<Gap> gaps_;
  size_t size_;
};

}  // namespace opnum
