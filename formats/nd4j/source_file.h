#pragma once

#include <span>
#include <vector>

#include "ops/backend/tensor.h"

namespace opnum {

// The file that a graph came from. Its large arrays are left out, since the graph has them.
class SourceFile {
 public:
  // Where an array's elements lie in the file.
  struct Gap {
    size_t offset;
    Tensor array;
    bool isBigEndian;
  };

  SourceFile(std::span<const std::byte> file, std::vector<Gap> gaps);

  [[nodiscard]] size_t size() const { return size_; }
  void copyTo(std::byte* bytes) const;

  // A failure leaves any old file as it was.
  void save(const char* path) const;

 private:
  size_t size_;
  std::vector<std::byte> rest_;
  std::vector<Gap> gaps_;
};

}  // namespace opnum
