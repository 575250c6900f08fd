// A model's bytes. Of a file, the large tensors stay on the disk until they can be read straight
// into their places: touching the memory for a second copy would take as long again.
#pragma once

#include <cstdlib>
#include <map>
#include <memory>
#include <span>
#include <string_view>

#include "platform/file.h"

namespace opnum::onnx {

class ModelFile {
 public:
  // The path may be null.
  ModelFile(std::string_view whole, const char* itsPath) : bytes(whole), path(itsPath) {}

  // The file stays the caller's.
  ModelFile(const File& file, size_t size, const char* itsPath);

  // `content` is that of one field. Any thread may call.
  void copy(std::string_view content, size_t skipped, std::span<std::byte> to) const;

  // Its bytes are kept elsewhere, so `fillHoles` need not read them.
  void forget(std::string_view content) { holes_.erase(content.data()); }

  // Reads the contents that were skipped, but for the forgotten ones.
  void fillHoles();

  std::string_view bytes;  // with holes
  const char* path;

 private:
  enum class Message : uint8_t { kNone, kModel, kGraph, kNode, kAttribute, kTensor, kElements };

  static Message contentOf(Message message, uint32_t field);
  void readAround(Message message, std::string_view content, int depth);
  void readUpTo(const char* end);
  void readAt(const char* place, std::span<std::byte> to) const;

  const File* file_ = nullptr;
  std::unique_ptr<char, decltype(&std::free)> memory_{nullptr, std::free};
  size_t done_ = 0;  // read or skipped
  std::map<const char*, size_t> holes_;
};

}  // namespace opnum::onnx
